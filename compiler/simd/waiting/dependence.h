/* The analyses by which spin loops are found: whether a loop's exit depends on other work-items
 * (dependence.c), and whether it is sure to end without their help (termination.c). */
#pragma once

#include "compiler/ir/cfg.h"
#include "compiler/simd/simd.h"

/* What a call of a function may do, including the calls that the function makes. */
struct function_summary {
    bool observes; /* Its result, or a store that it makes, may depend on what another work-item writes. */
    bool updates;  /* It makes an atomic or volatile write to shared memory. */
    bool fences;
    bool yields;
    uint64_t size; /* Its number of instructions, once the callees that yield are inlined. */
};

/* The code under analysis: a loop, or a whole function if `loop` is NULL. */
struct region {
    struct simd *simd;
    const struct cfg *cfg;
    const struct cfg_loop *loop;
    const struct map *summaries;      /* Maps each function that it calls to its summary. */
    ARRAY(LLVMValueRef) instructions; /* Each instruction comes after those that dominate it. */
};

/* Fills in the region's `instructions` from its other fields. */
void region_collect(struct region *region);

/* Returns the block of an instruction in the region, or NULL for any other value. */
const struct cfg_block *region_block_of(const struct region *region, LLVMValueRef value);

/* Tells whether a value is sure to be the same in all iterations. */
bool region_is_invariant(const struct region *region, LLVMValueRef value);

/* Tells whether the instruction runs in every iteration that is followed by another. */
bool region_always_runs(const struct region *region, LLVMValueRef instruction);

/* Tells whether an instruction is an observation: an atomic or volatile read of shared memory, or a call
 * that depends on one. */
bool region_is_observation(const struct region *region, LLVMValueRef instruction);

/* Tells whether an instruction is an atomic or volatile write to shared memory, or a call that makes one. */
bool region_is_update(const struct region *region, LLVMValueRef instruction);

/* Tells whether an instruction is a fence that is not part of a barrier, or a call that makes one. */
bool region_is_fence(const struct region *region, LLVMValueRef instruction);

enum observations {
    OBSERVE_ALL,
    OBSERVE_POLLS, /* A poll reads the same address in each iteration, and does not add to it or subtract. */
    OBSERVE_UPDATES, /* Those that also write, as an attempt to take a lock does. */
};

/* What may depend on the observations. */
struct dependence {
    bool exit;   /* The loop's exit does or, for a whole function, some branch. */
    bool effect; /* The return value does, or a store that the caller could see. */
};

/* Finds what may depend on the region's observations, through values, branches, memory and calls. */
struct dependence dependence_find(const struct region *region, enum observations observations);

/* Each of these tries to prove that a loop ends even if no other work-item runs: because it retries a
 * compare-and-swap, counts an atomic variable towards a bound, or counts its own variable towards one. */
bool loop_retries_swap(const struct region *region);
bool loop_draws_tickets(const struct region *region);
bool loop_is_counted(const struct region *region);
