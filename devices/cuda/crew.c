/* The crew is a few threads that share one copy at a time with its caller, piece by piece. They spin for a
 * moment after each, since the next chunk of a transfer follows sooner than they could be woken. */
#include "devices/cuda/crew.h"

#include "base/thread.h"
#include "devices/box.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    PIECE_SIZE = 32 << 10,
    LEAST_SHARE = 64 << 10,
    MOST_MEMBERS = 11,
    SPIN_NANOSECONDS = 300000,
    STACK_SIZE = 64 << 10
};

static struct {
    pthread_mutex_t owner; /* held for a copy; guards `size` and `room` */
    unsigned size, room;

    /* Written only while there are no pieces unfinished. */
    struct box_grid grid;
    bool bypasses_cache;
    _Atomic int64_t unclaimed, unfinished;

    pthread_mutex_t lock;
    pthread_cond_t wake;
    atomic_uint sleepers;
} crew = {
    .owner = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};

static bool copy_pieces(void)
{
    bool has_copied = false;
    for (int64_t left = crew.unclaimed; left > 0; left = crew.unclaimed) {
        if (!atomic_compare_exchange_weak(&crew.unclaimed, &left, left - 1))
            continue;
        struct work_copy piece = box_cell(&crew.grid, crew.grid.count - left);
        box_copy(&piece, crew.bypasses_cache);
        crew.unfinished--;
        has_copied = true;
    }
    return has_copied;
}

static void serve(void *argument)
{
    (void)argument;
    for (uint64_t busy_at = clock_now();;) {
        if (copy_pieces()) {
            busy_at = clock_now();
        } else if (clock_now() - busy_at < SPIN_NANOSECONDS) {
            sched_yield();
        } else {
            pthread_mutex_lock(&crew.lock);
            crew.sleepers++;
            pthread_cond_wait(&crew.wake, &crew.lock);
            crew.sleepers--;
            pthread_mutex_unlock(&crew.lock);
            busy_at = clock_now();
        }
    }
}

/* A member that is missed as it falls asleep only makes this copy slower. */
static void muster(uint64_t wanted)
{
    cpu_set_t cores;
    if (!crew.room)
        crew.room = sched_getaffinity(0, sizeof cores, &cores) ? 1 : MIN(CPU_COUNT(&cores), MOST_MEMBERS + 1);
    while (crew.size < wanted && crew.size + 1 < crew.room &&
           thread_start("weft-copy", STACK_SIZE, serve, NULL))
        crew.size++;
    if (crew.sleepers && crew.size - crew.sleepers < wanted)
        pthread_cond_broadcast(&crew.wake);
}

void crew_copy(const struct work_copy *copy, bool bypass_cache)
{
    uint64_t shares = copy->size[0] * copy->size[1] * copy->size[2] / LEAST_SHARE;
    if (shares < 2 || pthread_mutex_trylock(&crew.owner)) {
        box_copy(copy, bypass_cache);
        return;
    }
    crew.grid = box_cut(copy, shares > 2 * MOST_MEMBERS ? 2 * PIECE_SIZE : PIECE_SIZE);
    crew.bypasses_cache = bypass_cache;
    crew.unfinished = (int64_t)crew.grid.count;
    crew.unclaimed = (int64_t)crew.grid.count;
    muster(shares - 1);
    copy_pieces();
    while (crew.unfinished)
        sched_yield();
    pthread_mutex_unlock(&crew.owner);
}
