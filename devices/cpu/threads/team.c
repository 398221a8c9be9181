/* Lets threads join a team, take chunks of its task and leave it, all without a lock. Each of these steps
 * takes a fixed number of atomic additions. A compare-and-swap loop would take a number of attempts that
 * grows with the square of the number of threads that arrive together. */
#include "devices/cpu/threads/team.h"

#include "base/arch.h"
#include "base/assert.h"
#include "base/thread.h"

#include <math.h>
#include <sched.h>

/* A team's state is these flags plus a count. The state alone decides who is a member, since the team can be
 * reused for another task while a thread looks at it. */
enum { OPEN = 1 << 30, WORKERS_ONLY = 1 << 29, JOINED_COUNT = WORKERS_ONLY - 1 };

/* A chunk is a fraction of what is left of a partition, but is long enough to hide the cost of taking it. */
enum { CHUNK_DIVISOR = 4, MIN_CHUNK_NANOSECONDS = 2000 };

enum {
    MANY_ITERATIONS = 64,
    HEAD_START_DIVISOR = 256,
    MIN_HEAD_START_NANOSECONDS = 1000,
    MAX_HEAD_START_NANOSECONDS = 1000000,
    YIELD_AFTER_NANOSECONDS = 20000,
    LONG_ITERATION_NANOSECONDS =
        50000,                  /* A shorter one on a slow processor delays the end too little to matter. */
    STALL_NANOSECONDS = 500000, /* A chunk this slow may have waited for a preempted thread. */
};

bool team_acquire(struct team *team)
{
    return !team->is_in_use && !atomic_exchange(&team->is_in_use, true);
}

