/* Lets threads join a team, take chunks of its task and leave it, all without a lock. */
#include "devices/cpu/threads/team.h"

#include "base/arch.h"
#include "base/assert.h"
#include "base/thread.h"
#include "devices/cpu/machine.h"

/* A team's state is these flags plus its number of threads. The state alone decides who may join, since
 * the team can be reused for another task while a thread looks at it. */
enum { IN_USE = 1 << 30, OPEN = 1 << 29, WORKERS_ONLY = 1 << 28, THREAD_COUNT = WORKERS_ONLY - 1 };

/* A chunk is a fraction of what is left of a partition, but is long enough to hide the cost of taking it. */
enum { CHUNK_DIVISOR = 4, MIN_CHUNK_NANOSECONDS = 2000 };

enum {
    MANY_ITERATIONS = 64,
    HEAD_START_DIVISOR = 256,
    MIN_HEAD_START_NANOSECONDS = 1000,
    MAX_HEAD_START_NANOSECONDS = 1000000,
    YIELD_AFTER_NANOSECONDS = 20000,
    STALL_NANOSECONDS = 500000, /* A chunk this slow may have waited for a preempted thread. */
};

bool team_acquire(struct team *team)
{
    unsigned unused = 0;
    return !team->state && atomic_compare_exchange_strong(&team->state, &unused, IN_USE | 1);
}

bool team_open(struct team *team, struct device_op *op, uint64_t first, uint32_t max_threads,
               uint64_t started)
{
    const struct task *task = task_of(op);
    WEFT_ASSERT(team->state == (IN_USE | 1));
    WEFT_ASSERT(max_threads > 1 && first + max_threads <= task->iterations);
    bool has_head_start = !first && task->order != START_ANY_ORDER;
    uint32_t partition_count = task->order == START_IN_ORDER ? 1 : max_threads;
    uint64_t iterations = task->iterations - first, each = iterations / partition_count,
             extra = iterations % partition_count;
    uint64_t first_shared = has_head_start ? 1 : 0;
    for (uint32_t i = 0; i < partition_count; i++) {
        atomic_store_explicit(&team->partitions[i].next, MAX(first, first_shared), memory_order_relaxed);
        first += i < extra ? each + 1 : each;
        team->partitions[i].end = first;
    }
    team->op = op;
    team->started = started;
    team->partition_count = partition_count;
    team->min_chunk_size = 1 + (uint64_t)(MIN_CHUNK_NANOSECONDS / MAX(task->iteration_nanoseconds, 0.1F));
    team->min_chunk_size = MIN(team->min_chunk_size, iterations / max_threads);
    atomic_store_explicit(&team->head_start_end, has_head_start ? UINT64_MAX : 0, memory_order_relaxed);
    atomic_store_explicit(&team->iteration_nanoseconds, task->iteration_nanoseconds, memory_order_relaxed);
    atomic_store_explicit(&team->max_threads, max_threads, memory_order_relaxed);
    team->state = IN_USE | OPEN | (task->needs_worker ? WORKERS_ONLY : 0) | 1;
    return has_head_start;
}

/* Returns how long other threads wait for iteration 0. They wait for its end if it is only a small part of
 * the task; otherwise for a small part of the task's expected time. There is always a limit, because
 * iteration 0 may be waiting for another iteration. */
static uint64_t head_start_nanoseconds(const struct team *team)
{
    const struct task *task = task_of(team->op);
    uint64_t iterations_per_thread = task->iterations / team->max_threads;
    bool is_short = task->order != START_IN_ORDER && task->iteration_nanoseconds < MIN_HEAD_START_NANOSECONDS;
    if (iterations_per_thread >= MANY_ITERATIONS || is_short)
        return MAX_HEAD_START_NANOSECONDS;
    float expected = (float)iterations_per_thread * task->iteration_nanoseconds;
    float nanoseconds = MAX(expected / HEAD_START_DIVISOR, (float)MIN_HEAD_START_NANOSECONDS);
    return (uint64_t)MIN(nanoseconds, (float)MAX_HEAD_START_NANOSECONDS);
}

void team_begin_head_start(struct team *team, uint64_t now)
{
    atomic_store_explicit(&team->head_start_end, now + head_start_nanoseconds(team), memory_order_relaxed);
}

void team_end_head_start(struct team *team)
{
    atomic_store_explicit(&team->head_start_end, 0, memory_order_release);
}

uint64_t team_wait_for_head_start(const struct team *team)
{
    uint64_t arrived = clock_now(), now = arrived;
    for (; now < team->head_start_end; now = clock_now()) {
        if (now - arrived > YIELD_AFTER_NANOSECONDS)
            sched_yield();
        arch_spin_pause();
    }
    return now;
}

static bool needs_thread(const struct team *team, unsigned state)
{
    return state & OPEN && (state & THREAD_COUNT) < team->max_threads;
}

bool team_needs_thread(const struct team *team)
{
    return needs_thread(team, team->state);
}

bool team_join(struct team *team, bool is_worker)
{
    unsigned state = team->state;
    while (needs_thread(team, state) && (is_worker || !(state & WORKERS_ONLY)))
        if (atomic_compare_exchange_weak(&team->state, &state, state + 1))
            return true;
    return false;
}

/* With a single counter, the lowest unfinished iteration is always running, so iterations that wait for
 * earlier ones cannot deadlock. Chunks are small, so that such iterations overlap. They double after a
 * stall, because on a busy machine every handover between threads can cost a time slice. */
static bool take_chunk_in_order(struct team *team, struct chunk *chunk)
{
    struct partition *partition = team->partitions;
    uint64_t size = (chunk->end - chunk->first) * (chunk->nanoseconds > STALL_NANOSECONDS ? 2 : 1);
    size = MAX(MIN(size, (partition->end - chunk->end) / team->max_threads / 2), team->min_chunk_size);
    chunk->first = atomic_fetch_add(&partition->next, size);
    chunk->end = MIN(chunk->first + size, partition->end);
    return chunk->first < partition->end;
}

bool team_take_chunk(struct team *team, struct chunk *chunk)
{
    if (team->partition_count == 1)
        return take_chunk_in_order(team, chunk);
    uint32_t count = team->partition_count;
    for (; chunk->emptied < count; chunk->emptied++, chunk->partition++) {
        struct partition *partition = &team->partitions[chunk->partition % count];
        uint64_t next = atomic_load_explicit(&partition->next, memory_order_relaxed);
        while (next < partition->end) {
            uint64_t left = partition->end - next;
            uint64_t size = MIN(left, MAX(left / CHUNK_DIVISOR, team->min_chunk_size));
            if (atomic_compare_exchange_weak(&partition->next, &next, next + size)) {
                chunk->first = next;
                chunk->end = next + size;
                return true;
            }
        }
    }
    return false;
}

bool team_leave(struct team *team, bool all_taken)
{
    unsigned state = team->state, after;
    do
        after = (all_taken ? state & ~OPEN : state) - 1;
    while (!atomic_compare_exchange_weak(&team->state, &state, after));
    WEFT_ASSERT(state & IN_USE && state & THREAD_COUNT);
    return !(after & (OPEN | THREAD_COUNT));
}

void team_release(struct team *team)
{
    WEFT_ASSERT((team->state & ~WORKERS_ONLY) == IN_USE);
    atomic_store_explicit(&team->state, 0, memory_order_release);
}
