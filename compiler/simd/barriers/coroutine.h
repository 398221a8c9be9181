/* The kernel as a step: a function that takes one vector from one pause to the next, where a pause is the
 * start, a barrier, a yield or the end. The entry calls it in loops over a group's vectors. */
#pragma once

#include "compiler/ir/cfg.h"
#include "compiler/simd/simd.h"

enum step_parameter {
    STEP_BLOCK,
    STEP_WORKSPACE,
    STEP_LOCAL,
    STEP_PRIVATE, /* this vector's variables */
    STEP_SAVED,   /* this vector's values that cross a pause */
    STEP_SHARED,  /* an array of two `shared_type`: one to load from, one to save to */
    STEP_RESUME,
    STEP_VECTOR, /* its number in the group */
    STEP_ROOM,   /* two of these, and three of each that follows */
    STEP_LOCAL_ID = STEP_ROOM + 2,
    STEP_GLOBAL_ID = STEP_LOCAL_ID + 3,
    STEP_GROUP_ID = STEP_GLOBAL_ID + 3,
    STEP_PARAMETER_COUNT = STEP_GROUP_ID + 3,
};

/* A step starts from pause 0, and returns 0 at the end. Barriers come next, and yields last. */
struct pause {
    LLVMBasicBlockRef before, after;
};

struct step {
    struct simd *simd;
    LLVMValueRef function;
    ARRAY(struct pause) pauses; /* from number 1 */
    unsigned barrier_count;
    struct cfg cfg; /* with an edge across each pause */

    bool lockstep;         /* all vectors of a group are sure to pause in the same places */
    struct map per_vector; /* the instructions whose value may differ between them */

    uint64_t private_size, saved_size; /* multiples of 128 */
    LLVMTypeRef shared_type;
};

/* Makes the step out of simd->kernel, which is gone afterwards. */
void step_build(struct step *step, struct simd *simd);

/* Fills in `lockstep` and `per_vector`. */
void step_find_agreement(struct step *step);

/* Turns each pause into a return and a way back in, and carries the values across. */
void step_split(struct step *step);

/* Once a step is inlined for one pause: removes the saves of values that were only just loaded from their
 * slot. */
void step_drop_idle_saves(LLVMValueRef function);

/* Puts into `blocks` those that can run between a pause and the next. Returns the number of their
 * instructions. */
size_t step_region(const struct step *step, unsigned pause, struct map *blocks);

static inline LLVMValueRef step_parameter(const struct step *step, unsigned parameter)
{
    return LLVMGetParam(step->function, parameter);
}
