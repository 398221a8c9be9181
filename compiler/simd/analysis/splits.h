/* Finds where a kernel takes its id in dimension 0 apart, as in row = id / n and column = id % n. A run is
 * a sequence of work-items with consecutive ids, in which no such quotient changes. */
#pragma once

#include "compiler/simd/analysis/shape.h"

/* How a value behaves along a run. Only integers that can be computed from the ids and the argument block
 * alone, before the kernel starts, have a known trend. */
enum trend {
    TREND_UNKNOWN,
    TREND_FIXED,    /* It is the same throughout the run. */
    TREND_COUNTING, /* It grows by 1 from each work-item to the next, modulo the size of its type. */
};

/* A split divides a counting value by a fixed one. It is a division, a remainder, a right shift or a mask. */
struct split {
    LLVMValueRef instruction;
    uint64_t divisor; /* This is 0 if it is not a constant. */
};

struct splits {
    ARRAY(struct split) list;
    struct map trends;
};

struct splits splits_find(const struct analysis *kernel);
enum trend trend_of(const struct splits *splits, LLVMValueRef value);

/* Rewrites the kernel so that each row of simd->layout's tile lies in one run (passes/runs.c). */
void simd_follow_runs(struct simd *simd, const struct splits *splits);
