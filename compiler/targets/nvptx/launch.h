/* The compiler's public face for the GPU back end: how generated PTX is to be launched.
 *
 * A kernel that observes its groups runs one block for each group of a piece.
 *
 * Any other kernel is cut into groups of one work-item, so that a piece is a box of work-items. Blocks of any
 * shape cover that box, and threads beyond it do nothing. Each thread runs facts.width work-items, which are
 * neighbours in dimension 0. With small_ids, a piece spans the whole of dimension 0.
 *
 * A variant whose specialization has a width assumes that its global and constant pointer arguments are
 * multiples of GPU_POINTER_ALIGNMENT. */
#pragma once

#include "compiler/compiler.h"

enum {
    GPU_WARP_SIZE = 32,
    GPU_MAX_BLOCK_THREADS = 1024,
    GPU_POINTER_ALIGNMENT = 16,
    GPU_MAX_STATIC_SHARED = 48 << 10, /* what PTX lets a kernel declare */
};

/* The dynamic shared memory that a launch needs besides that of its local arguments. */
static inline uint64_t gpu_displaced_local_size(const struct code_facts *facts)
{
    return facts->static_local_size > GPU_MAX_STATIC_SHARED ? facts->static_local_size : 0;
}
