/* Emits integer division in floating point, because vector units do not divide integers. It expects
 * simd_guard_divisions to have removed divisors of zero and signed overflow. */
#include "compiler/simd/emit/emit.h"

/* Divides integers of up to 16 bits as floats, and those of up to 32 as doubles. Those types have enough
 * bits that the rounded quotient truncates to the exact one. */
static LLVMValueRef divide_as_floats(struct emitter *emitter, LLVMOpcode opcode, LLVMValueRef a,
                                     LLVMValueRef b)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMContextRef context = emitter->simd->context;
    LLVMTypeRef type = LLVMTypeOf(a);
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem,
         is_short = LLVMGetIntTypeWidth(type_element(type)) <= 16;
    LLVMTypeRef real = LLVMVectorType(
        is_short ? LLVMFloatTypeInContext(context) : LLVMDoubleTypeInContext(context), type_length(type));
    LLVMOpcode convert = is_signed ? LLVMSIToFP : LLVMUIToFP;
    LLVMValueRef ratio = LLVMBuildFDiv(builder, LLVMBuildCast(builder, convert, a, real, ""),
                                       LLVMBuildCast(builder, convert, b, real, ""), "");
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

LLVMValueRef emit_division(struct emitter *emitter, LLVMValueRef division, LLVMValueRef a, LLVMValueRef b)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(division);
    LLVMValueRef divisor = LLVMGetOperand(division, 1);
    unsigned bits = LLVMGetIntTypeWidth(type_element(LLVMTypeOf(division)));
    int64_t number = 0;
    if (bits <= 32 && !LLVMIsConstant(divisor))
        return divide_as_floats(emitter, opcode, a, b);
    if (bits == 64 && emitter->simd->machine.converts_longs &&
        !(simd_is_constant(divisor, &number) && __builtin_popcountll(number) == 1))
        return divide_longs(emitter, opcode, a, b);
    return LLVMBuildBinOp(emitter->builder, opcode, a, b, "");
}
