/* Proves an upper bound on the instructions that one work-item runs, whatever its arguments and data. The
 * bound exists for a kernel without loops, in which each instruction runs at most once. It lets the CPU
 * device run a tiny launch inside the enqueue call without any risk of blocking there. */
#include "compiler/ir/cfg.h"
#include "compiler/simd/simd.h"

static bool has_cycle(const struct cfg *cfg)
{
    for (size_t i = 0; i < cfg->blocks.count; i++) {
        const struct cfg_block *block = cfg->blocks.items[i];
        for (size_t j = 0; j < block->edges[CFG_FORWARD].count; j++)
            if (block->edges[CFG_FORWARD].items[j]->rank[CFG_FORWARD] <= block->rank[CFG_FORWARD])
                return true;
    }
    return false;
}

/* Block copies and fills, and functions that were not inlined, may hide loops. */
static bool may_take_long(LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    if (!callee)
        return false;
    return LLVMIsAMemIntrinsic(instruction) ||
           (!LLVMGetIntrinsicID(callee) && primitive_of(instruction) == PRIMITIVE_NONE);
}

uint32_t simd_instruction_bound(struct simd *simd)
{
    struct cfg cfg;
    cfg_build(&cfg, simd->arena, simd->kernel);
    if (has_cycle(&cfg))
        return 0;

    uint32_t count = 0;
    FOR_EACH_BLOCK (block, simd->kernel)
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (may_take_long(instruction))
                return 0;
            count++;
        }
    return count;
}
