/* Narrows integer operations that are not uniform. Ids have 64 bits, and so take twice the registers of an
 * int. Comparisons and conversions to floating point use 32 bits where the value is known to fit. A
 * uniform operand that may not fit is clamped first, which cannot change the answer.
 *
 *     icmp ult i64 %id, %n    =>    icmp ult i32 (trunc %id), (trunc (umin %n, INT_MAX))
 *
 * A 128-bit product has no vector form, so it is built from products of 32-bit halves. The pass expects
 * current analyses, and leaves the control flow alone. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/analysis/shape.h"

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
    bool converts = LLVMIsAUIToFPInst(instruction) || LLVMIsASIToFPInst(instruction);
    if ((!converts && !LLVMIsAICmpInst(instruction)) ||
        LLVMTypeOf(LLVMGetOperand(instruction, 0)) != simd->i64 ||
        shape_is_uniform(shape_of(analysis, instruction)))
        return;
    LLVMPositionBuilderBefore(simd->builder, instruction);
    LLVMValueRef input = LLVMGetOperand(instruction, 0);
    if (!converts)
        narrow_comparison(analysis, instruction);
    else if (fits(input, LLVMIsASIToFPInst(instruction)))
        ir_replace(instruction,
                   LLVMBuildSIToFP(simd->builder, truncate(simd, input), LLVMTypeOf(instruction), ""));
}

void simd_narrow(const struct analyses *analyses)
{
    for (size_t n = 0; n < analyses->functions.count; n++)
        FOR_EACH_BLOCK (block, analyses->functions.items[n]->function)
            FOR_EACH_INSTRUCTION (instruction, block)
                narrow(analyses->functions.items[n], instruction);
}
