/* Keeps vectors of halves as floats between operations, on a machine that computes with them as floats
 * anyway. Every result is still rounded to half. The code generator would convert a value back for each block
 * that uses it, and pack and unpack the registers of one that a loop carries.
 *
 *     s = phi half (.., t); t = s + x    =>    s = phi float (.., fpext t); t = fptrunc (s + fpext x)
 *
 * A float only stands for a half as an operand of arithmetic, so values that are copied keep their bits. The
 * pass must follow all of LLVM's IR passes, which would undo it. */
#include "compiler/ir/cfg.h"
#include "compiler/simd/simd.h"

struct promotion {
    struct simd *simd;
    struct map floats; /* Maps a vector of halves to the same numbers as floats. */
    ARRAY(LLVMValueRef) phis;
};

static bool is_halves(LLVMValueRef value)
{
    return type_length(LLVMTypeOf(value)) > 1 && type_is(type_element(LLVMTypeOf(value)), LLVMHalfTypeKind);
}

static LLVMTypeRef float_type(const struct simd *simd, LLVMValueRef halves)
{
    return LLVMVectorType(LLVMFloatTypeInContext(simd->context), type_length(LLVMTypeOf(halves)));
}

/* Returns a value as floats. A constant or a parameter is converted at the builder's position. */
static LLVMValueRef floats_of(const struct promotion *promotion, LLVMValueRef halves)
{
    LLVMValueRef floats = map_get(&promotion->floats, halves);
    return floats ? floats
                  : LLVMBuildFPExt(promotion->simd->builder, halves, float_type(promotion->simd, halves), "");
}

static LLVMValueRef float_operand(const struct promotion *promotion, LLVMValueRef instruction, unsigned index)
{
    return floats_of(promotion, LLVMGetOperand(instruction, index));
}

/* Handles an instruction that gives halves. */
static void promote_result(struct promotion *promotion, LLVMValueRef halves)
{
    LLVMBuilderRef builder = promotion->simd->builder;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(halves);
    LLVMValueRef floats = NULL;
    LLVMPositionBuilderBefore(builder, opcode == LLVMPHI ? halves : LLVMGetNextInstruction(halves));
    if (opcode == LLVMPHI) {
        floats = LLVMBuildPhi(builder, float_type(promotion->simd, halves), "");
        ARRAY_PUSH(promotion->simd->arena, promotion->phis, halves);
    } else if (opcode == LLVMSelect) {
        LLVMValueRef chosen = float_operand(promotion, halves, 1),
                     other = float_operand(promotion, halves, 2);
        floats = LLVMBuildSelect(builder, LLVMGetOperand(halves, 0), chosen, other, "");
    } else if (opcode == LLVMFAdd || opcode == LLVMFSub || opcode == LLVMFMul || opcode == LLVMFDiv) {
        LLVMValueRef left = float_operand(promotion, halves, 0), right = float_operand(promotion, halves, 1);
        LLVMValueRef rounded = LLVMBuildFPTrunc(builder, LLVMBuildBinOp(builder, opcode, left, right, ""),
                                                LLVMTypeOf(halves), "");
        LLVMReplaceAllUsesWith(halves, rounded);
        halves = rounded;
    }
    map_put(&promotion->floats, halves, floats ? floats : floats_of(promotion, halves));
}

/* Handles an instruction that may read halves and gives something else. */
static void promote_operands(struct promotion *promotion, LLVMValueRef instruction)
{
    LLVMBuilderRef builder = promotion->simd->builder;
    if ((!LLVMIsAFCmpInst(instruction) && !LLVMIsAFPExtInst(instruction)) ||
        !is_halves(LLVMGetOperand(instruction, 0)))
        return;
    LLVMPositionBuilderBefore(builder, instruction);
    LLVMValueRef left = float_operand(promotion, instruction, 0);
    LLVMReplaceAllUsesWith(instruction, LLVMIsAFPExtInst(instruction)
                                            ? LLVMBuildFPCast(builder, left, LLVMTypeOf(instruction), "")
                                            : LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(instruction), left,
                                                            float_operand(promotion, instruction, 1), ""));
}

static void complete_phi(const struct promotion *promotion, LLVMValueRef halves)
{
    struct map inputs = {.arena = promotion->simd->arena};
    for (unsigned i = 0; i < LLVMCountIncoming(halves); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(halves, i);
        simd_position_at_end(promotion->simd, from);
        if (!map_get(&inputs, from))
            map_put(&inputs, from, floats_of(promotion, LLVMGetIncomingValue(halves, i)));
        LLVMAddIncoming(map_get(&promotion->floats, halves), (LLVMValueRef[]){map_get(&inputs, from)}, &from,
                        1);
    }
}

static bool has_phi_of_halves(LLVMValueRef function)
{
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_PHI (phi, block)
            if (is_halves(phi))
                return true;
    return false;
}

void simd_promote_halves(struct simd *simd)
{
    FOR_EACH_FUNCTION (function, simd->job->ir) {
        if (target_traits(simd->job->target).has_native_half || !has_phi_of_halves(function))
            continue;
        struct promotion promotion = {simd, .floats.arena = simd->arena};
        struct cfg cfg;
        cfg_build(&cfg, simd->arena, function);
        for (size_t i = 0; i < cfg.blocks.count; i++)
            FOR_EACH_INSTRUCTION (instruction, cfg.blocks.items[i]->ir)
                (is_halves(instruction) ? promote_result : promote_operands)(&promotion, instruction);
        for (size_t i = 0; i < promotion.phis.count; i++)
            complete_phi(&promotion, promotion.phis.items[i]);
        simd_run_passes_on(simd, function, "adce");
    }
}
