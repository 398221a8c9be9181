/* Issues a batch of launches as one CUDA graph, if the same kernels have come in that order before. Launching
 * a graph costs the host about as much as launching one kernel, and changing a node a fifth of that. */
#pragma once

#include "devices/cuda/gpu.h"

enum { MAX_BATCH_SIZE = 32, BATCH_SLOTS = 128 };

struct batched_launch {
    struct cu_launch description;
    uint32_t block_size; /* of the argument block, which is the kernel's only parameter */
};

struct batch_slot {
    uint64_t hash; /* of the batch's functions */
    uint64_t used_at;
    unsigned sightings;
    struct batch_graph *graph; /* NULL until the batch has been seen often enough */
};

/* The batches that a stream has issued lately. It starts zeroed. */
struct batch_cache {
    struct batch_slot slots[BATCH_SLOTS];
    uint64_t launch_count; /* in all batches so far */
    uint64_t unloads;      /* The GPU's count of unloaded modules when the slots were last emptied. */
};

/* Issues all the launches in order and returns true, or issues none of them. */
bool batch_issue(struct gpu *gpu, cu_stream stream, struct batch_cache *cache,
                 const struct batched_launch *launches, unsigned count);
