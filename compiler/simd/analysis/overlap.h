/* Tells whether two accesses may touch the same bytes. */
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_ext.h"

/* Returns the private variable that an access is sure to reach, or NULL. */
static inline LLVMValueRef variable_of(LLVMValueRef access)
{
    LLVMValueRef object = llvm_ext_underlying_object(ir_accessed_pointer(access));
    return object ? LLVMIsAAllocaInst(object) : NULL;
}

/* An instruction without a pointer of its own, such as a call, may touch anything. */
static inline bool may_overlap(LLVMValueRef a, LLVMValueRef b)
{
    if (!ir_accessed_pointer(a) || !ir_accessed_pointer(b))
        return true;
    LLVMValueRef first = variable_of(a), second = variable_of(b);
    if (first && second)
        return first == second;
    if (first || second)
        return ir_space_of(ir_accessed_pointer(first ? b : a)) == SPACE_GENERIC;
    return llvm_ext_may_alias(a, b);
}
