/* Emits the primitives by which the lanes of a sub-group exchange values. A sub-group is one vector. */
#include "compiler/simd/emit/emit.h"

static LLVMValueRef as_members(struct emitter *emitter, LLVMValueRef mask)
{
    return LLVMBuildZExtOrBitCast(emitter->builder, mask_bits(emitter, mask), emitter->simd->i32, "");
}

/* Emits a shuffle. For a varying index it builds extracts and inserts, which LLVM turns into one
 * permutation. */
static LLVMValueRef shuffle(struct emitter *emitter, LLVMValueRef call)
{
    struct simd *simd = emitter->simd;
    LLVMBuilderRef builder = emitter->builder;
    const struct value *value = value_of(emitter, LLVMGetOperand(call, 1)),
                       *from = value_of(emitter, LLVMGetOperand(call, 2));
    if (shape_is_uniform(value->shape))
        return value->bases[0];

    LLVMValueRef vector = LLVMBuildFreeze(builder, vector_of(emitter, value->source), ""),
                 last = simd_i32(simd, emitter->width - 1);
    if (shape_is_uniform(from->shape))
        return LLVMBuildExtractElement(builder, vector, LLVMBuildAnd(builder, from->bases[0], last, ""), "");
    LLVMValueRef lanes =
        LLVMBuildAnd(builder, vector_of(emitter, from->source), build_splat(emitter, last), "");
    LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(vector));
    for (unsigned i = 0; i < emitter->width; i++) {
        LLVMValueRef source = LLVMBuildExtractElement(builder, lanes, simd_i32(simd, i), "");
        result = LLVMBuildInsertElement(builder, result, LLVMBuildExtractElement(builder, vector, source, ""),
                                        simd_i32(simd, i), "");
    }
    return result;
}

LLVMValueRef emit_sub_group_primitive(struct emitter *emitter, LLVMValueRef call)
{
    switch (primitive_of(call)) {
    case PRIMITIVE_ACTIVE_LANES: return as_members(emitter, emitter->mask);
    case PRIMITIVE_BALLOT:       {
        LLVMValueRef votes =
            LLVMBuildFreeze(emitter->builder, vector_of(emitter, LLVMGetOperand(call, 1)), "");
        return as_members(emitter, mask_and(emitter, emitter->mask, votes));
    }
    default: return shuffle(emitter, call);
    }
}