bool team_open(struct team *team, struct device_op *op, uint64_t first, uint32_t max_threads,
               uint64_t started)
{
    const struct task *task = task_of(op);
    WEFT_ASSERT(team->is_in_use && !(team->state & OPEN) && !team->remaining);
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
    for (uint32_t i = 0; i < divide_up(partition_count, 64); i++)
        atomic_store_explicit(&team->emptied[i], 0, memory_order_relaxed);
    team->op = op;
    team->started = started;
    team->partition_count = partition_count;
    team->min_chunk_size = 1 + (uint64_t)(MIN_CHUNK_NANOSECONDS / MAX(task->iteration_nanoseconds, 0.1F));
    team->min_chunk_size = MIN(team->min_chunk_size, iterations / max_threads);
    atomic_store_explicit(&team->head_start_end, has_head_start ? UINT64_MAX : 0, memory_order_relaxed);
    atomic_store_explicit(&team->iteration_nanoseconds, task->iteration_nanoseconds, memory_order_relaxed);
    atomic_store_explicit(&team->max_threads, max_threads, memory_order_relaxed);
    atomic_store_explicit(&team->seats, (int)max_threads - 1, memory_order_relaxed);
    team->state = OPEN | (task->needs_worker ? WORKERS_ONLY : 0) | 1;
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

bool team_needs_thread(const struct team *team)
{
    return team->state & OPEN && team->seats > 0;
}

/* A worker may join any open team. If it finds the team closed, its addition does no harm, because opening
 * replaces the count. A caller thread must not join a team for workers, so it compares first; a pool has only
 * one at a time. */
static bool become_member(struct team *team, bool is_worker)
{
    if (is_worker)
        return atomic_fetch_add(&team->state, 1) & OPEN;
    unsigned state = team->state;
    return (state & (OPEN | WORKERS_ONLY)) == OPEN &&
           atomic_compare_exchange_strong(&team->state, &state, state + 1);
}

/* A thread that is turned away looks again once it has given its seat back, since its attempt may have hidden
 * a free seat from others. If the team is reused meanwhile, the new task gets one seat too many at worst. */
bool team_join(struct team *team, bool is_worker)
{
    while (team_needs_thread(team) && (is_worker || !(team->state & WORKERS_ONLY))) {
        if (atomic_fetch_sub(&team->seats, 1) > 0 && become_member(team, is_worker))
            return true;
        atomic_fetch_add(&team->seats, 1);
    }
    return false;
}

/* A team with fewer partitions than slots keeps the proportions, so that a node's threads meet the same part
 * of the data in every launch. */
struct chunk team_first_chunk(const struct team *team, struct team_position position)
{
    uint32_t count = team->partition_count;
    return (struct chunk){.slot = position.slot,
                          .partition = position.slot * count / position.slot_count,
                          .node_first = position.node_first * count / position.slot_count,
                          .node_end = divide_up((uint64_t)position.node_end * count, position.slot_count),
                          .speed = 1};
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

static bool is_emptied(const struct team *team, uint32_t number)
{
    return atomic_load_explicit(&team->emptied[number / 64], memory_order_relaxed) >> number % 64 & 1;
}

static uint64_t iterations_left(const struct team *team, uint32_t number)
{
    if (is_emptied(team, number))
        return 0;
    const struct partition *partition = &team->partitions[number];
    uint64_t next = atomic_load_explicit(&partition->next, memory_order_relaxed);
    return partition->end - MIN(next, partition->end);
}

/* Chunks shrink once several threads share each partition that is left. Those of a slow thread take less time
 * than those of a fast one, because the fast threads will come to its partition early. */
static uint64_t chunk_size(const struct team *team, uint64_t left, float speed)
{
    uint32_t count = team->partition_count, unfinished = count;
    for (uint32_t i = 0; i < divide_up(count, 64); i++)
        unfinished -= __builtin_popcountll(atomic_load_explicit(&team->emptied[i], memory_order_relaxed));
    uint64_t size = left / MAX(CHUNK_DIVISOR, 2 * count / MAX(unfinished, 1));
    return MAX(speed < 1 ? (uint64_t)((float)size * speed * speed) : size, team->min_chunk_size);
}

/* Takes a chunk of one partition. Returns false if that is all taken. */
static bool take_from(struct team *team, uint32_t number, struct chunk *chunk)
{
    struct partition *partition = &team->partitions[number];
    uint64_t left = iterations_left(team, number);
    if (!left)
        return false;
    uint64_t size = chunk_size(team, left, chunk->speed), first = atomic_fetch_add(&partition->next, size);
    if (first >= partition->end)
        return false;
    chunk->partition = number;
    chunk->first = first;
    chunk->end = MIN(first + size, partition->end);
    if (chunk->end == partition->end)
        atomic_fetch_or(&team->emptied[number / 64], (uint64_t)1 << number % 64);
    return true;
}

/* Picks one of the unfinished partitions in [first, end) by the thread's slot. If each thread tried its
 * neighbour first, all those of a finished stretch would meet at one partition after another. */
static uint32_t choose_victim(const struct team *team, uint32_t first, uint32_t end, uint32_t slot)
{
    uint32_t unfinished = 0, number = first;
    for (uint32_t i = first; i < end; i++)
        unfinished += !is_emptied(team, i);
    for (uint32_t skips = slot % MAX(unfinished, 1); number + 1 < end; number++)
        if (!is_emptied(team, number) && !skips--)
            break;
    return number;
}

/* Tries each of the partitions [first, end) once. */
static bool take_from_any(struct team *team, uint32_t first, uint32_t end, struct chunk *chunk)
{
    uint32_t number = choose_victim(team, first, end, chunk->slot);
    for (uint32_t tries = end - first; tries; tries--, number = number + 1 < end ? number + 1 : first)
        if (take_from(team, number, chunk))
            return true;
    return false;
}

bool team_take_chunk(struct team *team, struct chunk *chunk)
{
    if (team->partition_count == 1)
        return take_chunk_in_order(team, chunk);
    return take_from(team, chunk->partition, chunk) ||
           take_from_any(team, chunk->node_first, chunk->node_end, chunk) ||
           take_from_any(team, 0, team->partition_count, chunk);
}

/* Times are in rounds: the iterations of a fast thread. Those threads are taken to have started with the
 * team, and to take equally long for every iteration. */
uint64_t team_rest_time(const struct team *team, const struct chunk *chunk, uint32_t fast_count, uint64_t now)
{
    uint64_t own_nanoseconds = chunk->nanoseconds / MAX(chunk->end - chunk->first, 1), left = 0;
    if (team->partition_count == 1 || own_nanoseconds < LONG_ITERATION_NANOSECONDS)
        return 0;
    for (uint32_t i = 0; i < team->partition_count; i++)
        left += iterations_left(team, i);
    float rounds = (float)(now - team->started) / ((float)own_nanoseconds * chunk->speed);
    float fast_end = ceilf(rounds) + (float)divide_up(left, fast_count);
    return left && fast_end < rounds + 1 / chunk->speed ? own_nanoseconds : 0;
}

bool team_leave(struct team *team, bool all_taken)
{
    int joined = 0;
    WEFT_ASSERT(team->is_in_use);
    if (!all_taken) {
        atomic_fetch_add(&team->seats, 1);
    } else if (team->state & OPEN) {
        unsigned state = atomic_exchange(&team->state, 0);
        joined = state & OPEN ? (int)(state & JOINED_COUNT) : 0;
    }
    return atomic_fetch_add(&team->remaining, joined - 1) + joined - 1 == 0;
}

void team_release(struct team *team)
{
    WEFT_ASSERT(team->is_in_use && !(team->state & OPEN) && !team->remaining);
    atomic_store_explicit(&team->is_in_use, false, memory_order_release);
}
