/* Weft's mutex. Every lock has a rank, and a thread may take a lock only if all that it holds have lower
 * ranks, so no two threads can wait for each other. Under WEFT_VERIFY each thread records its locks and the
 * order is asserted; otherwise a mutex costs one branch more than a pthread mutex. docs/concurrency.md says
 * what each lock guards. */
#pragma once

#include "base/assert.h"

#include <pthread.h>

/* The order in which locks are taken. A thread never holds two locks of one rank. A back end's ranks are
 * named by role, so that all back ends share them. */
enum lock_rank {
    LOCK_UNSET, /* The rank of zeroed memory, so that a missing mutex_init is found. */

    /* The blocking locks, which are the only ones held while a thread waits for a device. */
    LOCK_COMMAND_BUFFER,
    LOCK_PROGRAM_GLOBALS,
    LOCK_STORAGE_FETCH,
    LOCK_GL_MAPPING,
    LAST_BLOCKING_LOCK = LOCK_GL_MAPPING,

    /* The locks of API objects. */
    LOCK_PROGRAM,
    LOCK_CONTEXT,
    LOCK_ALLOCATIONS,
    LOCK_STORAGE,
    LOCK_LAUNCH_BUFFERS,

    /* The locks of back ends and of the compiler. */
    LOCK_LAUNCH_TREE,
    LOCK_VARIANT_TABLE,
    LOCK_STREAM,
    LOCK_DEVICE_QUEUE,
    LOCK_DEVICE_CODE,
    LOCK_DEVICE_UNLOAD,
    LOCK_DEVICE_TIMELINE,
    LOCK_DEVICE_CONTEXT,
    LOCK_COMPLETION_THREAD,
    LOCK_HOST_COPY,
    LOCK_COPY_THREADS,
    LOCK_DEVICE_LIST,
    LOCK_THREAD_POOL,
    LOCK_DEVICE_FREE_LISTS,
    LOCK_JIT,
    LOCK_TARGET_MACHINES,

    /* The runtime's global locks, under which no other lock is taken. */
    LOCK_GRAPH,
    LOCK_HELPER_THREAD,
    LOCK_COMPILE_QUEUE,
    LOCK_BLOCK_CACHE,
    LOCK_LEAKS,
    LOCK_FINDINGS,

    LOCK_RANK_COUNT
};

struct mutex {
    pthread_mutex_t handle;
    enum lock_rank rank;
};

#define MUTEX_INITIALIZER(rank) {PTHREAD_MUTEX_INITIALIZER, rank}

/* An adaptive mutex spins briefly before it sleeps, which suits a lock that is held for a few instructions.
 */
#define ADAPTIVE_MUTEX_INITIALIZER(rank) {PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, rank}

/* The calling thread's record of its locks. These are called only while assertions are on. */
void mutex_check_order(const struct mutex *mutex);
void mutex_record_lock(const struct mutex *mutex);
void mutex_record_unlock(const struct mutex *mutex);

/* Conditions for WEFT_ASSERT, about the calling thread. They mean nothing while assertions are off. */
bool mutex_is_held(const struct mutex *mutex);
bool no_lock_is_held(void);
bool only_blocking_locks_are_held(void);

static inline void mutex_init(struct mutex *mutex, enum lock_rank rank)
{
    pthread_mutex_init(&mutex->handle, NULL);
    mutex->rank = rank;
}

static inline void mutex_destroy(struct mutex *mutex)
{
    WEFT_ASSERT(!mutex_is_held(mutex));
    pthread_mutex_destroy(&mutex->handle);
}

/* The order is checked before the wait, so that a wrong order is reported and does not hang. */
static inline void mutex_lock(struct mutex *mutex)
{
    if (__builtin_expect(assertions_are_on, false)) {
        mutex_check_order(mutex);
        mutex_record_lock(mutex);
    }
    pthread_mutex_lock(&mutex->handle);
}

/* Returns whether it took the lock. It cannot wait, so it may go against the order. */
static inline bool mutex_try_lock(struct mutex *mutex)
{
    if (pthread_mutex_trylock(&mutex->handle))
        return false;
    if (__builtin_expect(assertions_are_on, false))
        mutex_record_lock(mutex);
    return true;
}

static inline void mutex_unlock(struct mutex *mutex)
{
    if (__builtin_expect(assertions_are_on, false))
        mutex_record_unlock(mutex);
    pthread_mutex_unlock(&mutex->handle);
}

/* Initialises a condition variable for mutex_wait_until, which takes no other kind. */
void timed_condition_init(pthread_cond_t *condition);

/* Releases the mutex, which must be the thread's highest, while it waits for the condition variable. Both may
 * return early. The deadline is on the scale of clock_now. */
void mutex_wait(struct mutex *mutex, pthread_cond_t *condition);
void mutex_wait_until(struct mutex *mutex, pthread_cond_t *condition, uint64_t deadline);
