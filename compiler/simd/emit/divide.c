/* Emits integer division in floating point, because vector units do not divide integers. It expects
 * simd_guard_divisions to have removed divisors of zero and signed overflow. */
#include "compiler/simd/analysis/indices.h"
#include "compiler/simd/emit/emit.h"

/* Divides integers of up to 16 bits as floats, and those of up to 32 as doubles. Those types have enough
 * bits that the rounded quotient truncates to the exact one.
 *
 * If all lanes have the divisor `uniform`, a product with its reciprocal replaces the division. The dividend
 * is first moved away from zero by a half. That keeps the quotient 0.5 / b from any integer, which is far
 * more than the two roundings can move it. */
static LLVMValueRef divide_as_floats(struct emitter *emitter, LLVMOpcode opcode, LLVMValueRef a,
                                     LLVMValueRef b, LLVMValueRef uniform)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMContextRef context = emitter->simd->context;
    LLVMTypeRef type = LLVMTypeOf(a);
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem,
         is_short = LLVMGetIntTypeWidth(type_element(type)) <= 16;
    LLVMTypeRef real = LLVMVectorType(
        is_short ? LLVMFloatTypeInContext(context) : LLVMDoubleTypeInContext(context), type_length(type));
    LLVMOpcode convert = is_signed ? LLVMSIToFP : LLVMUIToFP;
    LLVMValueRef dividend = LLVMBuildCast(builder, convert, a, real, ""), ratio = NULL;
    if (uniform) {
        LLVMValueRef half = LLVMConstReal(real, 0.5);
        if (is_signed)
            half = simd_intrinsic(emitter->simd, "llvm.copysign", 2, (LLVMValueRef[]){half, dividend});
        LLVMValueRef reciprocal =
            LLVMBuildFDiv(builder, LLVMConstReal(type_element(real), 1),
                          LLVMBuildCast(builder, convert, uniform, type_element(real), ""), "");
        ratio = LLVMBuildFMul(builder, LLVMBuildFAdd(builder, dividend, half, ""),
                              build_splat(emitter, reciprocal), "");
    } else {
        ratio = LLVMBuildFDiv(builder, dividend, LLVMBuildCast(builder, convert, b, real, ""), "");
    }
    LLVMValueRef quotient = LLVMBuildCast(builder, is_signed ? LLVMFPToSI : LLVMFPToUI, ratio, type, "");
    return opcode == LLVMSDiv || opcode == LLVMUDiv
               ? quotient
               : LLVMBuildSub(builder, a, LLVMBuildMul(builder, quotient, b, ""), "");
}

/* Divides 64-bit integers by multiplying twice with a reciprocal that is slightly too small. The first
 * estimate of the quotient is short by less than 2^15, and the second by at most 1, which a last step
 * corrects. */
static void divide_unsigned_longs(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b,
                                  LLVMValueRef *quotient, LLVMValueRef *rest)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMTypeRef type = LLVMTypeOf(a),
                real = LLVMVectorType(LLVMDoubleTypeInContext(emitter->simd->context), type_length(type));
    LLVMValueRef reciprocal =
        LLVMBuildFDiv(builder, LLVMConstReal(real, 1 - 0x1p-50), LLVMBuildUIToFP(builder, b, real, ""), "");
    *quotient = LLVMConstNull(type);
    for (int round = 0; round < 2; round++) {
        LLVMValueRef part = LLVMBuildFPToUI(
            builder, LLVMBuildFMul(builder, LLVMBuildUIToFP(builder, a, real, ""), reciprocal, ""), type, "");
        *quotient = LLVMBuildAdd(builder, part, *quotient, "");
        a = LLVMBuildSub(builder, a, LLVMBuildMul(builder, part, b, ""), "");
    }
    LLVMValueRef is_short = LLVMBuildICmp(builder, LLVMIntUGE, a, b, "");
    *quotient = LLVMBuildAdd(builder, *quotient, LLVMBuildZExt(builder, is_short, type, ""), "");
    *rest = LLVMBuildSelect(builder, is_short, LLVMBuildSub(builder, a, b, ""), a, "");
}

static LLVMValueRef negate_if_negative(struct emitter *emitter, LLVMValueRef value, LLVMValueRef sign)
{
    LLVMValueRef is_negative =
        LLVMBuildICmp(emitter->builder, LLVMIntSLT, sign, LLVMConstNull(LLVMTypeOf(sign)), "");
    return LLVMBuildSelect(emitter->builder, is_negative, LLVMBuildNeg(emitter->builder, value, ""), value,
                           "");
}

