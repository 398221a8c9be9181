/* In a kernel of width 1, the iterations of an innermost loop can be the lanes of a vector instead. plan.c
 * finds such loops, strip_mine.c and recurrences.c rewrite them so that each lane runs one iteration, and
 * vectorise_loops.c hands them to the emitter. */
#pragma once

#include "compiler/ir/cfg.h"
#include "compiler/simd/simd.h"

typedef ARRAY(LLVMBasicBlockRef) block_list;

/* A loop whose iterations depend on each other only through the phis of its header. */
struct loop_plan {
    struct simd *simd;
    unsigned width;
    LLVMBasicBlockRef preheader, latch, exit; /* The latch is the only block that leaves the loop. */
    block_list blocks;    /* The header is first, and only its back edge points backwards. */
    struct map contains;  /* The set of those blocks. */
    LLVMValueRef repeats; /* How often the back edge is taken, as an i64. */

    /* The header's phis. An induction has a closed form for any iteration, and a recurrence has none. */
    value_list inductions, recurrences;
    /* The set of the recurrences and of all that the loop computes from them. These instructions are pure,
     * and no access and no branch depends on them. */
    struct map serial;
    ARRAY(struct struct_array {
        LLVMValueRef variable;
        int64_t stride;
    })
    struct_arrays; /* The private arrays of structs that the loop walks through. */
};

typedef ARRAY(struct loop_plan *) loop_plans;

/* Returns how many iterations share a vector. Two registers hide the latency of a long body, but take longer
 * to compile, so only a hot variant has them. */
static inline unsigned loop_width(const struct simd *simd)
{
    return simd->machine.vector_bits / 32 * (simd->job->specialization->hot ? 2 : 1);
}

/* Appends a plan for each loop of the function that can be vectorised and is likely to gain. It expects loops
 * in simplified and LCSSA form. `allowance` is the number of instructions that plans may still cover. */
void loop_plans_find(loop_plans *plans, struct simd *simd, LLVMValueRef function, size_t *allowance);

static inline bool loop_defines(const struct loop_plan *plan, LLVMValueRef value)
{
    return LLVMIsAInstruction(value) && map_get(&plan->contains, LLVMGetInstructionParent(value));
}

/* These return the value that a phi of the header gets from the preheader, and from the previous iteration.
 */
static inline LLVMValueRef loop_first_value(const struct loop_plan *plan, LLVMValueRef phi)
{
    return LLVMGetIncomingValue(phi, LLVMGetIncomingBlock(phi, 0) == plan->preheader ? 0 : 1);
}

static inline LLVMValueRef loop_next_value(const struct loop_plan *plan, LLVMValueRef phi)
{
    return LLVMGetIncomingValue(phi, LLVMGetIncomingBlock(phi, 0) == plan->preheader ? 1 : 0);
}

/* Rewrites the loop so that it takes plan->width iterations at a time, and updates plan->blocks. */
void loop_strip_mine(struct loop_plan *plan);

/* Moves the serial instructions into a scalarised function, whose call it appends to the builder's block.
 * That block ends an iteration, and `start` is a terminator that runs before one. Leaves the builder in the
 * block that follows the call. The latch must by now lie after the loop. */
void loop_serialise_recurrences(struct loop_plan *plan, LLVMValueRef start);

/* Turns a private array of structs into one array for each field, if all its accesses allow that. */
void split_struct_array(struct simd *simd, struct struct_array array);
