/* Converts floating-point numbers to chars and shorts by way of an int. NVIDIA's assembler, ptxas 13.0, drops
 * the extension of a narrow result because the instruction fills its register. But where it repeats that
 * instruction to save a register, it keeps only the lower half, and the upper one holds another value.
 *
 *     fptosi float %x to i16      =>      trunc (fptosi float %x to i32) to i16 */
#include "compiler/targets/nvptx/nvptx.h"

static void widen_conversion(struct nvptx *gpu, LLVMValueRef conversion)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(conversion);
    if (opcode != LLVMFPToSI && opcode != LLVMFPToUI)
        return;
    LLVMTypeRef type = LLVMTypeOf(conversion);
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    if (LLVMGetIntTypeWidth(is_vector ? LLVMGetElementType(type) : type) >= 32)
        return;
    LLVMTypeRef wide_type = is_vector ? LLVMVectorType(gpu->i32, LLVMGetVectorSize(type)) : gpu->i32;
    LLVMValueRef wide = LLVMBuildCast(gpu->builder, opcode, LLVMGetOperand(conversion, 0), wide_type, "");
    ir_replace(conversion, LLVMBuildTrunc(gpu->builder, wide, type, ""));
}

void nvptx_widen_conversions(struct nvptx *gpu)
{
    nvptx_visit(gpu, widen_conversion);
}
