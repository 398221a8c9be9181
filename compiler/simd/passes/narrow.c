/* Narrows integer operations that are not uniform. Ids have 64 bits, and so take twice the registers of an
 * int. Comparisons and conversions to floating point use 32 bits where the value is known to fit. A
 * uniform operand that may not fit is clamped first, which cannot change the answer.
 *
 *     icmp ult i64 %id, %n    =>    icmp ult i32 (trunc %id), (trunc (umin %n, INT_MAX))
 *
 * LLVM writes an unsigned 32-bit index as a long with a mask. That becomes an extension again, for which the
 * shape analysis needs no guard.
 *
 * A 128-bit product has no vector form, so it is built from products of 32-bit halves. So is the conversion
 * of a long to floating point, on a machine that has none for vectors. The pass expects current analyses, and
 * leaves the control flow alone. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/analysis/shape.h"

#include <float.h>

static LLVMValueRef truncate(struct simd *simd, LLVMValueRef value)
{
    LLVMValueRef narrow = LLVMBuildTrunc(simd->builder, value, simd->i32, "");
    if (LLVMIsATruncInst(narrow))
        LLVMSetNSW(narrow, true);
    return narrow;
}

/* Tells whether a value lies strictly inside the range of an int, so that it never equals a clamped bound. */
static bool fits(LLVMValueRef value, bool is_signed)
{
    int64_t lowest = 0, highest = 0;
    llvm_ext_signed_range(value, &lowest, &highest);
    return lowest >= (is_signed ? INT32_MIN + 1 : 0) && highest < INT32_MAX;
}

static LLVMValueRef clamp(struct simd *simd, LLVMValueRef value, bool is_signed)
{
    value = simd_intrinsic(simd, is_signed ? "llvm.smin" : "llvm.umin", 2,
                           (LLVMValueRef[]){value, simd_i64(simd, INT32_MAX)});
    return is_signed
               ? simd_intrinsic(simd, "llvm.smax", 2, (LLVMValueRef[]){value, simd_i64(simd, INT32_MIN)})
               : value;
}

static void narrow_comparison(const struct analysis *analysis, LLVMValueRef comparison)
{
    struct simd *simd = analysis->simd;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    bool is_signed = predicate <= LLVMIntNE || predicate >= LLVMIntSGT, is_small[2];
    LLVMValueRef sides[2];
    for (int i = 0; i < 2; i++) {
        sides[i] = LLVMGetOperand(comparison, i);
        is_small[i] = fits(sides[i], is_signed);
        if (!is_small[i] && !shape_is_uniform(shape_of(analysis, sides[i])))
            return;
    }
    for (int i = 0; i < 2; i++)
        sides[i] = truncate(simd, is_small[i] ? sides[i] : clamp(simd, sides[i], is_signed));
    ir_replace(comparison, LLVMBuildICmp(simd->builder, predicate, sides[0], sides[1], ""));
}

/* Returns the 64-bit value of which a 128-bit one is that extension, or NULL. */
static LLVMValueRef extended_from(struct simd *simd, LLVMValueRef value, LLVMOpcode extension)
{
    if (!LLVMIsConstant(value))
        return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == extension &&
                       LLVMTypeOf(LLVMGetOperand(value, 0)) == simd->i64
                   ? LLVMGetOperand(value, 0)
                   : NULL;
    LLVMValueRef low = LLVMConstTrunc(value, simd->i64);
    return LLVMBuildCast(simd->builder, extension, low, LLVMTypeOf(value), "") == value ? low : NULL;
}

static LLVMValueRef high_half_of_product(struct simd *simd, LLVMValueRef a, LLVMValueRef b, bool is_signed)
{
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef shift = simd_i64(simd, 32), mask = simd_i64(simd, UINT32_MAX), sign = simd_i64(simd, 63);
    LLVMValueRef a_low = LLVMBuildAnd(builder, a, mask, ""), a_high = LLVMBuildLShr(builder, a, shift, "");
    LLVMValueRef b_low = LLVMBuildAnd(builder, b, mask, ""), b_high = LLVMBuildLShr(builder, b, shift, "");
    LLVMValueRef carry = LLVMBuildLShr(builder, LLVMBuildMul(builder, a_low, b_low, ""), shift, "");
    LLVMValueRef first = LLVMBuildAdd(builder, LLVMBuildMul(builder, a_high, b_low, ""), carry, "");
    LLVMValueRef second = LLVMBuildAdd(builder, LLVMBuildMul(builder, a_low, b_high, ""),
                                       LLVMBuildAnd(builder, first, mask, ""), "");
    LLVMValueRef high = LLVMBuildAdd(builder, LLVMBuildMul(builder, a_high, b_high, ""),
                                     LLVMBuildLShr(builder, first, shift, ""), "");
    high = LLVMBuildAdd(builder, high, LLVMBuildLShr(builder, second, shift, ""), "");
    for (int i = 0; is_signed && i < 2; i++)
        high = LLVMBuildSub(builder, high,
                            LLVMBuildAnd(builder, LLVMBuildAShr(builder, i ? a : b, sign, ""), i ? b : a, ""),
                            "");
    return high;
}

static void narrow_product(struct simd *simd, LLVMValueRef product, LLVMOpcode extension)
{
    LLVMBuilderRef builder = simd->builder;
    LLVMTypeRef type = LLVMTypeOf(product);
    LLVMValueRef a = extended_from(simd, LLVMGetOperand(product, 0), extension),
                 b = extended_from(simd, LLVMGetOperand(product, 1), extension);
    if (!a || !b)
        return;
    LLVMValueRef high =
        LLVMBuildZExt(builder, high_half_of_product(simd, a, b, extension == LLVMSExt), type, "");
    LLVMValueRef low = LLVMBuildZExt(builder, LLVMBuildMul(builder, a, b, ""), type, "");
    ir_replace(product,
               LLVMBuildOr(builder, LLVMBuildShl(builder, high, simd_constant(type, 64), ""), low, ""));
}

