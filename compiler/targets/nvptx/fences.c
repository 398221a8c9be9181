/* Carries the fences of passes/opaque_values.c into the PTX, where NVIDIA's compiler would fold the constants
 * that they hide. It folds an approximate instruction exactly, so the operands of those are fenced too.
 *
 *     call float @fence(float 3.0)
 * becomes
 *     bitcast (xor 0x40400000, %dynamic_smem_size >> 31) to float */
#include "compiler/passes/opaque_values.h"
#include "compiler/targets/nvptx/nvptx.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An operand that is a constant already is one in every variant. */
static void fence_operands(struct nvptx *gpu, LLVMValueRef call)
{
    LLVMValueRef callee = ir_callee(call);
    if (!callee || !ir_name_starts(callee, "llvm.nvvm.") ||
        !(strstr(ir_name(callee), ".approx") || strstr(ir_name(callee), ".div.full")))
        return;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (!LLVMIsConstant(LLVMGetOperand(call, i)))
            LLVMSetOperand(call, i, opaque_value_build(gpu->job, gpu->builder, LLVMGetOperand(call, i)));
}

void nvptx_fence_approximations(struct nvptx *gpu)
{
    nvptx_visit(gpu, fence_operands);
}

/* The reciprocal of a modest power of two is exact, so a division by one may be folded. */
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

/* No compiler can know that the size of shared memory is below 2^31. */
static void lower_fence(struct nvptx *gpu, LLVMValueRef fence)
{
    if (!is_opaque_value(fence))
        return;
    LLVMBuilderRef builder = gpu->builder;
    LLVMTypeRef type = LLVMTypeOf(fence);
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
        LLVMBuildXor(builder, LLVMBuildBitCast(builder, LLVMGetOperand(fence, 0), bits, ""), zero, "");
    ir_replace(fence, LLVMBuildBitCast(builder, hidden, type, ""));
}

void nvptx_lower_fences(struct nvptx *gpu)
{
    nvptx_visit(gpu, reveal_exact_divisor);
    opaque_values_remove_unneeded(gpu->job);
    nvptx_visit(gpu, lower_fence);
}
