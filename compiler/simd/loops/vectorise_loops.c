/* Vectorises the innermost loops of a kernel that runs at width 1, with iterations as lanes. Each loop is
 * strip-mined and extracted into a function, which the emitter takes for a kernel whose group is one vector
 * and whose parameters are uniform. The result is inlined again. The first half expects scalar code, and
 * divisions must be guarded between the two halves.
 *
 *     for (j = 0; j < 32; j++) sum += f(a[j])
 * becomes
 *     for (j = 0; j < 32; j += 16) { x = f(a[j ... j + 15]); for (lane = 0; lane < 16; lane++) sum +=
 * x[lane]; } */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/analysis/shape.h"
#include "compiler/simd/loops/loop_plan.h"

#include <llvm-c/DebugInfo.h>

enum { MOST_INSTRUCTIONS = 3000, MOST_BLOCKS = 1000 };

/* Returns the state with which the vectoriser's stages treat a loop's function as their kernel. */
static struct simd for_loop(const struct simd *simd, LLVMValueRef function)
{
    unsigned width = loop_width(simd);
    struct simd loop = *simd;
    loop.kernel = function;
    loop.layout = (struct simd_layout){width, width, 1, .dimensions = {0, 1, 2}};
    loop.local_size[0] = width;
    loop.local_size[1] = loop.local_size[2] = 1;
    loop.merging = (struct simd_merging){0};
    loop.private_is_wide = loop.lanes_are_iterations = true;
    return loop;
}

static void split_struct_arrays(struct simd *simd, loop_plans plans)
{
    struct map seen = {.arena = simd->arena};
    for (size_t i = 0; i < plans.count; i++) {
        for (size_t j = 0; j < plans.items[i]->struct_arrays.count; j++) {
            struct struct_array array = plans.items[i]->struct_arrays.items[j];
            if (!map_get(&seen, array.variable))
                split_struct_array(simd, array);
            map_put(&seen, array.variable, array.variable);
        }
    }
}

static bool extract(struct simd *simd, const struct loop_plan *plan)
{
    LLVMValueRef function = llvm_ext_extract_function(plan->blocks.items, plan->blocks.count);
    if (!function)
        return false;

    /* A kernel's first parameter is the argument block, for which a loop has no use. */
    function = llvm_ext_prepend_parameters(function, &simd->pointer, 1);
    simd_run_passes_on(simd, function, "early-cse,adce");
    struct simd loop = for_loop(simd, function);
    struct analyses analyses;
    if (!analyses_build(&analyses, &loop))
        return false;
    simd_merge_accesses(&loop, &analyses);
    simd_run_passes_on(simd, function, "scalarizer,early-cse,adce,lcssa");
    ARRAY_PUSH(simd->arena, simd->vector_loops, function);
    return true;
}

bool simd_extract_vector_loops(struct simd *simd)
{
    if (simd_most_blocks(simd->job) > MOST_BLOCKS)
        return true;
    loop_plans plans = {0};
    size_t allowance = job_budget(simd->job, MOST_INSTRUCTIONS);
    FOR_EACH_FUNCTION (function, simd->job->ir) {
        if (LLVMIsDeclaration(function) || LLVMCountBasicBlocks(function) == 1)
            continue;
        simd_run_passes_on(simd, function, "loop-simplify,lcssa");
        loop_plans_find(&plans, simd, function, &allowance);
    }
    if (plans.count)
        simd->facts->tuning_flags |= TUNING_SCALAR_LOOPS;
    if (!plans.count || simd->job->specialization->tuning_flags & TUNING_SCALAR_LOOPS)
        return true;

    LLVMStripModuleDebugInfo(simd->job->ir);
    LLVMSetCurrentDebugLocation2(simd->builder, NULL);
    split_struct_arrays(simd, plans);
    for (size_t i = 0; i < plans.count; i++)
        loop_strip_mine(plans.items[i]);
    bool is_done = simd_run_passes(simd, "function(mem2reg)");
    for (size_t i = 0; is_done && i < plans.count; i++)
        is_done = extract(simd, plans.items[i]);
    return is_done;
}

/* Replaces a loop's function by its vector function, which has the same parameters. */
static bool emit_loop(struct simd *simd, LLVMValueRef function)
{
    LLVMValueRef call = LLVMGetUser(LLVMGetFirstUse(function));
    LLVMReplaceAllUsesWith(function, LLVMGetPoison(simd->pointer));
    struct simd loop = for_loop(simd, function);
    if (!simd_emit(&loop))
        return false;
    LLVMSetOperand(call, LLVMGetNumArgOperands(call), loop.kernel);
    LLVMSetLinkage(loop.kernel, LLVMInternalLinkage);
    FOR_EACH_BLOCK (block, loop.kernel)
        FOR_EACH_INSTRUCTION (lane, block)
            if (primitive_of(lane) == PRIMITIVE_LANE)
                ir_replace(lane, simd_i32(simd, 0));
    simd_run_passes_on(simd, loop.kernel, "mem2reg,early-cse,instsimplify,adce,simplifycfg");
    ARRAY_PUSH(simd->arena, simd->extracted, loop.kernel);
    return true;
}

bool simd_emit_vector_loops(struct simd *simd)
{
    /* Remarks describe how work-items differ, so none are made for iterations. */
    struct explanation *explanation = simd->job->explanation;
    simd->job->explanation = NULL;
    bool is_done = true;
    for (size_t i = 0; is_done && i < simd->vector_loops.count; i++)
        is_done = emit_loop(simd, simd->vector_loops.items[i]);
    simd->job->explanation = explanation;
    return is_done;
}
