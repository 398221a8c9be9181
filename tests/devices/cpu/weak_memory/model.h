/* A model checker for C11 atomics. It runs a small scenario many times, and in each execution decides which
 * thread takes the next step and which store each atomic load reads.
 *
 * By default a thread runs until it blocks or yields, and a load reads the newest store. Any other decision
 * is a *deviation*: a preemption, a timed sleep that ends early, or a load of an older store that the C11
 * model still allows. An execution fails on a data race, a use of freed memory, a failed assertion, a
 * deadlock, a livelock or a leak.
 *
 * The model leaves out some executions that C11 allows: a load never reads a store that is executed after it,
 * the stores to a variable are ordered as they are executed, and a compare-and-swap fails only on the newest
 * value. It has no fences, so checked code that uses one does not link. */
#pragma once

#include "base/common.h"

enum { MODEL_THREADS = 5 };

/* ---- For scenarios ---- */

/* Fails the execution unless the condition holds. */
#define MODEL_CHECK(condition) ((condition) ? (void)0 : model_fail("'%s' does not hold", #condition))
_Noreturn void model_fail(const char *format, ...) PRINTF_LIKE(1);

/* Returns zeroed memory. Only accesses to such memory are checked. aligned_alloc gives it too. */
void *model_allocate(size_t size);

/* Sets how far each reading of the clock advances it. */
void model_set_tick(uint64_t nanoseconds);

/* Returns the time without advancing it. */
uint64_t model_time(void);

enum atomic_access { ATOMIC_LOADS = 1, ATOMIC_STORES = 2, ATOMIC_UPDATES = 4 };

/* Treats these kinds of access to one atomic variable as relaxed, for the rest of the execution. */
void model_weaken(const volatile void *variable, unsigned accesses);

/* ---- For the program that explores ---- */

struct exploration {
    void (*scenario)(void *argument);
    void *argument;
    unsigned most_deviations; /* Every execution with at most this many is run. */
    unsigned random_count;    /* These many seeded executions with more deviations follow. */
    uint64_t execution_count; /* The number that were run. */
};

/* Returns the reason for which the first failing execution failed, or NULL. */
const char *model_explore(struct exploration *exploration);

/* ---- Between the checker's files ---- */

/* The running thread's number. */
extern unsigned model_thread;

/* Returns a number below `count`. Any but 0 is a deviation. */
unsigned scheduler_choose(unsigned count);

/* Lets another thread run first, as a deviation. */
void scheduler_step(void);

/* Lets the next thread that can run do so. */
void scheduler_yield(void);

/* Blocks until scheduler_wake names the object, or for `nanoseconds` if that is not 0. */
void scheduler_sleep(const void *object, uint64_t nanoseconds);
void scheduler_wake(const void *object, unsigned count);

/* Returns the new thread's number. */
unsigned scheduler_start_thread(void (*run)(void *), void *argument);
uint64_t scheduler_read_clock(void);

void memory_reset(void);
void memory_free(void *block);
bool memory_is_all_freed(void);

/* Orders all that the running thread has done before the first step of `thread`. */
void memory_order_start(unsigned thread);

void memory_lock(void *mutex);
void memory_unlock(void *mutex);

/* Reads an atomic variable as the system does for a futex: it sees the newest value, but orders nothing. */
uint32_t memory_newest_word(void *address);
