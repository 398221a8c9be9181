/* What the two halves of the shape analysis's transfer function, shape.c and stride_rules.c, share. */
#pragma once

#include "compiler/simd/analysis/shape.h"

/* One application of the transfer function. `a` and `b` are the shapes of the first two operands. `result`
 * starts with the least precise kind of any operand, `by_row` if any has it, and no other claim. */
struct transfer {
    const struct analysis *analysis;
    LLVMValueRef instruction;
    struct shape a, b, result;
    bool has_constant; /* The second operand is a constant, and `constant` is it sign-extended. */
    int64_t constant;
    unsigned bits; /* The size of the first operand, or 0 if its type cannot have a stride. */
    enum shape_rule rule;
};

/* Returns the size of a pointer or of an integer of at most 64 bits, and 0 for any other value. */
static inline unsigned integer_bits(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (type_is(type, LLVMPointerTypeKind))
        return 64;
    return type_is(type, LLVMIntegerTypeKind) && LLVMGetIntTypeWidth(type) <= 64 ? LLVMGetIntTypeWidth(type)
                                                                                 : 0;
}

/* Completes the result and the rule of a pure instruction of which some operand has a stride and none is
 * varying. Returns false if the result is varying. */
bool stride_rules_apply(struct transfer *t);
