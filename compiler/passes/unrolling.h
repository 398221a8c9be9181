/* Marks the loops that a target wants unrolled beyond LLVM's own thresholds. */
#pragma once

#include "compiler/pipeline/job.h"

/* The sizes count instructions after unrolling. */
struct unrolling_limits {
    uint64_t full, full_for_array; /* of a fully unrolled loop; the second if it indexes a private array */
    uint64_t growth;               /* by which the whole kernel may grow */
    uint64_t partial, most_copies; /* of a partly unrolled loop; zeros turn partial unrolling off */
};

void plan_unrolling(struct job *job, const struct unrolling_limits *limits);

/* Tells whether the code has few enough loops for LLVM's loop passes, which visit all the code that depends
 * on a loop each time they change it. Loops with a constant bound are not counted: they gain too much from
 * unrolling. */
bool loop_passes_are_affordable(const struct job *job);
