/* What the two halves of the pool share: seat.c runs tasks, and pool.c decides which thread does.
 *
 * There is one seat for each compute unit, and only a seated thread runs tasks. Seat 0 is kept for an
 * application's thread that would otherwise wait; the others have a worker each. While seat 0 stands empty
 * and there is work for it, one more thread, the reserve, takes it. */
#pragma once

#include "base/mutex.h"
#include "devices/cpu/machine.h"
#include "devices/cpu/threads/team.h"

enum occupant { OCCUPANT_NONE, OCCUPANT_GUEST, OCCUPANT_WORKER };

struct seat {
    alignas(128) _Atomic enum occupant occupant;
    uint32_t number;
    struct pool *pool;
    struct seat_memory memory;
    bool is_finishing;
    struct device_op *next;  /* what the finish of its last work submitted */
    bool (*is_done)(void *); /* of a guest that has a reason to leave */
    void *argument;
};

/* RESERVE_WATCHING promises that the reserve will soon look at the deferred work, without being woken. */
enum reserve_state { RESERVE_ASLEEP, RESERVE_NAPPING, RESERVE_WATCHING, RESERVE_CALLED };

struct pool {
    uint32_t size;
    struct processor_set processors;
    struct seat *seats;
    struct team *teams; /* as many as seats */
    atomic_uint teams_used;
    atomic_bool is_stopping;
    atomic_uint thread_count;

    alignas(128) atomic_uint news; /* changes when there is more to do; workers sleep on it */
    atomic_uint sleepers;
    atomic_uint reserve; /* an enum reserve_state; the reserve sleeps on it */

    alignas(128) struct mutex lock; /* guards the queue and the starting of threads */
    struct list queue;
    atomic_uint queued;
    atomic_uint references; /* the device's, each thread's and each submitter's */

    alignas(128) atomic_uint running; /* works that have a thread and are not finished */

    /* A brief launch is left here for its submitter's next wait, which costs less than a handover. */
    _Atomic(struct device_op *) deferred;
    atomic_uint deferral_count; /* It only has to change, so concurrent increments may be lost. */
};

static inline struct device_op *pool_take_deferred(struct pool *pool)
{
    return pool->deferred ? atomic_exchange(&pool->deferred, NULL) : NULL;
}

/* Tells up to `wanted` more threads that there is something to do. */
void pool_announce(struct pool *pool, uint32_t wanted);
void pool_call_reserve(struct pool *pool);

/* Starts the work, alone or with a team, and does as much of it as the seat can. */
void seat_lead(struct seat *seat, struct device_op *op);

/* Joins a team or leads the next work. False if it found neither. */
bool seat_find_work(struct seat *seat);
