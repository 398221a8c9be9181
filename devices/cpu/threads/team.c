/* Joining, claiming and leaving, without a lock. */
#include "devices/cpu/threads/team.h"

#include "base/thread.h"
#include "devices/cpu/machine.h"

/* The state is these flags plus the number of members. It alone says who may join, since the team can pass to
 * other work while a thread looks at it. */
enum { TAKEN = 1 << 30, OPEN = 1 << 29, WORKERS_ONLY = 1 << 28, MEMBERS = WORKERS_ONLY - 1 };

/* A claim takes a part of what is left of a share, but is long enough to hide its own cost. */
enum { CLAIM_DIVISOR = 4, LEAST_CLAIM_NANOSECONDS = 2000 };

enum {
    MANY_UNITS = 64,
    HEAD_START_DIVISOR = 256,
    LEAST_HEAD_START_NANOSECONDS = 1000,
    MOST_HEAD_START_NANOSECONDS = 1000000,
    YIELD_AFTER_NANOSECONDS = 20000,
    STALL_NANOSECONDS = 500000, /* A claim that takes this long may have waited for a preempted thread. */
};

bool team_reserve(struct team *team)
{
    unsigned unused = 0;
    return !team->state && atomic_compare_exchange_strong(&team->state, &unused, TAKEN | 1);
}

bool team_open(struct team *team, struct device_op *op, uint64_t first, uint32_t most_members,
               uint64_t started)
{
    const struct task *task = task_of(op);
    bool has_head_start = !first && task->order != START_ANY_ORDER;
    uint32_t share_count = task->order == START_IN_ORDER ? 1 : most_members;
    uint64_t units = task->units - first, each = units / share_count, extra = units % share_count;
    for (uint32_t i = 0; i < share_count; i++) {
        atomic_store_explicit(&team->shares[i].next, MAX(first, has_head_start), memory_order_relaxed);
        first += each + (i < extra);
        team->shares[i].end = first;
    }
    team->op = op;
    team->started = started;
    team->share_count = share_count;
    team->least_units = 1 + (uint64_t)(LEAST_CLAIM_NANOSECONDS / MAX(task->unit_nanoseconds, 0.1F));
    team->least_units = MIN(team->least_units, units / most_members);
    atomic_store_explicit(&team->head_start_end, has_head_start ? UINT64_MAX : 0, memory_order_relaxed);
    atomic_store_explicit(&team->unit_nanoseconds, task->unit_nanoseconds, memory_order_relaxed);
    atomic_store_explicit(&team->most_members, most_members, memory_order_relaxed);
    team->state = TAKEN | OPEN | (task->needs_worker ? WORKERS_ONLY : 0) | 1;
    return has_head_start;
}

/* Unit 0 may run to its end where that delays the task by little. Otherwise it gets a small part of the
 * expected time. There is always a limit, because unit 0 may be waiting for another unit. */
static uint64_t head_start_nanoseconds(const struct team *team)
{
    const struct task *task = task_of(team->op);
    uint64_t units_per_member = task->units / team->most_members;
    bool is_short = task->order != START_IN_ORDER && task->unit_nanoseconds < LEAST_HEAD_START_NANOSECONDS;
    if (units_per_member >= MANY_UNITS || is_short)
        return MOST_HEAD_START_NANOSECONDS;
    float expected = (float)units_per_member * task->unit_nanoseconds;
    float nanoseconds = MAX(expected / HEAD_START_DIVISOR, (float)LEAST_HEAD_START_NANOSECONDS);
    return (uint64_t)MIN(nanoseconds, (float)MOST_HEAD_START_NANOSECONDS);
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
        machine_pause();
    }
    return now;
}

static bool wants_member(const struct team *team, unsigned state)
{
    return state & OPEN && (state & MEMBERS) < team->most_members;
}

bool team_wants_member(const struct team *team)
{
    return wants_member(team, team->state);
}

bool team_join(struct team *team, bool is_worker)
{
    unsigned state = team->state;
    while (wants_member(team, state) && (is_worker || !(state & WORKERS_ONLY)))
        if (atomic_compare_exchange_weak(&team->state, &state, state + 1))
            return true;
    return false;
}

/* The lowest unfinished unit is always running, so units that wait for earlier ones cannot deadlock. Claims
 * are small, so that such units overlap. They double after a stall, because on a busy machine every handover
 * from one thread to another can cost a time slice. */
static bool claim_in_order(struct team *team, struct claim *claim)
{
    struct share *share = team->shares;
    uint64_t size = (claim->end - claim->first) * (claim->nanoseconds > STALL_NANOSECONDS ? 2 : 1);
    size = MAX(MIN(size, (share->end - claim->end) / team->most_members / 2), team->least_units);
    claim->first = atomic_fetch_add(&share->next, size);
    claim->end = MIN(claim->first + size, share->end);
    return claim->first < share->end;
}

bool team_claim(struct team *team, struct claim *claim)
{
    if (team->share_count == 1)
        return claim_in_order(team, claim);
    uint32_t count = team->share_count;
    for (; claim->emptied < count; claim->emptied++, claim->share++) {
        struct share *share = &team->shares[claim->share % count];
        uint64_t next = atomic_load_explicit(&share->next, memory_order_relaxed);
        while (next < share->end) {
            uint64_t left = share->end - next;
            uint64_t size = MIN(left, MAX(left / CLAIM_DIVISOR, team->least_units));
            if (atomic_compare_exchange_weak(&share->next, &next, next + size)) {
                claim->first = next;
                claim->end = next + size;
                return true;
            }
        }
    }
    return false;
}

bool team_leave(struct team *team, bool all_claimed)
{
    unsigned state = team->state, after;
    do
        after = (all_claimed ? state & ~OPEN : state) - 1;
    while (!atomic_compare_exchange_weak(&team->state, &state, after));
    return !(after & (OPEN | MEMBERS));
}

void team_disband(struct team *team)
{
    atomic_store_explicit(&team->state, 0, memory_order_release);
}
