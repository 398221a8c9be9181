/* What the search for spin loops knows about a loop: whether its exit depends on other work-items
 * (dependence.c), and whether it is sure to end without their help (termination.c). */
#pragma once

#include "compiler/ir/cfg.h"
#include "compiler/simd/simd.h"

/* What a call does, the calls that it makes included. */
struct function_summary {
    bool observes; /* its result, or a store that it makes, may depend on what another work-item writes */
    bool updates;  /* it makes an atomic or volatile write to shared memory */
    bool fences;
    bool yields;
    uint64_t size; /* in instructions, once the functions that yield are inlined */
};

/* A loop, or a whole function if `loop` is NULL. */
struct region {
    struct simd *simd;
    const struct cfg *cfg;
    const struct cfg_loop *loop;
    const struct map *summaries;      /* of all functions that it calls */
    ARRAY(LLVMValueRef) instructions; /* each after those that dominate it */
};

/* Fills in `instructions`. */
void region_collect(struct region *region);

/* The block of an instruction of the region, or NULL for any other value. */
const struct cfg_block *region_block_of(const struct region *region, LLVMValueRef value);

/* Whether a value is sure to be the same in all iterations. */
bool region_is_invariant(const struct region *region, LLVMValueRef value);

/* Whether every iteration that is followed by another runs the instruction. */
bool region_always_runs(const struct region *region, LLVMValueRef instruction);

/* Whether an instruction is an atomic or volatile read of shared memory, or a call that observes one. */
bool region_is_observation(const struct region *region, LLVMValueRef instruction);

/* Whether an instruction is an atomic or volatile write to shared memory, or a call that makes one. */
bool region_is_update(const struct region *region, LLVMValueRef instruction);

/* Whether an instruction is a fence that belongs to no barrier, or a call that makes one. */
bool region_is_fence(const struct region *region, LLVMValueRef instruction);

enum observations {
    OBSERVE_ALL,
    OBSERVE_POLLS, /* only those that read one address again and again, and do not count it up or down */
};

struct dependence {
    bool exit;   /* whether the loop is left; for a function, any branch */
    bool effect; /* a returned value or a plain store */
};

/* Finds what may depend on the region's observations, through values, branches, memory and calls. */
struct dependence dependence_find(const struct region *region, enum observations observations);

/* These prove that a loop ends even if no other work-item runs. */
bool loop_retries_swap(const struct region *region);
bool loop_draws_tickets(const struct region *region);
bool loop_is_counted(const struct region *region);
