/* A few helper threads share one copy at a time with its caller, piece by piece. They spin for a moment after
 * each, since the next chunk of a transfer follows sooner than they could be woken. */
#include "devices/common/host_copy.h"

#include "base/mutex.h"
#include "base/os.h"
#include "base/thread.h"
#include "devices/common/region.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    SMALL_PIECE = 16 << 10,
    LARGE_PIECE = 64 << 10,
    LEAST_SHARE = 32 << 10,
    LEAST_SHARED_COPY = 128 << 10,
    MOST_HELPERS = 11,
    SPIN_NANOSECONDS = 300000,
    STACK_SIZE = 64 << 10
};

static struct {
    struct mutex owner; /* held for a copy; guards `size` and `room` */
    unsigned size, room;

    /* Written only while there are no pieces unfinished. */
    struct copy_op copy;
    uint64_t piece_size, sub_range_count;
    bool bypasses_cache;
    _Atomic int64_t unclaimed, unfinished;

    struct mutex lock;
    pthread_cond_t wake;
    atomic_uint sleepers;
} helpers = {.owner = MUTEX_INITIALIZER(LOCK_HOST_COPY),
             .lock = MUTEX_INITIALIZER(LOCK_COPY_THREADS),
             .wake = PTHREAD_COND_INITIALIZER};

static bool copy_pieces(void)
{
    bool has_copied = false;
    for (int64_t left = helpers.unclaimed; left > 0; left = helpers.unclaimed) {
        if (!atomic_compare_exchange_weak(&helpers.unclaimed, &left, left - 1))
            continue;
        uint64_t start = (helpers.sub_range_count - left) * helpers.piece_size;
        region_copy(&helpers.copy, start, start + helpers.piece_size, helpers.bypasses_cache);
        helpers.unfinished--;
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
            mutex_lock(&helpers.lock);
            helpers.sleepers++;
            mutex_wait(&helpers.lock, &helpers.wake);
            helpers.sleepers--;
            mutex_unlock(&helpers.lock);
            busy_at = clock_now();
        }
    }
}

/* A helper that is missed as it falls asleep only makes this copy slower. */
static void muster(uint64_t wanted)
{
    struct processor_set cores;
    if (!helpers.room)
        helpers.room =
            os_get_thread_affinity(&cores) ? MIN(processor_set_count(&cores), MOST_HELPERS + 1) : 1;
    while (helpers.size < wanted && helpers.size + 1 < helpers.room &&
           thread_start("weft-copy", STACK_SIZE, serve, NULL))
        helpers.size++;
    if (helpers.sleepers && helpers.size - helpers.sleepers < wanted)
        pthread_cond_broadcast(&helpers.wake);
}

void host_copy(const struct copy_op *copy, bool bypass_cache)
{
    struct copy_op joined = region_join(copy);
    uint64_t bytes = region_bytes(copy->size), shares = bytes / LEAST_SHARE;
    if (bytes < LEAST_SHARED_COPY || !mutex_try_lock(&helpers.owner)) {
        region_copy(&joined, 0, bytes, bypass_cache);
        return;
    }
    helpers.copy = joined;
    helpers.piece_size = bytes / LARGE_PIECE > 2 * MOST_HELPERS ? LARGE_PIECE : SMALL_PIECE;
    helpers.sub_range_count = divide_up(bytes, helpers.piece_size);
    helpers.bypasses_cache = bypass_cache;
    helpers.unfinished = (int64_t)helpers.sub_range_count;
    helpers.unclaimed = (int64_t)helpers.sub_range_count;
    muster(shares - 1);
    copy_pieces();
    while (helpers.unfinished)
        sched_yield();
    mutex_unlock(&helpers.owner);
}
