/* Carries the opaque values of passes/opaque_values.c into the SPIR-V, where the driver would otherwise fold
 * the constants that they hide. No launch has zero workgroups, but a driver does not know that.
 *
 *     an opaque 3.0    =>    bitcast (xor 0x40400000, NumWorkgroups.x == 0) to float */
#include "compiler/passes/opaque_values.h"
#include "compiler/targets/vulkan/vulkan.h"

static void lower_opaque_value(struct vulkan *vulkan, LLVMValueRef opaque)
{
    if (!is_opaque_value(opaque))
        return;
    LLVMBuilderRef builder = vulkan->builder;
    LLVMTypeRef type = LLVMTypeOf(opaque);
    bool is_vector = kind_of(opaque) == LLVMVectorTypeKind;
    unsigned count = is_vector ? LLVMGetVectorSize(type) : 1;
    LLVMTypeRef element = vulkan_integer_type(vulkan, LLVMSizeOfTypeInBits(vulkan->layout, type) / count);
    LLVMTypeRef bits = LLVMVectorType(element, count);

    LLVMValueRef never = LLVMBuildIsNull(builder, vulkan_input(vulkan, SpvBuiltInNumWorkgroups, 0), "");
    LLVMValueRef zero = LLVMBuildZExt(builder, never, element, ""), zeros = LLVMGetPoison(bits);
    for (unsigned i = 0; i < count; i++)
        zeros = LLVMBuildInsertElement(builder, zeros, zero, vulkan_u32(vulkan, i), "");
    LLVMValueRef hidden =
        LLVMBuildXor(builder, LLVMBuildBitCast(builder, LLVMGetOperand(opaque, 0), bits, ""), zeros, "");
    ir_replace(opaque, LLVMBuildBitCast(builder, hidden, type, ""));
}

void vulkan_lower_opaque_values(struct vulkan *vulkan)
{
    opaque_values_remove_unneeded(vulkan->job);
    vulkan_visit(vulkan, lower_opaque_value);
}
