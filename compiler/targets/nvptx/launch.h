/* The compiler's interface to the CUDA back end: the target, and how its PTX is to be launched.
 *
 * The entry's one parameter is the argument block. A kernel that observes its groups runs one CUDA block for
 * each group of a sub-range.
 *
 * Any other kernel is cut into groups of one work-item, so that a sub-range is a region of work-items. Blocks
 * of any shape cover that region, and threads beyond it do nothing. Each thread runs facts.width work-items,
 * which are neighbours in dimension 0. With small_ids, a sub-range spans the whole of dimension 0. */
#pragma once

#include "compiler/compiler.h"

extern const struct target_class nvptx_target;

enum {
    GPU_WARP_SIZE = 32,
    GPU_MAX_BLOCK_THREADS = 1024,
    GPU_WIDEST_ACCESS = 16,           /* in bytes; such an access needs as much alignment */
    GPU_MAX_STATIC_SHARED = 48 << 10, /* the most shared memory that PTX lets a kernel declare */
};

/* The bits of specialization.tuning_flags on this target. */
enum nvptx_tuning_flag {
    TUNING_MORE_REGISTERS = 8, /* A thread keeps more loads in flight, though fewer threads then fit. */
};

/* This target's part of struct specialization. */
struct TARGET_PART nvptx_specialization {
    /* The block with which to launch a kernel that does not observe its groups, or zeros to let each launch
     * choose. It does not change the code. */
    uint16_t block_shape[3];
};
_Static_assert(sizeof(struct nvptx_specialization) <= sizeof(struct target_specialization),
               "the target's part of a specialization must fit");

static inline const struct nvptx_specialization *nvptx_specialization(const struct specialization *variant)
{
    return (const struct nvptx_specialization *)&variant->target;
}

/* This target's part of struct code_facts. */
struct TARGET_PART nvptx_facts {
    bool has_loop; /* The code has a loop, so even a small launch can take long. */
};
_Static_assert(sizeof(struct nvptx_facts) <= sizeof(struct target_facts), "the target's facts must fit");

static inline const struct nvptx_facts *nvptx_facts(const struct code_facts *facts)
{
    return (const struct nvptx_facts *)&facts->target;
}

/* The dynamic shared memory that a launch needs besides that of its local arguments. Static local variables
 * move there when they are more than PTX lets a kernel declare. */
static inline uint64_t gpu_displaced_local_size(const struct code_facts *facts)
{
    return facts->static_local_size > GPU_MAX_STATIC_SHARED ? facts->static_local_size : 0;
}