/* Rounds a long to odd, at a bit that leaves it exact as a double, so that it rounds to a float only once. */
static LLVMValueRef round_to_odd(struct simd *simd, LLVMValueRef value, bool is_signed)
{
    enum { DROPPED = (1 << (64 - DBL_MANT_DIG)) - 1 };
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef dropped = simd_i64(simd, DROPPED);
    LLVMValueRef sticky = LLVMBuildAdd(builder, LLVMBuildAnd(builder, value, dropped, ""), dropped, "");
    LLVMValueRef odd =
        LLVMBuildAnd(builder, LLVMBuildOr(builder, value, sticky, ""), simd_i64(simd, ~DROPPED), "");
    LLVMValueRef shifted =
        LLVMBuildAdd(builder, value, simd_i64(simd, (int64_t)is_signed << DBL_MANT_DIG), "");
    LLVMValueRef excess = LLVMBuildLShr(builder, shifted, simd_i64(simd, DBL_MANT_DIG + is_signed), "");
    return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, excess, ""), value, odd, "");
}

/* Puts the halves of a long into the mantissas of 2^84 and 2^52. Only the sum of the two is rounded. */
static LLVMValueRef convert_by_halves(struct simd *simd, LLVMValueRef value, bool is_signed)
{
    const int64_t two_to_84 = INT64_C(0x453) << 52, two_to_52 = INT64_C(0x433) << 52;
    LLVMBuilderRef builder = simd->builder;
    LLVMTypeRef type = LLVMDoubleTypeInContext(simd->context);
    LLVMValueRef high = LLVMBuildXor(builder, LLVMBuildLShr(builder, value, simd_i64(simd, 32), ""),
                                     simd_i64(simd, two_to_84 | (int64_t)is_signed << 31), "");
    LLVMValueRef low = LLVMBuildOr(builder, LLVMBuildAnd(builder, value, simd_i64(simd, UINT32_MAX), ""),
                                   simd_i64(simd, two_to_52), "");
    high = LLVMBuildFSub(builder, LLVMBuildBitCast(builder, high, type, ""),
                         LLVMConstReal(type, 0x1p84 + 0x1p52 + (is_signed ? 0x1p63 : 0)), "");
    return LLVMBuildFAdd(builder, high, LLVMBuildBitCast(builder, low, type, ""), "");
}

static void narrow_conversion(struct simd *simd, LLVMValueRef conversion)
{
    LLVMValueRef input = LLVMGetOperand(conversion, 0);
    LLVMTypeRef type = LLVMTypeOf(conversion);
    bool is_signed = LLVMIsASIToFPInst(conversion), is_float = type_is(type, LLVMFloatTypeKind);
    if (fits(input, is_signed)) {
        ir_replace(conversion, LLVMBuildSIToFP(simd->builder, truncate(simd, input), type, ""));
    } else if (!simd->machine.converts_longs && (is_float || type_is(type, LLVMDoubleTypeKind))) {
        input = LLVMBuildFreeze(simd->builder, input, "");
        input = convert_by_halves(simd, is_float ? round_to_odd(simd, input, is_signed) : input, is_signed);
        ir_replace(conversion, LLVMBuildFPCast(simd->builder, input, type, ""));
    }
}

static void narrow(const struct analysis *analysis, LLVMValueRef instruction)
{
    struct simd *simd = analysis->simd;
    if (LLVMGetInstructionOpcode(instruction) == LLVMMul &&
        LLVMTypeOf(instruction) == LLVMInt128TypeInContext(simd->context) &&
        !shape_is_uniform(shape_of(analysis, instruction))) {
        LLVMPositionBuilderBefore(simd->builder, instruction);
        narrow_product(simd, instruction,
                       LLVMIsASExtInst(LLVMGetOperand(instruction, 0)) ? LLVMSExt : LLVMZExt);
        return;
    }
    if (LLVMGetInstructionOpcode(instruction) == LLVMAnd &&
        LLVMGetOperand(instruction, 1) == simd_i64(simd, UINT32_MAX) &&
        shape_of(analysis, instruction).kind == SHAPE_GUARDED_AFFINE) {
        LLVMPositionBuilderBefore(simd->builder, instruction);
        LLVMValueRef low = LLVMBuildTrunc(simd->builder, LLVMGetOperand(instruction, 0), simd->i32, "");
        ir_replace(instruction, LLVMBuildZExt(simd->builder, low, simd->i64, ""));
        return;
    }
    bool converts = LLVMIsAUIToFPInst(instruction) || LLVMIsASIToFPInst(instruction);
    if ((!converts && !LLVMIsAICmpInst(instruction)) ||
        LLVMTypeOf(LLVMGetOperand(instruction, 0)) != simd->i64 ||
        shape_is_uniform(shape_of(analysis, instruction)))
        return;
    LLVMPositionBuilderBefore(simd->builder, instruction);
    if (converts)
        narrow_conversion(simd, instruction);
    else
        narrow_comparison(analysis, instruction);
}

void simd_narrow(const struct analyses *analyses)
{
    for (size_t n = 0; n < analyses->functions.count; n++)
        FOR_EACH_BLOCK (block, analyses->functions.items[n]->function)
            FOR_EACH_INSTRUCTION (instruction, block)
                narrow(analyses->functions.items[n], instruction);
}
