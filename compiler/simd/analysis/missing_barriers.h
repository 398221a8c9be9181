/* Recognises kernels that lack a barrier, and work on other drivers because neighbouring work-items run in
 * step. */
#pragma once

#include "compiler/simd/analysis/shape.h"

/* Tells whether some work-items, such as the first of a group, may read one address of local memory after
 * each work-item has stored to its own, with no barrier between. The answer is a guess in both directions.
 *
 *     if (id < n) sizes[id] = ...; if (id == 0) for (i = 0; i < n; i++) ... = sizes[i] */
bool kernel_may_lack_barrier(const struct analysis *kernel);
