/* Finds the nested loops that one vendor's assembler may miscompile. All its drivers share that assembler.
 *
 * It first decides that the outer loop's counter is the same in all lanes, and gives the warp one register
 * for it. If no instruction is left between the two loops' starts, it later makes one loop of them. A lane
 * that leaves the inner loop then advances the counter of the lanes that are still inside:
 *
 *     for (i = 0; i < n; i++) { do x = next(x); while (is_rejected(x)); sum += i * x; }
 *
 * A target prevents that with an instruction that does nothing, but that the assembler keeps. */
#include "compiler/ir/cfg.h"
#include "compiler/targets/gpu/gpu.h"

/* The optimiser leaves two such loops as one, in which the outer loop's phis take their own value. */
static bool has_joined_loops(LLVMModuleRef ir)
{
    FOR_EACH_FUNCTION (function, ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_PHI (phi, block)
                for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
                    if (LLVMGetIncomingValue(phi, i) == phi)
                        return true;
    return false;
}

bool gpu_separate_nested_loops(struct job *job)
{
    return !has_joined_loops(job->ir) ||
           ir_run_passes(job->ir, job->machine, "function(loop-simplify)", job->log);
}

/* Whether a value may already be in the register of the phi that takes it. */
static bool may_be_in_place(LLVMValueRef value)
{
    while (LLVMIsACastInst(value) || LLVMIsAFreezeInst(value) || LLVMIsAExtractElementInst(value) ||
           LLVMIsAExtractValueInst(value))
        value = LLVMGetOperand(value, 0);
    return LLVMIsAPHINode(value) || LLVMIsAArgument(value) || LLVMIsUndef(value);
}

static bool is_entered_without_code(const struct cfg *cfg, const struct cfg_block *header)
{
    FOR_EACH_PHI (phi, header->ir)
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
            const struct cfg_block *source = cfg_find(cfg, LLVMGetIncomingBlock(phi, i));
            if (source && !cfg_dominates(header, source) && !may_be_in_place(LLVMGetIncomingValue(phi, i)))
                return false;
        }
    return true;
}

/* A function that is called may be inlined into a loop, so its first block counts as the start of one. */
static void find_in_function(struct arena *arena, LLVMValueRef function, value_list *starts)
{
    struct cfg cfg;
    cfg_build(&cfg, arena, function);
    bool *is_found = ARENA_NEW(arena, bool, cfg.blocks.count);
    for (size_t i = 0; i < cfg.blocks.count; i++) {
        const struct cfg_block *block = cfg.blocks.items[i];
        const struct cfg_loop *loop = block->loop;
        if (!loop || loop->header != block || !(loop->parent || LLVMGetFirstUse(function)))
            continue;
        const struct cfg_block *outer = loop->parent ? loop->parent->header : cfg.blocks.items[0];
        if (is_found[outer->index] || !is_entered_without_code(&cfg, block))
            continue;
        is_found[outer->index] = true;
        ARRAY_PUSH(arena, *starts,
                   loop->parent ? ir_skip_phis(LLVMGetFirstInstruction(outer->ir)) : ir_body_start(function));
    }
}

value_list gpu_find_shared_loop_starts(struct job *job)
{
    value_list starts = {0};
    FOR_EACH_FUNCTION (function, job->ir)
        if (!LLVMIsDeclaration(function))
            find_in_function(&job->arena, function, &starts);
    return starts;
}
