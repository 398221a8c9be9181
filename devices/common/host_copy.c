/* A few helper threads share one copy at a time with its caller, chunk by chunk. They spin for a moment
 * afterwards, since the next copy of a staged transfer follows sooner than they could be woken. */
#include "devices/common/host_copy.h"

#include "base/assert.h"
#include "base/mutex.h"
#include "base/os.h"
#include "base/thread.h"
#include "devices/common/region.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    SMALL_CHUNK = 16 << 10,
    LARGE_CHUNK = 64 << 10,
    MIN_BYTES_PER_THREAD = 32 << 10,
    MIN_PARALLEL_BYTES = 128 << 10,
    MAX_HELPERS = 11,
    SPIN_NANOSECONDS = 300000,
    STACK_SIZE = 64 << 10
};

static struct {
    struct mutex owner;         /* Held throughout a copy. Guards `size` and `max_threads`. */
    unsigned size, max_threads; /* The helpers that exist, and the limit on them plus the caller. */

    /* The current copy. It is written only while no chunk is unfinished. */
    struct copy_op copy;
    uint64_t chunk_size, chunk_count;
    bool bypasses_cache;
    _Atomic int64_t chunks_left, unfinished;

    /* These let idle helpers sleep. */
    struct mutex lock;
    pthread_cond_t wake;
    atomic_uint sleepers;
} helpers = {.owner = MUTEX_INITIALIZER(LOCK_HOST_COPY),
             .lock = MUTEX_INITIALIZER(LOCK_COPY_THREADS),
             .wake = PTHREAD_COND_INITIALIZER};

static bool copy_chunks(void)
{
    bool has_copied = false;
    for (int64_t left = helpers.chunks_left; left > 0; left = helpers.chunks_left) {
        if (!atomic_compare_exchange_weak(&helpers.chunks_left, &left, left - 1))
            continue;
        uint64_t start = (helpers.chunk_count - left) * helpers.chunk_size;
        region_copy(&helpers.copy, start, start + helpers.chunk_size, helpers.bypasses_cache);
        helpers.unfinished--;
        has_copied = true;
    }
    return has_copied;
}

static void run_helper(void *argument)
{
    (void)argument;
    for (uint64_t busy_at = clock_now();;) {
        if (copy_chunks()) {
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

/* Starts or wakes `wanted` helpers. A lost wake-up is harmless here: it only makes this copy slower. */
static void start_helpers(uint64_t wanted)
{
    struct processor_set cores;
    if (!helpers.max_threads)
        helpers.max_threads =
            os_get_thread_affinity(&cores) ? MIN(processor_set_count(&cores), MAX_HELPERS + 1) : 1;
    while (helpers.size < wanted && helpers.size + 1 < helpers.max_threads &&
           thread_start("weft-copy", STACK_SIZE, run_helper, NULL))
        helpers.size++;
    if (helpers.sleepers && helpers.size - helpers.sleepers < wanted)
        pthread_cond_broadcast(&helpers.wake);
}

void host_copy(const struct copy_op *copy, bool bypass_cache)
{
    struct copy_op joined = region_join(copy);
    uint64_t bytes = region_bytes(copy->size), threads = bytes / MIN_BYTES_PER_THREAD;
    if (bytes < MIN_PARALLEL_BYTES || !mutex_try_lock(&helpers.owner)) {
        region_copy(&joined, 0, bytes, bypass_cache);
        return;
    }
    WEFT_ASSERT(!helpers.chunks_left && !helpers.unfinished);
    helpers.copy = joined;
    helpers.chunk_size = bytes / LARGE_CHUNK > 2 * MAX_HELPERS ? LARGE_CHUNK : SMALL_CHUNK;
    helpers.chunk_count = divide_up(bytes, helpers.chunk_size);
    helpers.bypasses_cache = bypass_cache;
    helpers.unfinished = (int64_t)helpers.chunk_count;
    helpers.chunks_left = (int64_t)helpers.chunk_count;
    start_helpers(threads - 1);
    copy_chunks();
    while (helpers.unfinished)
        sched_yield();
    mutex_unlock(&helpers.owner);
}
