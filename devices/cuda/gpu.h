/* One GPU: the state that the files of this back end share, and the way into its CUDA context. */
#pragma once

#include "base/mutex.h"
#include "compiler/targets/nvptx/launch.h"
#include "devices/cuda/driver.h"
#include "devices/cuda/process.h"
#include "devices/device.h"

#include <pthread.h>
#include <stdatomic.h>

enum { POOL_BLOCKS = 256, MAX_FREE_EVENTS = 1024, FILL_KERNELS = 2 };

/* Freed blocks of one kind of memory, oldest first. */
struct memory_pool {
    struct pool_block {
        uint64_t address, size;
    } blocks[POOL_BLOCKS];
    size_t count;
    uint64_t size;
};

struct event_free_list {
    cu_event events[MAX_FREE_EVENTS];
    size_t count;
};

/* An event that ended at a known time of the host's clock. */
struct timeline {
    struct mutex lock;
    cu_stream stream;
    cu_event origin;
    uint64_t origin_time;
};

/* The thread that finishes work for which nobody waits. */
struct completion_thread {
    struct mutex lock;
    pthread_cond_t wake;
    bool is_started;
    atomic_int poll_rate;        /* enum watcher_pace */
    _Atomic uint64_t flushed_at; /* when someone last asked for prompt news */
};

struct gpu {
    struct device device;
    int handle;
    uint64_t max_grid[3], max_pitch;
    uint32_t major, minor; /* the compute capability */
    uint32_t multiprocessor_threads, registers_per_block, copy_engines;
    bool has_kernel_timeout, is_integrated;
    bool has_managed_memory; /* that the host may touch while kernels run */

    atomic_bool lacks_stream_write; /* the driver has said so */

    struct mutex context_lock; /* held to create the context */
    _Atomic(cu_context) context;
    _Atomic(struct device_stream *) streams;    /* a list that only grows */
    _Atomic uint64_t next_sequence;             /* numbers the work of all streams */
    _Atomic uint64_t managed_size, device_size; /* allocated, pools included */
    struct timeline timeline;
    struct completion_thread completion;

    struct mutex code_lock; /* held to make code that is needed only now and then */
    _Atomic(cu_function) fill_kernels[FILL_KERNELS];

    struct mutex unload_lock;
    uint64_t unloads; /* counted under that lock, before each */

    /* Guards what follows. Nothing is called under it. */
    struct mutex lock;
    struct memory_pool pools[MEMORY_SHARED + 1];
    struct event_free_list free_events[2]; /* untimed, timed */
};

static inline struct gpu *gpu_of(struct device *device)
{
    return CONTAINER_OF(device, struct gpu, device);
}

/* Called between polls. A wait that began at `since` spins at first, then sleeps for a share of its age. */
void gpu_pause(uint64_t since);

/* Makes Weft's context on the GPU current, creating it if need be, until gpu_leave restores the host's.
 * Calls nest. Functions of this back end that
 * return a cu_result expect to be inside. */
cu_result gpu_enter(struct gpu *gpu);
void gpu_leave(void);

enum device_status gpu_status(cu_result result);
