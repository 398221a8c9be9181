/* Joining, claiming and leaving, without a lock. */
#include "devices/cpu/crew.h"

/* The state is these flags plus the number of members. It alone says who may join, since the crew can pass to
 * other work while a thread looks at it. */
enum { TAKEN = 1 << 30, OPEN = 1 << 29, WORKERS_ONLY = 1 << 28, MEMBERS = WORKERS_ONLY - 1 };

/* A claim takes a part of what is left of a share, but is long enough to hide its own cost. */
enum { CLAIM_DIVISOR = 4, LEAST_CLAIM_NANOSECONDS = 2000 };

bool crew_reserve(struct crew *crew)
{
    unsigned unused = 0;
    return !crew->state && atomic_compare_exchange_strong(&crew->state, &unused, TAKEN | 1);
}

void crew_open(struct crew *crew, struct work *work, uint64_t first, uint32_t share_count, uint64_t started)
{
    const struct chore *chore = chore_of(work);
    uint64_t units = chore->units - first, each = units / share_count, extra = units % share_count;
    for (uint32_t i = 0; i < share_count; i++) {
        atomic_store_explicit(&crew->shares[i].next, first, memory_order_relaxed);
        first += each + (i < extra);
        crew->shares[i].end = first;
    }
    crew->work = work;
    crew->started = started;
    crew->least_units = 1 + (uint64_t)(LEAST_CLAIM_NANOSECONDS / MAX(chore->unit_nanoseconds, 0.1F));
    crew->least_units = MIN(crew->least_units, each);
    atomic_store_explicit(&crew->unit_nanoseconds, chore->unit_nanoseconds, memory_order_relaxed);
    atomic_store_explicit(&crew->share_count, share_count, memory_order_relaxed);
    crew->state = TAKEN | OPEN | (chore->needs_worker ? WORKERS_ONLY : 0) | 1;
}

static bool wants_member(const struct crew *crew, unsigned state)
{
    return state & OPEN && (state & MEMBERS) < crew->share_count;
}

bool crew_wants_member(const struct crew *crew)
{
    return wants_member(crew, crew->state);
}

bool crew_join(struct crew *crew, bool is_worker)
{
    unsigned state = crew->state;
    while (wants_member(crew, state) && (is_worker || !(state & WORKERS_ONLY)))
        if (atomic_compare_exchange_weak(&crew->state, &state, state + 1))
            return true;
    return false;
}

/* Thieves also take from the front, so that groups which wait for earlier ones make progress. */
bool crew_claim(struct crew *crew, struct claim *claim)
{
    uint32_t count = crew->share_count;
    for (; claim->emptied < count; claim->emptied++, claim->share++) {
        struct share *share = &crew->shares[claim->share % count];
        uint64_t next = atomic_load_explicit(&share->next, memory_order_relaxed);
        while (next < share->end) {
            uint64_t left = share->end - next;
            uint64_t size = MIN(left, MAX(left / CLAIM_DIVISOR, crew->least_units));
            if (atomic_compare_exchange_weak(&share->next, &next, next + size)) {
                claim->first = next;
                claim->end = next + size;
                return true;
            }
        }
    }
    return false;
}

bool crew_leave(struct crew *crew, bool all_claimed)
{
    unsigned state = crew->state, after;
    do
        after = (all_claimed ? state & ~OPEN : state) - 1;
    while (!atomic_compare_exchange_weak(&crew->state, &state, after));
    return !(after & (OPEN | MEMBERS));
}

void crew_disband(struct crew *crew)
{
    atomic_store_explicit(&crew->state, 0, memory_order_release);
}
