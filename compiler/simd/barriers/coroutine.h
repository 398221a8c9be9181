/* Barriers are implemented by making the kernel a coroutine: a function that runs one vector from one
 * suspend point to the next. A suspend point is a barrier or a yield. The entry function calls the
 * coroutine in loops over the vectors of a group. */
#pragma once

#include "compiler/ir/cfg.h"
#include "compiler/simd/simd.h"

enum coroutine_parameter {
    COROUTINE_BLOCK,
    COROUTINE_WORKSPACE,
    COROUTINE_LOCAL,
    COROUTINE_PRIVATE, /* Points to this vector's private variables. */
    COROUTINE_SAVED,   /* Points to this vector's values that are live across a suspend point. */
    COROUTINE_SHARED,  /* Points to two of `shared_type`: one to restore from, and one to save to. */
    /* The number of the suspend point to resume from. */
    COROUTINE_RESUME,
    COROUTINE_VECTOR, /* The vector's number in the group. */
    /* There are two of these, one for each axis, and three of each id, one for each dimension. */
    COROUTINE_REMAINING_LANES,
    COROUTINE_LOCAL_ID = COROUTINE_REMAINING_LANES + 2,
    COROUTINE_GLOBAL_ID = COROUTINE_LOCAL_ID + 3,
    COROUTINE_GROUP_ID = COROUTINE_GLOBAL_ID + 3,
    COROUTINE_PARAMETER_COUNT = COROUTINE_GROUP_ID + 3,
};

/* Suspend points are numbered from 1, with barriers before yields. The coroutine returns the number of the
 * one that it has reached. Number 0 means the start when passed in, and the end when returned. */
struct suspend_point {
    LLVMBasicBlockRef before, after;
};

struct coroutine {
    struct simd *simd;
    LLVMValueRef function;
    ARRAY(struct suspend_point) suspend_points; /* Item i is suspend point i + 1. */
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
void coroutine_build(struct coroutine *coroutine, struct simd *simd);

/* Runs the group uniformity analysis, which fills in `lockstep` and `per_vector`. */
void coroutine_find_group_uniformity(struct coroutine *coroutine);

/* Turns each suspend point into a return and a place to resume, and saves the values that are live there. */
void coroutine_split(struct coroutine *coroutine);

/* Removes each save of a value that was just restored from the same slot. Such pairs show once the
 * coroutine is inlined for a single suspend point. */
void coroutine_drop_redundant_saves(LLVMValueRef function);

/* Adds to `blocks` the region of a suspend point: the blocks that can run between it and the next. Returns
 * the number of their instructions. */
size_t coroutine_region(const struct coroutine *coroutine, unsigned point, struct map *blocks);

static inline LLVMValueRef coroutine_parameter(const struct coroutine *coroutine, unsigned parameter)
{
    return LLVMGetParam(coroutine->function, parameter);
}
