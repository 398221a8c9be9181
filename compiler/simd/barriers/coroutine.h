/* Barriers are implemented by making the kernel a coroutine: a function that runs one vector from one
 * suspend point to the next. A suspend point is a barrier or a yield. The entry function calls the
 * coroutine in loops over the vectors of a group. */
#pragma once

#include "compiler/ir/cfg.h"
#include "compiler/simd/simd.h"

enum step_parameter {
    STEP_BLOCK,
    STEP_WORKSPACE,
    STEP_LOCAL,
    STEP_PRIVATE, /* Points to this vector's private variables. */
    STEP_SAVED,   /* Points to this vector's values that are live across a suspend point. */
    STEP_SHARED,  /* Points to two of `shared_type`: one to restore from, and one to save to. */
    /* The number of the suspend point to resume from. */
    STEP_RESUME,
    STEP_VECTOR, /* The vector's number in the group. */
    /* There are two of these, one for each axis, and three of each id, one for each dimension. */
    STEP_ROOM,
    STEP_LOCAL_ID = STEP_ROOM + 2,
    STEP_GLOBAL_ID = STEP_LOCAL_ID + 3,
    STEP_GROUP_ID = STEP_GLOBAL_ID + 3,
    STEP_PARAMETER_COUNT = STEP_GROUP_ID + 3,
};

/* Suspend points are numbered from 1, with barriers before yields. The coroutine returns the number of the
 * one that it has reached. Number 0 means the start when passed in, and the end when returned. */
struct pause {
    LLVMBasicBlockRef before, after;
};

struct step {
    struct simd *simd;
    LLVMValueRef function;
    ARRAY(struct pause) pauses; /* Item i is suspend point i + 1. */
    unsigned barrier_count;
    struct cfg cfg; /* The graph before the split, with an edge across each suspend point. */

    /* All vectors of a group are sure to reach the same suspend points in the same order. */
    bool lockstep;
    struct map per_vector; /* The set of values that may differ between the vectors of a group. */

    uint64_t private_size, saved_size; /* The bytes for each vector, in multiples of 128. */
    /* A struct of the values that are saved once for the whole group. */
    LLVMTypeRef shared_type;
};

/* Moves the body of simd->kernel into a new coroutine, which takes its place. */
void step_build(struct step *step, struct simd *simd);

/* Runs the group uniformity analysis, which fills in `lockstep` and `per_vector`. */
void step_find_agreement(struct step *step);

/* Turns each suspend point into a return and a place to resume, and saves the values that are live there. */
void step_split(struct step *step);

/* Removes each save of a value that was just restored from the same slot. Such pairs show once the
 * coroutine is inlined for a single suspend point. */
void step_drop_idle_saves(LLVMValueRef function);

/* Adds to `blocks` the region of a suspend point: the blocks that can run between it and the next. Returns
 * the number of their instructions. */
size_t step_region(const struct step *step, unsigned pause, struct map *blocks);

static inline LLVMValueRef step_parameter(const struct step *step, unsigned parameter)
{
    return LLVMGetParam(step->function, parameter);
}
