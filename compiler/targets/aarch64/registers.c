/* Cuts vectors into registers and joins them again; see registers.h. */
#include "compiler/targets/aarch64/registers.h"

unsigned lowering_element_bits(const struct lowering *lowering, LLVMTypeRef type)
{
    return LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(lowering->job->ir), type_element(type));
}

bool lowering_needs_sve(const struct lowering *lowering, LLVMTypeRef type)
{
    return lowering->job->target->vector_bits > AARCH64_NEON_BITS &&
           type_length(type) * lowering_element_bits(lowering, type) > AARCH64_NEON_BITS;
}

LLVMValueRef lowering_constant(struct lowering *lowering, LLVMTypeRef type, int64_t value)
{
    LLVMValueRef *lanes = ARENA_NEW(&lowering->job->arena, LLVMValueRef, type_length(type));
    for (unsigned i = 0; i < type_length(type); i++)
        lanes[i] = simd_constant(type_element(type), value);
    return LLVMConstVector(lanes, type_length(type));
}

LLVMValueRef lowering_cast(struct lowering *lowering, LLVMValueRef value, LLVMTypeRef type)
{
    LLVMOpcode opcode = type_is(type_element(LLVMTypeOf(value)), LLVMPointerTypeKind) ? LLVMPtrToInt
                        : type_is(type_element(type), LLVMPointerTypeKind)            ? LLVMIntToPtr
                                                                                      : LLVMBitCast;
    return LLVMBuildCast(lowering->builder, opcode, value, type, "");
}

/* Returns `count` lanes, from `first` on, of `low` followed by `high`, or by poison if that is NULL. */
static LLVMValueRef lanes(struct lowering *lowering, LLVMValueRef low, LLVMValueRef high, unsigned first,
                          unsigned count)
{
    LLVMTypeRef type = LLVMTypeOf(low), i32 = lowering_integer(lowering, 32);
    unsigned end = (high ? 2 : 1) * type_length(type);
    LLVMValueRef *indices = ARENA_NEW(&lowering->job->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        indices[i] = first + i < end ? simd_constant(i32, first + i) : LLVMGetPoison(i32);
    return LLVMBuildShuffleVector(lowering->builder, low, high ? high : LLVMGetPoison(type),
                                  LLVMConstVector(indices, count), "");
}

LLVMValueRef registers_slice(struct lowering *lowering, LLVMValueRef vector, unsigned first, unsigned count)
{
    return !first && count == type_length(LLVMTypeOf(vector)) ? vector
                                                              : lanes(lowering, vector, NULL, first, count);
}

LLVMValueRef registers_join(struct lowering *lowering, LLVMValueRef *pieces, unsigned count, unsigned length)
{
    for (; count > 1; count = divide_up(count, 2)) {
        LLVMTypeRef type = LLVMTypeOf(pieces[0]);
        for (unsigned i = 0; i < count; i += 2)
            pieces[i / 2] =
                lanes(lowering, pieces[i], i + 1 < count ? pieces[i + 1] : NULL, 0, 2 * type_length(type));
    }
    return registers_slice(lowering, pieces[0], 0, length);
}

static unsigned scale_of(const struct lowering *lowering)
{
    return lowering->job->target->vector_bits / AARCH64_NEON_BITS;
}

LLVMTypeRef registers_scalable_type(const struct lowering *lowering, LLVMTypeRef element, unsigned length)
{
    return LLVMScalableVectorType(element, length / scale_of(lowering));
}

LLVMValueRef registers_to_scalable(struct lowering *lowering, LLVMValueRef piece)
{
    LLVMTypeRef fixed = LLVMTypeOf(piece);
    LLVMTypeRef scalable = registers_scalable_type(lowering, type_element(fixed), type_length(fixed));
    LLVMValueRef arguments[] = {LLVMGetPoison(scalable), piece,
                                LLVMConstNull(lowering_integer(lowering, 64))};
    return ir_call_intrinsic(lowering->builder, "llvm.vector.insert", (LLVMTypeRef[]){scalable, fixed}, 2,
                             arguments, COUNT_OF(arguments));
}

LLVMValueRef registers_to_fixed(struct lowering *lowering, LLVMValueRef scalable)
{
    LLVMTypeRef type = LLVMTypeOf(scalable);
    LLVMTypeRef fixed =
        LLVMVectorType(LLVMGetElementType(type), LLVMGetVectorSize(type) * scale_of(lowering));
    LLVMValueRef arguments[] = {scalable, LLVMConstNull(lowering_integer(lowering, 64))};
    return ir_call_intrinsic(lowering->builder, "llvm.vector.extract", (LLVMTypeRef[]){fixed, type}, 2,
                             arguments, COUNT_OF(arguments));
}
