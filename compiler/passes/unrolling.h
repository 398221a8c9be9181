/* Which loops a target wants unrolled beyond LLVM's own thresholds. */
#pragma once

#include "compiler/pipeline/job.h"

/* Sizes are in instructions, after unrolling. */
struct unrolling_limits {
    uint64_t full, full_for_array;
    uint64_t growth;               /* of the whole kernel */
    uint64_t partial, most_copies; /* zeros for no partial unrolling */
};

void plan_unrolling(struct job *job, const struct unrolling_limits *limits);
