/* The vectoriser's handling of spin loops, for a GPU whose threads may run in lockstep. */
#pragma once

#include "compiler/pipeline/job.h"

/* Rewrites the loops in which a work-item may wait for another, so that the other lanes of its sub-group run
 * meanwhile. The new code calls __weft_lane, which may give any number below 64 that differs between the
 * lanes. No later pass may thread jumps. On failure the log says why. */
bool simd_schedule_spin_loops(struct job *job, LLVMValueRef kernel);
