/* Carries the opaque values of passes/opaque_values.c into the PTX, where NVIDIA's assembler would
 * otherwise fold the constants that they hide. It folds an approximate instruction exactly, so the
 * operands of those are made opaque too.
 *
 *     an opaque 3.0
 * becomes
 *     bitcast (xor 0x40400000, %dynamic_smem_size >> 31) to float */
#include "compiler/passes/opaque_values.h"
#include "compiler/targets/nvptx/nvptx.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Makes the operands of an approximate instruction opaque. One that is already a constant is so in every
 * variant, and may stay. */
static void hide_operands(struct nvptx *gpu, LLVMValueRef call)
{
    LLVMValueRef callee = ir_callee(call);
    if (!callee || !ir_name_starts(callee, "llvm.nvvm.") ||
        !(strstr(ir_name(callee), ".approx") || strstr(ir_name(callee), ".div.full")))
        return;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (!LLVMIsConstant(LLVMGetOperand(call, i)))
            LLVMSetOperand(call, i, opaque_value_build(gpu->job, gpu->builder, LLVMGetOperand(call, i)));
}

void nvptx_hide_approximated_operands(struct nvptx *gpu)
{
    nvptx_visit(gpu, hide_operands);
}

/* The reciprocal of a power of two between 2^-64 and 2^64 is exact, so a division by one may be folded. */
static void reveal_exact_divisor(struct nvptx *gpu, LLVMValueRef call)
{
    (void)gpu;
    if (!ir_callee(call) || !ir_name_starts(ir_callee(call), "llvm.nvvm.div.") ||
        !is_opaque_value(LLVMGetOperand(call, 1)))
        return;
    LLVMValueRef divisor = LLVMGetOperand(LLVMGetOperand(call, 1), 0);
    LLVMBool inexact = false;
    int exponent = 0;
    if (LLVMIsAConstantFP(divisor) && frexp(LLVMConstRealGetDouble(divisor, &inexact), &exponent) == 0.5 &&
        abs(exponent) < 64)
        LLVMSetOperand(call, 1, divisor);
}

/* Replaces an opaque value by an exclusive or with the sign of the size of shared memory. That is zero,
 * but no compiler can prove it. */
static void lower_opaque_value(struct nvptx *gpu, LLVMValueRef opaque)
{
    if (!is_opaque_value(opaque))
        return;
    LLVMBuilderRef builder = gpu->builder;
    LLVMTypeRef type = LLVMTypeOf(opaque);
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    LLVMTypeRef element = is_vector ? LLVMGetElementType(type) : type;
    LLVMTypeRef bits = LLVMIntTypeInContext(gpu->job->context, LLVMSizeOfTypeInBits(gpu->layout, element));
    LLVMValueRef size =
        ir_call_intrinsic(builder, "llvm.nvvm.read.ptx.sreg.dynamic_smem_size", NULL, 0, NULL, 0);
    LLVMValueRef zero = LLVMBuildIntCast2(
        builder, LLVMBuildAShr(builder, size, LLVMConstInt(gpu->i32, 31, false), ""), bits, true, "");
    if (is_vector) {
        bits = LLVMVectorType(bits, LLVMGetVectorSize(type));
        zero = LLVMBuildInsertElement(builder, LLVMGetPoison(bits), zero, LLVMConstNull(gpu->i32), "");
        zero = LLVMBuildShuffleVector(builder, zero, LLVMGetPoison(bits),
                                      LLVMConstNull(LLVMVectorType(gpu->i32, LLVMGetVectorSize(type))), "");
    }
    LLVMValueRef hidden =
        LLVMBuildXor(builder, LLVMBuildBitCast(builder, LLVMGetOperand(opaque, 0), bits, ""), zero, "");
    ir_replace(opaque, LLVMBuildBitCast(builder, hidden, type, ""));
}

void nvptx_lower_opaque_values(struct nvptx *gpu)
{
    nvptx_visit(gpu, reveal_exact_divisor);
    opaque_values_remove_unneeded(gpu->job);
    nvptx_visit(gpu, lower_opaque_value);
}
