/* Runs the model's threads as coroutines, and enumerates the decisions that make up an execution. */
#include "model.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { STACK_SIZE = 128 << 10, LOCALS_SIZE = 1024, MOST_DECISIONS = 20000, USUAL_TICK = 70000 };

/* An execution that reaches this time has threads that poll for something which will never happen. */
#define LIVELOCK_NANOSECONDS UINT64_C(400000000)

struct thread {
    ucontext_t context;
    void (*run)(void *);
    void *argument;
    const void *awaited; /* NULL unless the thread sleeps */
    uint64_t deadline;   /* of the sleep, or 0 */
    bool has_ended;
    char locals[LOCALS_SIZE];
    char stack[STACK_SIZE];
};

struct decision {
    uint16_t taken, count;
};

/* The linker defines the bounds of the section that thread_locals.h names. */
extern char locals_start[] __asm__("__start_model_locals");
extern char locals_end[] __asm__("__stop_model_locals");

unsigned model_thread;
static struct thread threads[MODEL_THREADS];
static unsigned thread_count;
static ucontext_t explorer;
static uint64_t now, tick;
static char failure[512];

/* An execution repeats the first `replayed_count` decisions. Each later one deviates at random, once in
 * `deviation_period` times, or never if that is 0. */
static struct decision decisions[MOST_DECISIONS];
static unsigned decision_count, replayed_count, deviation_period;
static unsigned short random_state[3];

void model_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure, sizeof failure, format, arguments);
    va_end(arguments);
    setcontext(&explorer);
    abort();
}

unsigned scheduler_choose(unsigned count)
{
    if (count == 1)
        return 0;
    if (decision_count == MOST_DECISIONS)
        model_fail("livelock: the execution does not end");
    struct decision *decision = &decisions[decision_count];
    if (decision_count++ >= replayed_count) {
        bool deviates = deviation_period && nrand48(random_state) % deviation_period == 0;
        *decision = (struct decision){deviates ? 1 + nrand48(random_state) % (count - 1) : 0, count};
    }
    MODEL_CHECK(decision->count == count);
    return decision->taken;
}

/* ---- Threads ---- */

static bool can_run(const struct thread *thread)
{
    return !thread->has_ended && (!thread->awaited || (thread->deadline && thread->deadline <= now));
}

static void switch_to(unsigned next)
{
    struct thread *from = &threads[model_thread], *to = &threads[next];
    to->awaited = NULL;
    if (from == to)
        return;
    memcpy(from->locals, locals_start, locals_end - locals_start);
    memcpy(locals_start, to->locals, locals_end - locals_start);
    model_thread = next;
    swapcontext(&from->context, &to->context);
}

/* Moves the clock to the end of the first timed sleep. Returns false if there is none. */
static bool skip_to_deadline(void)
{
    uint64_t first = UINT64_MAX;
    for (unsigned i = 0; i < thread_count; i++)
        if (threads[i].awaited && threads[i].deadline)
            first = MIN(first, threads[i].deadline);
    if (first != UINT64_MAX)
        now = first;
    return first != UINT64_MAX;
}

static _Noreturn void end_execution(void)
{
    for (unsigned i = 0; i < thread_count; i++)
        if (!threads[i].has_ended)
            model_fail("deadlock: thread %u sleeps for ever", i);
    model_fail("%s", memory_is_all_freed() ? "" : "leak: a block is not freed");
}

/* Runs one of the threads that can run or sleep with a limit. The default is the first from number `first` on
 * that can run. */
static void schedule(unsigned first)
{
    unsigned candidates[MODEL_THREADS], count = 0;
    do {
        for (unsigned i = 0; i < thread_count; i++)
            if (can_run(&threads[(first + i) % thread_count]))
                candidates[count++] = (first + i) % thread_count;
    } while (!count && skip_to_deadline());
    if (!count)
        end_execution();
    if (now > LIVELOCK_NANOSECONDS)
        model_fail("livelock: the execution does not end");
    for (unsigned i = 0; i < thread_count; i++)
        if (threads[i].awaited && threads[i].deadline > now)
            candidates[count++] = i;
    switch_to(candidates[scheduler_choose(count)]);
}

void scheduler_step(void)
{
    schedule(model_thread);
}

void scheduler_yield(void)
{
    schedule(model_thread + 1);
}

void scheduler_sleep(const void *object, uint64_t nanoseconds)
{
    threads[model_thread].awaited = object;
    threads[model_thread].deadline = nanoseconds ? now + nanoseconds : 0;
    scheduler_yield();
}

void scheduler_wake(const void *object, unsigned count)
{
    for (; count; count--) {
        unsigned sleepers[MODEL_THREADS], sleeper_count = 0;
        for (unsigned i = 0; i < thread_count; i++)
            if (threads[i].awaited == object)
                sleepers[sleeper_count++] = i;
        if (!sleeper_count)
            return;
        threads[sleepers[count < sleeper_count ? scheduler_choose(sleeper_count) : 0]].awaited = NULL;
    }
}

static void thread_main(void)
{
    struct thread *thread = &threads[model_thread];
    thread->run(thread->argument);
    thread->has_ended = true;
    scheduler_yield();
}

unsigned scheduler_start_thread(void (*run)(void *), void *argument)
{
    MODEL_CHECK(thread_count < MODEL_THREADS && locals_end - locals_start <= LOCALS_SIZE);
    struct thread *thread = &threads[thread_count];
    thread->run = run;
    thread->argument = argument;
    thread->awaited = NULL;
    thread->has_ended = false;
    memset(thread->locals, 0, sizeof thread->locals);
    getcontext(&thread->context);
    thread->context.uc_stack = (stack_t){.ss_sp = thread->stack, .ss_size = sizeof thread->stack};
    makecontext(&thread->context, thread_main, 0);
    return thread_count++;
}

/* ---- Time ---- */

void model_set_tick(uint64_t nanoseconds)
{
    tick = nanoseconds;
}

uint64_t model_time(void)
{
    return now;
}

uint64_t scheduler_read_clock(void)
{
    return now += tick;
}

/* ---- Exploring ---- */

/* Returns whether the execution succeeded. */
static bool execute(struct exploration *exploration)
{
    thread_count = decision_count = model_thread = 0;
    now = tick = USUAL_TICK;
    memory_reset();
    memset(locals_start, 0, locals_end - locals_start);
    scheduler_start_thread(exploration->scenario, exploration->argument);
    swapcontext(&explorer, &threads[0].context);
    exploration->execution_count++;
    return !*failure;
}

/* Changes the last decision that has another choice within the limit, and forgets those after it. Returns
 * false if there is none. */
static bool backtrack(unsigned most_deviations)
{
    unsigned deviations = 0;
    for (unsigned i = 0; i < decision_count; i++)
        deviations += decisions[i].taken != 0;
    for (replayed_count = decision_count; replayed_count; replayed_count--) {
        struct decision *last = &decisions[replayed_count - 1];
        deviations -= last->taken != 0;
        if (deviations < most_deviations && ++last->taken < last->count)
            return true;
    }
    return false;
}

const char *model_explore(struct exploration *exploration)
{
    replayed_count = deviation_period = 0;
    do {
        if (!execute(exploration))
            return failure;
    } while (backtrack(exploration->most_deviations));

    for (unsigned seed = 0; seed < exploration->random_count; seed++) {
        memcpy(random_state, (unsigned short[]){0x330E, seed, seed >> 16}, sizeof random_state);
        deviation_period = 4 << seed % 5;
        if (!execute(exploration))
            return failure;
    }
    return NULL;
}
