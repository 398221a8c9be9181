/* Gives a kernel two widths. A divergent loop in which each work-item walks through memory of its own is
 * fastest at width 1, but need not hold the rest of the kernel to that width. The pass extracts such loops
 * into functions that run for one lane after another, if the remaining code gains from being vectorised.
 *
 *     a; for (j = first; j < last; j++) b; c    =>    a; call loop(first, last) "weft-scalarised"; c
 *
 * It expects the analyses of a vector layout, and the kernel must be normalised and analysed again after it.
 */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/layout/cost.h"

/* The remaining code must take this many cycles at width 1, and gain this factor, to repay the calls. */
enum { MIN_REMAINING_COST = 40, MIN_REMAINING_GAIN = 2 };

typedef ARRAY(LLVMBasicBlockRef) block_list;

static bool reads_id(LLVMValueRef instruction)
{
    enum primitive primitive = primitive_of(instruction);
    return primitive && primitive <= PRIMITIVE_LANE;
}

/* Returns the blocks of a loop, or none if it calls what only the kernel or a vectorised function can. */
static cfg_blocks extractable_blocks(const struct analysis *kernel, const struct cfg_loop *loop)
{
    cfg_blocks blocks = {0};
    for (unsigned i = loop->header->index; i <= loop->header->last_dominated; i++) {
        struct cfg_block *block = kernel->flow.cfg.blocks.items[i];
        if (!cfg_loop_contains(loop, block))
            continue;
        FOR_EACH_INSTRUCTION (call, block->ir) {
            LLVMValueRef callee = ir_callee(call);
            if (LLVMIsACallInst(call) && !reads_id(call) &&
                !(callee && (LLVMGetIntrinsicID(callee) || ir_name_starts(callee, ELEMENTWISE_PREFIX))))
                return (cfg_blocks){0};
        }
        ARRAY_PUSH(kernel->simd->arena, blocks, block);
    }
    return blocks;
}

static void extract(struct simd *simd, cfg_blocks blocks)
{
    block_list list = {0};
    for (size_t i = 0; i < blocks.count; i++) {
        ARRAY_PUSH(simd->arena, list, blocks.items[i]->ir);
        FOR_EACH_INSTRUCTION (call, blocks.items[i]->ir) {
            if (!reads_id(call))
                continue;
            LLVMInstructionRemoveFromParent(call);
            LLVMPositionBuilderBefore(simd->builder, ir_body_start(simd->kernel));
            LLVMInsertIntoBuilder(simd->builder, call);
        }
    }
    LLVMValueRef function = llvm_ext_extract_function(list.items, list.count);
    if (function) {
        LLVMAddTargetDependentFunctionAttr(function, SCALARISED_ATTRIBUTE, "");
        ARRAY_PUSH(simd->arena, simd->extracted, function);
    }
}

bool simd_extract_scalar_loops(const struct analyses *analyses)
{
    const struct analysis *kernel = analyses->functions.items[0];
    struct simd *simd = kernel->simd;
    float width = (float)simd->layout.width;
    float item_cost = cost_of_item(analyses), vector_cost = cost_of_vector(analyses);
    ARRAY(cfg_blocks) loops = {0};
    const struct cfg_loop *chosen = NULL;
    for (size_t i = 0; i < kernel->flow.cfg.blocks.count; i++) {
        const struct cfg_block *header = kernel->flow.cfg.blocks.items[i];
        if (!header->loop || header->loop->header != header ||
            (chosen && cfg_loop_contains(chosen, header)) ||
            !flow_node_of(&kernel->flow, header)->level->diverges)
            continue;
        cfg_blocks blocks = extractable_blocks(kernel, header->loop);
        struct part_cost cost = cost_of_part(kernel, blocks);
        if (!workload_is_mostly_scattered(&cost.work) ||
            (cost.work.solitary == 0 && cost.vector < width * cost.item))
            continue;
        chosen = header->loop;
        item_cost -= cost.item;
        vector_cost -= cost.vector;
        ARRAY_PUSH(simd->arena, loops, blocks);
    }

    /* At width 1, barriers cost each work-item a suspension, which the estimate does not include. */
    bool pays = primitive_is_used(simd, PRIMITIVE_BARRIER) ||
                (item_cost >= MIN_REMAINING_COST && width * item_cost >= MIN_REMAINING_GAIN * vector_cost);
    for (size_t i = 0; pays && i < loops.count; i++)
        extract(simd, loops.items[i]);
    return pays && loops.count;
}
