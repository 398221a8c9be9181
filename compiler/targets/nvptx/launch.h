/* The compiler's interface to the CUDA back end: the target, and how its PTX is to be launched.
 *
 * The entry's one parameter is the argument block. A kernel that observes its groups runs one CUDA block for
 * each group of a sub-range. The block has the group's size, divided by nvptx_facts.thread_items, and then
 * changed by gpu_fold_block.
 *
 * Any other kernel is cut into groups of one work-item, so that a sub-range is a region of work-items. Blocks
 * of any shape cover that region, and threads beyond it do nothing. Each thread runs a box of neighbouring
 * work-items, of the size nvptx_facts.thread_items. With small_ids, a sub-range spans the whole of dimension
 * 0. */
#pragma once

#include "compiler/compiler.h"

extern const struct target_class nvptx_target;

enum {
    GPU_WARP_SIZE = 32,
    GPU_MAX_BLOCK_THREADS = 1024,
    GPU_MAX_BLOCK_DEPTH = 64,
    GPU_FEW_REGISTERS = 32, /* With so few for each thread, registers never limit the resident blocks. */
    GPU_WIDEST_ACCESS = 16, /* in bytes; such an access needs as much alignment */
    GPU_MAX_STATIC_SHARED = 48 << 10, /* the most shared memory that PTX lets a kernel declare */
};

/* The bits of specialization.tuning_flags on this target. */
enum nvptx_tuning_flag {
    TUNING_MORE_REGISTERS = 8,   /* A thread keeps more loads in flight, though fewer threads then fit. */
    TUNING_MERGED_ATOMICS = 16,  /* The lanes of a warp that update one address do so with one atomic. */
    TUNING_WIDE_FETCHES = 32,    /* A load of read-only memory brings 256 bytes into the L2 cache. */
    TUNING_FEWER_REGISTERS = 64, /* A thread has at most GPU_FEW_REGISTERS, even if it then spills. */
};

/* This target's part of struct specialization. */
struct TARGET_PART nvptx_specialization {
    /* The block with which to launch a kernel that does not observe its groups, or zeros to let each launch
     * choose. It does not change the code. */
    uint16_t block_shape[3];
    /* For such a kernel, how many rows of `width` work-items a thread runs, or 0 for one. */
    uint16_t height;
};
_Static_assert(sizeof(struct nvptx_specialization) <= sizeof(struct target_specialization),
               "the target's part of a specialization must fit");

static inline const struct nvptx_specialization *nvptx_specialization(const struct specialization *variant)
{
    return (const struct nvptx_specialization *)&variant->target;
}

/* This target's part of struct code_facts. */
struct TARGET_PART nvptx_facts {
    uint32_t thread_items[3]; /* The work-items of one thread, in each dimension. */
    bool has_loop;            /* The code has a loop, so even a small launch can take long. */
    bool may_coarsen;         /* Nothing is known that keeps a thread from running several work-items. */
    bool can_merge_atomics;   /* TUNING_MERGED_ATOMICS changes the code. */
    bool can_prefetch;        /* TUNING_WIDE_FETCHES does. */
};
_Static_assert(sizeof(struct nvptx_facts) <= sizeof(struct target_facts), "the target's facts must fit");

static inline const struct nvptx_facts *nvptx_facts(const struct code_facts *facts)
{
    return (const struct nvptx_facts *)&facts->target;
}

/* Returns the last dimension in which a group has more than one work-item, or 0. */
static inline unsigned gpu_last_dimension(const uint32_t local_size[3])
{
    return local_size[2] > 1 ? 2 : local_size[1] > 1;
}

/* Whether a group can run with `width` work-items in each thread. A size of zeros cannot. */
static inline bool gpu_can_cut_group(const uint32_t local_size[3], uint32_t width)
{
    return local_size[0] && width > 1 && local_size[gpu_last_dimension(local_size)] % width == 0 &&
           local_size[0] * local_size[1] * local_size[2] / width % GPU_WARP_SIZE == 0;
}

/* Lays the slices of a block that is too deep for the hardware one after another in dimension 1. That keeps
 * the order of its threads. */
static inline void gpu_fold_block(uint32_t block[3])
{
    if (block[2] <= GPU_MAX_BLOCK_DEPTH)
        return;
    block[1] *= block[2];
    block[2] = 1;
}

/* The dynamic shared memory that a launch needs besides that of its local arguments. Static local variables
 * move there when they are more than PTX lets a kernel declare. */
static inline uint64_t gpu_displaced_local_size(const struct code_facts *facts)
{
    return facts->static_local_size > GPU_MAX_STATIC_SHARED ? facts->static_local_size : 0;
}
