/* Asserts the normal form that the emitter relies on, beyond the control flow that flow_build has checked.
 * Code that breaks it would not crash the emitter, but give wrong results. */
#include "compiler/simd/emit/emit.h"

/* Tells whether each use of an instruction lies in the loop that defines it, or is a phi on an edge from
 * that loop. Only such phis keep the value that a lane had when it left a divergent loop. */
static bool is_in_lcssa_form(const struct cfg *cfg, const struct cfg_block *block, LLVMValueRef instruction)
{
    if (!block->loop)
        return true;
    FOR_EACH_USE (use, instruction) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMBasicBlockRef used_in = LLVMGetInstructionParent(user);
        for (unsigned i = 0; LLVMIsAPHINode(user) && i < LLVMCountIncoming(user); i++)
            if (LLVMGetOperandUse(user, i) == use)
                used_in = LLVMGetIncomingBlock(user, i);
        const struct cfg_block *reachable = cfg_find(cfg, used_in);
        if (reachable && !cfg_loop_contains(block->loop, reachable))
            return false;
    }
    return true;
}

static void assert_function(const struct analysis *analysis)
{
    const struct cfg *cfg = &analysis->flow.cfg;
    bool is_kernel = analysis->function == analysis->simd->kernel;
    unsigned return_count = 0;
    for (size_t i = 0; i < cfg->blocks.count; i++) {
        FOR_EACH_INSTRUCTION (instruction, cfg->blocks.items[i]->ir) {
            WEFT_ASSERT(is_in_lcssa_form(cfg, cfg->blocks.items[i], instruction));
            WEFT_ASSERT(type_is(LLVMTypeOf(instruction), LLVMVoidTypeKind) ||
                        shape_of(analysis, instruction).kind != SHAPE_UNKNOWN);

            /* A variable is copied to the top of the vector function, so its size must be a constant. */
            WEFT_ASSERT(!LLVMIsAAllocaInst(instruction) ||
                        LLVMIsAConstantInt(LLVMGetOperand(instruction, 0)));

            /* Only the kernel becomes a coroutine, so no other function can suspend. */
            enum primitive primitive = primitive_of(instruction);
            WEFT_ASSERT(is_kernel || (primitive != PRIMITIVE_BARRIER && primitive != PRIMITIVE_YIELD));
            if (LLVMIsAReturnInst(instruction) && LLVMGetNumOperands(instruction))
                return_count++;
        }
    }

    /* A return stores the result for all lanes, so a second one would overwrite that of the first. */
    WEFT_ASSERT(return_count <= 1);
}

void assert_normal_form(const struct simd *simd, const struct analyses *analyses)
{
    if (!assertions_are_on)
        return;
    const struct simd_layout *layout = &simd->layout;
    WEFT_ASSERT(layout->width > 1 && layout->width <= SIMD_MAX_WIDTH);
    WEFT_ASSERT(layout->width == power_of_two_ceiling(layout->width));
    WEFT_ASSERT(layout->width == layout->columns * layout->rows && layout->rows <= SIMD_MAX_ROWS);
    WEFT_ASSERT(simd->private_is_wide);
    for (size_t i = 0; i < analyses->functions.count; i++)
        assert_function(analyses->functions.items[i]);
}
