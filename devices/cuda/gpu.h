/* One GPU: the state that the files of this back end share, and the functions that enter and leave its
 * CUDA context. */
#pragma once

#include "base/mutex.h"
#include "compiler/targets/nvptx/launch.h"
#include "devices/common/allocation_cache.h"
#include "devices/common/poller.h"
#include "devices/common/process.h"
#include "devices/cuda/driver.h"
#include "devices/cuda/memory/chunks.h"
#include "devices/device.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_FREE_EVENTS = 1024 };

/* The freed blocks of one kind of memory. */
struct gpu_memory_cache {
    struct allocation_cache blocks;
    struct gpu *gpu;
    enum memory_kind kind;
};

struct event_free_list {
    cu_event events[MAX_FREE_EVENTS];
    size_t count;
};

/* Relates the GPU's clock to the host's: the GPU reached `origin` at the host time `origin_time`. */
struct timeline {
    struct mutex lock;
    cu_stream stream;
    cu_event origin;
    uint64_t origin_time;
};

struct gpu {
    struct device device;
    int handle;
    uint64_t max_grid[3], max_pitch;
    uint32_t major, minor; /* The compute capability. */
    uint32_t multiprocessor_threads, registers_per_block, copy_engines;
    bool has_kernel_timeout, is_integrated;
    bool has_managed_memory; /* The host may touch managed memory while kernels run. */

    atomic_bool lacks_stream_write; /* The driver cannot write a fence, so streams use events. */

    struct mutex context_lock; /* Held to create the context, on first use. */
    _Atomic(cu_context) context;
    _Atomic uint64_t next_sequence;             /* Numbers the ops of all streams in order of submission. */
    _Atomic uint64_t managed_size, device_size; /* Bytes allocated, with those in the caches. */
    _Atomic uint64_t foreign_size;              /* Bytes in use that Weft did not allocate, as last known. */
    struct timeline timeline;
    struct poller poller;

    struct mutex code_lock; /* Held to load these kernels and register-capped functions, on first use. */
    _Atomic(cu_function) fill_kernels[2];  /* Indexed by whether the stores are wide. */
    _Atomic(cu_function) array_kernels[2]; /* Indexed by whether the array is written. */

    struct mutex unload_lock;
    /* Counts unloaded modules. It is incremented under unload_lock, before each unload. */
    uint64_t unloads;

    struct gpu_memory_cache caches[MEMORY_SHARED + 1];
    struct gpu_chunks chunks;

    struct {
        uint32_t alignment, pitch_alignment, width, height, pitch;
    } texture_limits;
    struct mutex texture_lock;
    void *textures; /* A tree of <search.h>, ordered by address. Guarded by texture_lock. */

    struct mutex events_lock;              /* Guards free_events. Nothing is called under it. */
    struct event_free_list free_events[2]; /* Indexed by whether the events are timed. */
};

static inline struct gpu *gpu_of(struct device *device)
{
    return CONTAINER_OF(device, struct gpu, device);
}

/* Makes Weft's context on the GPU current, creating it if need be, until gpu_leave restores the
 * application's. Calls nest, and gpu_leave follows only a gpu_enter that succeeded. A function of this
 * back end that returns a cu_result expects to be called between the two, unless it enters by itself or
 * only describes the device. */
cu_result gpu_enter(struct gpu *gpu);
void gpu_leave(void);

/* Translates the driver's result for the runtime. */
enum device_status gpu_status(cu_result result);
