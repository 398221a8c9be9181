/* The state that the two halves of the thread pool share: thread_pool.c assigns threads to slots, and
 * worker_slot.c runs tasks in a slot.
 *
 * A pool has one slot for each compute unit, and a thread runs tasks only while it occupies a slot, so the
 * pool never oversubscribes the processors. Slots 1 and up each have a worker thread for good. Slot 0 is
 * for a caller thread: an application's thread that would otherwise block. If slot 0 is empty while there
 * is work for it, one more thread, the standby worker, takes it.
 *
 *                enter_as_caller              work_in_caller_slot
 *     CALLER  <------------------  NONE  ---------------------------->  WORKER (the standby worker)
 *             ------------------>        <----------------------------
 *                leave_as_caller                the pool is idle */
#pragma once

#include "base/mutex.h"
#include "devices/cpu/machine.h"
#include "devices/cpu/threads/team.h"
#include "devices/cpu/topology.h"

enum occupant { OCCUPANT_NONE, OCCUPANT_CALLER, OCCUPANT_WORKER };

/* Other threads read only `occupant` and the scratch memory's expiry. The rest belongs to the occupant. */
struct worker_slot {
    alignas(128) _Atomic enum occupant occupant;
    uint32_t number;
    struct thread_pool *pool;
    struct worker_scratch scratch;
    bool is_finishing;       /* The occupant is inside an op's `finish`. */
    struct device_op *next;  /* An op that the last `finish` submitted; this slot runs it next. */
    bool (*is_done)(void *); /* If not NULL, the occupant leaves once this returns true. */
    void *argument;
};

/* How the standby worker sleeps. While the pool is in use it wakes on a timer, so that a submitter need
 * not make a system call to wake it.
 *
 *                there is new work                  ops are being deferred
 *     ASLEEP  ----------------------->  TIMED_SLEEP  ----------------------->  SHORT_SLEEP
 *             <-----------------------               <-----------------------
 *              a period without work                 a period without a new one
 *
 * pool_wake_standby changes any state to WOKEN, from which the standby worker returns to one of the two
 * timed states. SHORT_SLEEP promises that it will soon check the deferred op without being woken. */
enum standby_state { STANDBY_ASLEEP, STANDBY_TIMED_SLEEP, STANDBY_SHORT_SLEEP, STANDBY_WOKEN };

struct thread_pool {
    uint32_t size;
    struct processor_set processors;
    /* It is NULL unless there is a slot for each processor. Slot n then belongs to the node of processor n.
     */
    struct topology *topology;
    struct worker_slot *slots;
    struct team *teams;     /* There are as many teams as slots. */
    atomic_uint teams_used; /* No team at this index or above has ever been used. */
    atomic_bool is_stopping;
    atomic_uint thread_count;
    uint32_t starting_processor; /* That of the thread which started the pool's threads. */

    alignas(128) atomic_uint wake_epoch; /* A futex that is incremented whenever there is new work. */
    atomic_uint sleepers;                /* The number of workers that sleep on wake_epoch. */
    atomic_uint standby; /* An enum standby_state, and the futex on which the standby worker sleeps. */

    alignas(128) struct mutex lock; /* Guards `queue` and the starting of threads. */
    struct list queue;
    atomic_uint queued;     /* The length of `queue`. It may be read without the lock. */
    atomic_uint references; /* One for the device, each pool thread and each submitter. */

    alignas(128) atomic_uint running; /* The number of ops that have started and not finished. */

    /* A brief launch is left here for its submitter's next wait, since running it there costs less than
     * handing it to another thread. */
    _Atomic(struct device_op *) deferred;
    atomic_uint deferral_count; /* Only a change matters, so concurrent increments may be lost. */
};

static inline struct device_op *pool_take_deferred(struct thread_pool *pool)
{
    return pool->deferred ? atomic_exchange(&pool->deferred, NULL) : NULL;
}

/* Publishes new work, and wakes up to `wanted` sleeping workers. Starts the threads on first use. */
void pool_wake_workers(struct thread_pool *pool, uint32_t wanted);
void pool_wake_standby(struct thread_pool *pool);

/* Lets a worker sleep for at most this long, unless the pool's wake_epoch has changed from the given one. */
void pool_rest(struct thread_pool *pool, unsigned wake_epoch, uint64_t nanoseconds);

/* Starts the op's task, alone or with a team, and runs as much of it as this slot can. */
void worker_slot_start_task(struct worker_slot *slot, struct device_op *op);

/* Joins a team or starts the next op. Returns false if there was nothing to do. */
bool worker_slot_find_work(struct worker_slot *slot);
