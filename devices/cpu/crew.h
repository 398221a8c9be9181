/* The threads that share one chore. Its units are dealt into equal shares. A thread starts on the share with
 * its own number, so that it meets the same data launch after launch, and then takes from the others.
 * A chore whose units start in order has a single share, from which all members claim. */
#pragma once

#include "devices/cpu/chore.h"

struct share {
    alignas(128) _Atomic uint64_t next;
    uint64_t end;
};

/* Starts zeroed but for `shares`. The other fields may only be read by members. */
struct crew {
    alignas(128) atomic_uint state;
    atomic_uint most_members;
    uint32_t share_count;
    struct work *work;
    uint64_t started;
    uint64_t least_units; /* of one claim */
    _Atomic float unit_nanoseconds;
    struct share *shares;
    _Atomic uint64_t head_start_end; /* Members other than the first start no unit before this time. */
};

/* Takes an unused crew, with the caller as its one member. */
bool crew_reserve(struct crew *crew);

/* Deals the units from `first` on, and lets others join. Returns true if unit 0 was left out for its head
 * start, in which case the caller must call crew_begin_head_start, run it, and call crew_end_head_start. */
bool crew_open(struct crew *crew, struct work *work, uint64_t first, uint32_t most_members, uint64_t started);
void crew_begin_head_start(struct crew *crew, uint64_t now);
void crew_end_head_start(struct crew *crew);

/* Returns the time, once unit 0 has ended or has run for long enough. */
uint64_t crew_wait_for_head_start(const struct crew *crew);

/* Whether it has units to claim and room for another member. */
bool crew_wants_member(const struct crew *crew);
bool crew_join(struct crew *crew, bool is_worker);

/* A member's progress through the shares. Starts zeroed but for `share`, which is the thread's number. */
struct claim {
    uint64_t first, end;
    uint32_t share, emptied;
    uint64_t nanoseconds; /* The member sets this to the time that the units [first, end) took. */
};

/* False once all units are claimed. */
bool crew_claim(struct crew *crew, struct claim *claim);

/* True for the member that leaves last with all units run; it then calls crew_disband. */
bool crew_leave(struct crew *crew, bool all_claimed);
void crew_disband(struct crew *crew);