static LLVMValueRef divide_longs(struct emitter *emitter, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b)
{
    LLVMValueRef quotient = NULL, rest = NULL;
    if (opcode == LLVMUDiv || opcode == LLVMURem) {
        divide_unsigned_longs(emitter, a, b, &quotient, &rest);
        return opcode == LLVMUDiv ? quotient : rest;
    }
    LLVMValueRef dividend = negate_if_negative(emitter, a, a);
    divide_unsigned_longs(emitter, dividend, negate_if_negative(emitter, b, b), &quotient, &rest);
    return opcode == LLVMSDiv
               ? negate_if_negative(emitter, quotient, LLVMBuildXor(emitter->builder, a, b, ""))
               : negate_if_negative(emitter, rest, a);
}

/* Returns the divisor as a scalar if it is one and is uniform, and otherwise NULL. */
static LLVMValueRef uniform_divisor(struct emitter *emitter, LLVMValueRef division)
{
    const struct value *divisor = value_of(emitter, LLVMGetOperand(division, 1));
    return shape_is_uniform(divisor->shape) && type_is(LLVMTypeOf(division), LLVMIntegerTypeKind)
               ? divisor->bases[0]
               : NULL;
}

LLVMValueRef emit_division(struct emitter *emitter, LLVMValueRef division, LLVMValueRef a, LLVMValueRef b)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(division);
    LLVMValueRef divisor = LLVMGetOperand(division, 1);
    unsigned bits = LLVMGetIntTypeWidth(type_element(LLVMTypeOf(division)));
    int64_t number = 0;
    if (bits <= 32 && !LLVMIsConstant(divisor))
        return divide_as_floats(emitter, opcode, a, b, uniform_divisor(emitter, division));
    if (bits == 64 && emitter->simd->machine.converts_longs &&
        !(simd_is_constant(divisor, &number) && __builtin_popcountll(number) == 1))
        return divide_longs(emitter, opcode, a, b);
    return LLVMBuildBinOp(emitter->builder, opcode, a, b, "");
}

/* Divides numbers of 64 bits that are known to lie in [0, 2^31) in the active lanes. The divisor is uniform.
 */
static LLVMValueRef divide_small_longs(struct emitter *emitter, LLVMValueRef division, LLVMValueRef a)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMTypeRef type = LLVMTypeOf(a), i32 = emitter->simd->i32;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(division);
    opcode = opcode == LLVMUDiv || opcode == LLVMSDiv ? LLVMSDiv : LLVMSRem;
    LLVMValueRef divisor = LLVMBuildTrunc(builder, uniform_divisor(emitter, division), i32, "");
    a = LLVMBuildTrunc(builder, a, widen_type(emitter, i32), "");
    LLVMValueRef result = divide_as_floats(emitter, opcode, a, build_splat(emitter, divisor), divisor);
    return LLVMBuildZExt(builder, result, type, "");
}

/* An index of 64 bits nearly always fits in 31, and its division is then several times as fast. */
LLVMValueRef emit_varying_division(struct emitter *emitter, LLVMValueRef division)
{
    struct simd *simd = emitter->simd;
    LLVMBuilderRef builder = emitter->builder;
    if (LLVMTypeOf(division) != simd->i64 || !uniform_divisor(emitter, division) ||
        !looks_like_index(emitter->analysis, LLVMGetOperand(division, 0)))
        return emit_widened(emitter, division);

    LLVMValueRef a = LLVMBuildFreeze(builder, vector_of(emitter, LLVMGetOperand(division, 0)), "");
    LLVMValueRef b = vector_of(emitter, LLVMGetOperand(division, 1));
    LLVMValueRef is_large = LLVMBuildICmp(builder, LLVMIntUGT, LLVMBuildOr(builder, a, b, ""),
                                          build_splat(emitter, simd_i64(simd, INT32_MAX)), "");
    LLVMValueRef any_is_large = mask_any(emitter, mask_and(emitter, emitter->mask, is_large));
    struct diamond diamond = diamond_open(emitter, LLVMBuildNot(builder, any_is_large, ""));
    diamond_switch(emitter, &diamond, divide_small_longs(emitter, division, a));
    return diamond_close(emitter, &diamond, emit_division(emitter, division, a, b));
}
