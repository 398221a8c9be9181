/* Searches the computation of an address for a stride that is read from memory. */
#include "compiler/simd/analysis/loaded_strides.h"

/* The most instructions that are examined for one address, and between a load and its use as a stride. */
enum { MAX_STEPS = 48, MAX_CONVERSIONS = 2 };

/* A stride may be converted or scaled after it is read, as from bytes to elements. */
static bool is_loaded_stride(const struct analysis *analysis, LLVMValueRef value)
{
    for (int step = 0; step < MAX_CONVERSIONS &&
                       (LLVMIsACastInst(value) ||
                        (LLVMIsABinaryOperator(value) && LLVMIsConstant(LLVMGetOperand(value, 1))));
         step++)
        value = LLVMGetOperand(value, 0);
    int64_t offset = 0;
    return LLVMIsALoadInst(value) && shape_is_uniform(shape_of(analysis, value)) &&
           !simd_block_offset(analysis->simd, ir_accessed_pointer(value), &offset);
}

static bool is_index_arithmetic(LLVMValueRef value)
{
    return LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) || LLVMIsAGetElementPtrInst(value) ||
           LLVMIsAPHINode(value) || LLVMIsASelectInst(value) || LLVMIsAICmpInst(value) ||
           LLVMIsAFreezeInst(value);
}

static bool is_listed(const LLVMValueRef *values, size_t count, LLVMValueRef value)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] == value)
            return true;
    return false;
}

bool access_has_loaded_stride(const struct analysis *analysis, LLVMValueRef access)
{
    const struct simd *simd = analysis->simd;
    LLVMValueRef steps[MAX_STEPS] = {ir_accessed_pointer(access)};
    if (simd->layout.rows > 1 || (!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access)) ||
        shape_of(analysis, steps[0]).kind != SHAPE_VARYING ||
        type_is(access_type(access), LLVMVectorTypeKind) || simd_is_marked(access, MARK_PRIVATE))
        return false;

    bool has_stride = false;
    for (size_t next = 0, count = 1; next < count; next++) {
        LLVMValueRef step = steps[next];
        if (!is_index_arithmetic(step))
            return false;
        for (int i = 0; i < LLVMGetNumOperands(step); i++) {
            LLVMValueRef operand = LLVMGetOperand(step, i);
            has_stride |= LLVMGetInstructionOpcode(step) == LLVMMul && is_loaded_stride(analysis, operand);
            if (shape_of(analysis, operand).kind != SHAPE_VARYING || is_listed(steps, count, operand))
                continue;
            if (count == MAX_STEPS)
                return false;
            steps[count++] = operand;
        }
    }
    return has_stride;
}
