/* Uses the hardware's fast division and square root where !fpmath metadata allows their error. LLVM's back
 * end ignores that metadata.
 *
 * Expects that no constant of the variant is bound yet, so that all variants of a kernel round alike.
 *
 *     fdiv float %a, %b, !fpmath
 * becomes
 *     call float @llvm.nvvm.div.full(float %a, float %b) */
#include "compiler/targets/nvptx/nvptx.h"

#include <math.h>

/* Calls the plain form of an intrinsic, or under -cl-denorms-are-zero the form that flushes denormals. */
static LLVMValueRef call(struct nvptx *gpu, const char *plain, const char *flushing, LLVMValueRef *arguments,
                         unsigned count)
{
    const char *name = gpu->job->module->options.flush_denormals ? flushing : plain;
    return ir_call_intrinsic(gpu->builder, name, NULL, 0, arguments, count);
}

static bool constant_value(LLVMValueRef value, double *number)
{
    LLVMBool inexact = false;
    if (LLVMIsAConstantFP(value))
        *number = LLVMConstRealGetDouble(value, &inexact);
    return LLVMIsAConstantFP(value);
}

static bool is_approximate_root(LLVMValueRef value)
{
    return ir_callee(value) && ir_name_starts(ir_callee(value), "llvm.nvvm.sqrt.approx");
}

static LLVMValueRef divide(struct nvptx *gpu, LLVMValueRef operands[2])
{
    double dividend = 0, divisor = 0;
    if (constant_value(operands[1], &divisor) && isnormal((float)divisor) && isnormal(1 / (float)divisor))
        return LLVMBuildFMul(gpu->builder, operands[0],
                             LLVMConstReal(LLVMTypeOf(operands[1]), 1 / (float)divisor), "");
    if (constant_value(operands[0], &dividend) && dividend == 1 && is_approximate_root(operands[1])) {
        LLVMValueRef square = LLVMGetOperand(operands[1], 0);
        return call(gpu, "llvm.nvvm.rsqrt.approx.f", "llvm.nvvm.rsqrt.approx.ftz.f", &square, 1);
    }
    if (gpu->job->module->options.relaxed_math)
        return call(gpu, "llvm.nvvm.div.approx.f", "llvm.nvvm.div.approx.ftz.f", operands, 2);
    return call(gpu, "llvm.nvvm.div.full", "llvm.nvvm.div.full.ftz", operands, 2);
}

static LLVMValueRef approximate_scalar(struct nvptx *gpu, bool is_division, LLVMValueRef operands[2])
{
    return is_division ? divide(gpu, operands)
                       : call(gpu, "llvm.nvvm.sqrt.approx.f", "llvm.nvvm.sqrt.approx.ftz.f", operands, 1);
}

static LLVMValueRef approximate_vector(struct nvptx *gpu, bool is_division, LLVMValueRef operands[2])
{
    LLVMTypeRef type = LLVMTypeOf(operands[0]);
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
        LLVMValueRef index = LLVMConstInt(gpu->i32, i, false);
        LLVMValueRef elements[] = {LLVMBuildExtractElement(gpu->builder, operands[0], index, ""),
                                   LLVMBuildExtractElement(gpu->builder, operands[1], index, "")};
        result = LLVMBuildInsertElement(gpu->builder, result, approximate_scalar(gpu, is_division, elements),
                                        index, "");
    }
    return result;
}

static void approximate(struct nvptx *gpu, LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    bool is_division = LLVMGetInstructionOpcode(instruction) == LLVMFDiv;
    if (!is_division && !(callee && ir_name_starts(callee, "llvm.sqrt.")))
        return;

    LLVMTypeRef type = LLVMTypeOf(instruction);
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    if (LLVMGetTypeKind(is_vector ? LLVMGetElementType(type) : type) != LLVMFloatTypeKind ||
        !LLVMGetMetadata(instruction, ir_metadata_kind(instruction, "fpmath")))
        return;

    LLVMValueRef operands[] = {LLVMGetOperand(instruction, 0),
                               LLVMGetOperand(instruction, is_division ? 1 : 0)};
    ir_replace(instruction,
               (is_vector ? approximate_vector : approximate_scalar)(gpu, is_division, operands));
}

void nvptx_approximate(struct nvptx *gpu)
{
    if (!gpu->job->module->options.correctly_rounded_divide)
        nvptx_visit(gpu, approximate);
}
