/* Helps the target's passes to cut a vector into the pieces that fill one register each, and to show such a
 * piece to SVE's intrinsics as a scalable vector. None of this costs an instruction. */
#pragma once

#include "compiler/simd/simd.h"
#include "compiler/targets/aarch64/aarch64.h"

struct lowering {
    struct job *job;
    LLVMBuilderRef builder;
};

static inline LLVMTypeRef lowering_integer(const struct lowering *lowering, unsigned bits)
{
    return LLVMIntTypeInContext(lowering->job->context, bits);
}

/* Returns the size of a scalar type, or of a vector type's element. */
unsigned lowering_element_bits(const struct lowering *lowering, LLVMTypeRef type);

/* Tells whether the target's registers are longer than NEON's, and a vector of this type needs that. */
bool lowering_needs_sve(const struct lowering *lowering, LLVMTypeRef type);

/* Returns the vector of integers of this type whose lanes all have `value`. */
LLVMValueRef lowering_constant(struct lowering *lowering, LLVMTypeRef type, int64_t value);

/* Returns the same bits as another type. Either type may be a vector of pointers. */
LLVMValueRef lowering_cast(struct lowering *lowering, LLVMValueRef value, LLVMTypeRef type);

/* Returns `count` lanes of a vector, from `first` on. Lanes past its end are poison. */
LLVMValueRef registers_slice(struct lowering *lowering, LLVMValueRef vector, unsigned first, unsigned count);

/* Returns the first `length` lanes of `count` pieces of one type. The array is overwritten. */
LLVMValueRef registers_join(struct lowering *lowering, LLVMValueRef *pieces, unsigned count, unsigned length);

/* Returns the scalable type that has `length` elements on this machine. */
LLVMTypeRef registers_scalable_type(const struct lowering *lowering, LLVMTypeRef element, unsigned length);

/* These convert between a piece that fills an SVE register and the scalable vector of the same lanes. */
LLVMValueRef registers_to_scalable(struct lowering *lowering, LLVMValueRef piece);
LLVMValueRef registers_to_fixed(struct lowering *lowering, LLVMValueRef scalable);
