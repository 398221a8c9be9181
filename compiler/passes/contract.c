/* Decides which multiplications and additions are fused, so that no later pass decides it differently for
 * each variant.
 *
 * Expects SSA form, before specialisation. If the target has fma, the pass fuses llvm.fmuladd, and a
 * multiplication whose only use is an addition or a subtraction in its block, provided that both allow
 * contraction. Otherwise it fuses nothing. Afterwards no fast-math flag or attribute is left, even under
 * relaxed maths, because what LLVM does with them depends on the constants and the width of a variant.
 *
 *     %product = fmul contract float %a, %b
 *     %sum = fadd contract float %product, %c      =>      %sum = call float @llvm.fma.f32(%a, %b, %c) */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_ext.h"

#include <string.h>

static bool may_contract(LLVMValueRef value, LLVMOpcode opcode)
{
    return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == opcode &&
           (LLVMGetFastMathFlags(value) & LLVMFastMathAllowContract);
}

/* Without native halves, a fused operation on them would have to be computed in double. */
static bool can_fuse(const struct job *job, LLVMTypeRef type)
{
    LLVMTypeRef element = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
    return job->target->has_fma &&
           (target_traits(job->target).has_native_half || LLVMGetTypeKind(element) != LLVMHalfTypeKind);
}

static LLVMValueRef build_fma(LLVMBuilderRef builder, LLVMValueRef operands[3])
{
    LLVMTypeRef type = LLVMTypeOf(operands[0]);
    return ir_call_intrinsic(builder, "llvm.fma", &type, 1, operands, 3);
}

static void lower_fmuladd(const struct job *job, LLVMBuilderRef builder, LLVMValueRef call)
{
    LLVMValueRef operands[] = {LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), LLVMGetOperand(call, 2)};
    LLVMPositionBuilderBefore(builder, call);
    if (can_fuse(job, LLVMTypeOf(call))) {
        ir_replace(call, build_fma(builder, operands));
        return;
    }
    LLVMValueRef product = LLVMBuildFMul(builder, operands[0], operands[1], "");
    ir_replace(call, LLVMBuildFAdd(builder, product, operands[2], ""));
}

static bool is_own_product(LLVMValueRef value, LLVMValueRef sum)
{
    return may_contract(value, LLVMFMul) && !LLVMGetNextUse(LLVMGetFirstUse(value)) &&
           LLVMGetInstructionParent(value) == LLVMGetInstructionParent(sum);
}

static void fuse_sum(LLVMBuilderRef builder, LLVMValueRef sum)
{
    unsigned side = is_own_product(LLVMGetOperand(sum, 0), sum) ? 0 : 1;
    LLVMValueRef product = LLVMGetOperand(sum, side);
    if (!is_own_product(product, sum))
        return;

    LLVMValueRef operands[] = {LLVMGetOperand(product, 0), LLVMGetOperand(product, 1),
                               LLVMGetOperand(sum, 1 - side)};
    LLVMPositionBuilderBefore(builder, sum);
    if (LLVMGetInstructionOpcode(sum) == LLVMFSub) {
        unsigned negated = side == 0 ? 2 : 0;
        operands[negated] = LLVMBuildFNeg(builder, operands[negated], "");
    }
    ir_replace(sum, build_fma(builder, operands));
    LLVMInstructionEraseFromParent(product);
}

static void contract_block(const struct job *job, LLVMBuilderRef builder, LLVMBasicBlockRef block)
{
    FOR_EACH_INSTRUCTION (instruction, block)
        if ((may_contract(instruction, LLVMFAdd) || may_contract(instruction, LLVMFSub)) &&
            can_fuse(job, LLVMTypeOf(instruction)))
            fuse_sum(builder, instruction);

    FOR_EACH_INSTRUCTION (instruction, block) {
        LLVMValueRef callee = ir_callee(instruction);
        for (unsigned i = 0; callee && i <= LLVMGetNumArgOperands(instruction); i++)
            LLVMRemoveCallSiteEnumAttribute(instruction, i, ir_attribute_kind("nofpclass"));
        if (callee && ir_name_starts(callee, "llvm.fmuladd."))
            lower_fmuladd(job, builder, instruction);
        else if (LLVMCanValueUseFastMathFlags(instruction))
            llvm_ext_set_fast_math_flags(instruction, LLVMFastMathNone);
    }
}

static void remove_attributes(LLVMValueRef function)
{
    static const char *const names[] = {"no-infs-fp-math", "no-nans-fp-math", "no-signed-zeros-fp-math"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, names[i],
                                         (unsigned)strlen(names[i]));
    for (unsigned i = 0; i <= LLVMCountParams(function); i++)
        ir_remove_attribute(function, i, "nofpclass");
}

void pass_contract(struct job *job)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    FOR_EACH_FUNCTION (function, job->ir) {
        remove_attributes(function);
        FOR_EACH_BLOCK (block, function)
            contract_block(job, builder, block);
    }
    LLVMDisposeBuilder(builder);
}
