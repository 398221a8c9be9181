/* Records which locks each thread holds, and checks their order. The record is thread-local, so it needs no
 * lock of its own, and a forked child inherits exactly the record of the one thread that it has. */
#include "base/mutex.h"

#include "base/log.h"

#include <stdlib.h>
#include <time.h>

_Static_assert(LOCK_RANK_COUNT <= 64, "each rank has a bit in `ranks`");

static _Thread_local struct {
    uint64_t ranks;
    const struct mutex *by_rank[LOCK_RANK_COUNT];
} held;

static enum lock_rank highest_held_rank(void)
{
    return held.ranks ? 63 - __builtin_clzll(held.ranks) : LOCK_UNSET;
}

void mutex_check_order(const struct mutex *mutex)
{
    WEFT_ASSERT(mutex->rank != LOCK_UNSET);
    if (mutex->rank > highest_held_rank())
        return;
    log_write("internal error: a lock of rank %u is taken while one of rank %u is held (enum lock_rank)",
              mutex->rank, highest_held_rank());
    abort();
}

void mutex_record_lock(const struct mutex *mutex)
{
    WEFT_ASSERT(mutex->rank != LOCK_UNSET && !held.by_rank[mutex->rank]);
    held.ranks |= (uint64_t)1 << mutex->rank;
    held.by_rank[mutex->rank] = mutex;
}

void mutex_record_unlock(const struct mutex *mutex)
{
    WEFT_ASSERT(mutex_is_held(mutex));
    held.ranks &= ~((uint64_t)1 << mutex->rank);
    held.by_rank[mutex->rank] = NULL;
}

bool mutex_is_held(const struct mutex *mutex)
{
    return held.by_rank[mutex->rank] == mutex;
}

bool no_lock_is_held(void)
{
    return !held.ranks;
}

bool only_blocking_locks_are_held(void)
{
    return highest_held_rank() <= LAST_BLOCKING_LOCK;
}

void mutex_wait(struct mutex *mutex, pthread_cond_t *condition)
{
    WEFT_ASSERT(mutex_is_held(mutex) && mutex->rank == highest_held_rank());
    pthread_cond_wait(condition, &mutex->handle);
}

void timed_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void mutex_wait_until(struct mutex *mutex, pthread_cond_t *condition, uint64_t deadline)
{
    WEFT_ASSERT(mutex_is_held(mutex) && mutex->rank == highest_held_rank());
    struct timespec until = {(time_t)(deadline / 1000000000), (long)(deadline % 1000000000)};
    pthread_cond_timedwait(condition, &mutex->handle, &until);
}
