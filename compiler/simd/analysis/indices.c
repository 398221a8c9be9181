/* Follows the operands of a value back to values that are affine, through loops as well. */
#include "compiler/simd/analysis/indices.h"

enum { MOST_STEPS = 48 };

struct search {
    const struct analysis *analysis;
    LLVMValueRef seen[MOST_STEPS];
    unsigned seen_count;
};

static bool is_index_arithmetic(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
    case LLVMTrunc:
    case LLVMSExt:
    case LLVMZExt:
    case LLVMFreeze:
    case LLVMPHI:
    case LLVMSelect:
    case LLVMICmp:
    case LLVMGetElementPtr: return true;
    case LLVMOr:            return LLVMGetIsDisjoint(instruction);
    default:                return instruction_is_division(instruction);
    }
}

static bool visit(struct search *search, LLVMValueRef value)
{
    if (shape_of(search->analysis, value).kind == SHAPE_AFFINE)
        return true;
    for (unsigned i = 0; i < search->seen_count; i++)
        if (search->seen[i] == value)
            return true;
    if (search->seen_count == MOST_STEPS || !LLVMIsAInstruction(value) || !is_index_arithmetic(value))
        return false;
    search->seen[search->seen_count++] = value;

    int64_t constant = 0;
    if (LLVMIsABinaryOperator(value) && simd_is_constant(LLVMGetOperand(value, 1), &constant) &&
        constant != (int32_t)constant)
        return false; /* Such constants belong to hashes. */
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!visit(search, LLVMGetOperand(value, i)))
            return false;
    return true;
}

bool looks_like_index(const struct analysis *analysis, LLVMValueRef value)
{
    return visit(&(struct search){.analysis = analysis}, value);
}
