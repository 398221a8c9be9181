/* The threads that share one chore. Its units are dealt into equal shares. A thread starts on the share with
 * its own number, so that it meets the same data launch after launch, and then takes from the others. */
#pragma once

#include "devices/cpu/chore.h"

struct share {
    alignas(128) _Atomic uint64_t next;
    uint64_t end;
};

/* Starts zeroed but for `shares`. The other fields may only be read by members. */
struct crew {
    alignas(128) atomic_uint state;
    atomic_uint share_count;
    struct work *work;
    uint64_t started;
    uint64_t least_units; /* of one claim */
    _Atomic float unit_nanoseconds;
    struct share *shares;
};

/* Takes an unused crew, with the caller as its one member. */
bool crew_reserve(struct crew *crew);

/* Deals the units from `first` on, and lets others join. */
void crew_open(struct crew *crew, struct work *work, uint64_t first, uint32_t share_count, uint64_t started);

/* Whether it has units to claim and fewer members than shares. */
bool crew_wants_member(const struct crew *crew);
bool crew_join(struct crew *crew, bool is_worker);

/* A member's progress through the shares. Starts zeroed but for `share`, which is the thread's number. */
struct claim {
    uint64_t first, end;
    uint32_t share, emptied;
};

/* False once all units are claimed. */
bool crew_claim(struct crew *crew, struct claim *claim);

/* True for the member that leaves last with all units run; it then calls crew_disband. */
bool crew_leave(struct crew *crew, bool all_claimed);
void crew_disband(struct crew *crew);
