/* Searches a function for instructions on double or half. */
#include "compiler/executable/optional_types.h"

#include "compiler/ir/ir.h"

static bool has_scalar_type(LLVMValueRef value, LLVMTypeKind kind)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        type = LLVMGetElementType(type);
    return LLVMGetTypeKind(type) == kind;
}

static bool involves(LLVMValueRef instruction, LLVMTypeKind kind)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (has_scalar_type(LLVMGetOperand(instruction, i), kind))
            return true;
    return has_scalar_type(instruction, kind);
}

/* Every device has half as a storage format, so it can load, store and convert one. */
static bool computes_with_half(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMStore:
    case LLVMBitCast:
    case LLVMFPExt:
    case LLVMFPTrunc: return false;
    default:          return involves(instruction, LLVMHalfTypeKind);
    }
}

const char *optional_types_missing_extension(const struct compiler_target *target, LLVMValueRef function)
{
    bool has_double = compiler_target_has(target, "cl_khr_fp64");
    bool has_half = compiler_target_has(target, "cl_khr_fp16");
    if (has_double && has_half)
        return NULL;
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            if (!has_double && involves(instruction, LLVMDoubleTypeKind))
                return "cl_khr_fp64";
            if (!has_half && computes_with_half(instruction))
                return "cl_khr_fp16";
        }
    }
    return NULL;
}
