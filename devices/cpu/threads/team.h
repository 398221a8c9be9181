/* The threads that share one task. Its units are dealt into equal shares. A thread starts on the share with
 * its own number, so that it meets the same data launch after launch, and then takes from the others.
 * A task whose units start in order has a single share, from which all members claim. */
#pragma once

#include "devices/cpu/threads/task.h"

struct share {
    alignas(128) _Atomic uint64_t next;
    uint64_t end;
};

/* Starts zeroed but for `shares`. The other fields may only be read by members. */
struct team {
    alignas(128) atomic_uint state;
    atomic_uint most_members;
    uint32_t share_count;
    struct device_op *op;
    uint64_t started;
    uint64_t least_units; /* of one claim */
    _Atomic float unit_nanoseconds;
    struct share *shares;
    _Atomic uint64_t head_start_end; /* Members other than the first start no unit before this time. */
};

/* Takes an unused team, with the caller as its one member. */
bool team_reserve(struct team *team);

/* Deals the units from `first` on, and lets others join. Returns true if unit 0 was left out for its head
 * start, in which case the caller must call team_begin_head_start, run it, and call team_end_head_start. */
bool team_open(struct team *team, struct device_op *op, uint64_t first, uint32_t most_members,
               uint64_t started);
void team_begin_head_start(struct team *team, uint64_t now);
void team_end_head_start(struct team *team);

/* Returns the time, once unit 0 has ended or has run for long enough. */
uint64_t team_wait_for_head_start(const struct team *team);

/* Whether it has units to claim and room for another member. */
bool team_wants_member(const struct team *team);
bool team_join(struct team *team, bool is_worker);

/* A member's progress through the shares. Starts zeroed but for `share`, which is the thread's number. */
struct claim {
    uint64_t first, end;
    uint32_t share, emptied;
    uint64_t nanoseconds; /* The member sets this to the time that the units [first, end) took. */
};

/* False once all units are claimed. */
bool team_claim(struct team *team, struct claim *claim);

/* True for the member that leaves last with all units run; it then calls team_disband. */
bool team_leave(struct team *team, bool all_claimed);
void team_disband(struct team *team);
