/* The rules of the shape analysis for instructions with a strided operand. Each states its identity and the
 * condition under which that holds; emit/affine.c builds the bases and guards that they promise.
 *
 * In the identities, c is the column, and a + c * s is a value with base a and stride s. Arithmetic is modulo
 * 2^bits. shape.h defines the span, column bits and exactness. A result is guarded whenever an operand is,
 * so each rule may take its operands to be affine. */
#include "compiler/simd/analysis/stride_rules.h"

#include <stdlib.h>

static const int64_t max_stride = INT64_C(1) << 44;

/* ---- Linear rules ---- */

/* Tells whether the 64-bit sum is the value extended in the given way. A base without a stride is kept in
 * its own type, so the emitter can extend it either way. */
static bool is_exact(struct shape shape, bool is_signed)
{
    return !shape.stride || (is_signed ? shape.signed_exact : shape.unsigned_exact);
}

/* An operand without a stride is extended only once, and with its sign if the result is signed_exact. The
 * result can then be unsigned_exact too only if there is no such operand, or it is known not to be
 * negative. */
static bool both_extensions_agree(const struct transfer *t)
{
    return (t->a.stride && t->b.stride) || (t->has_constant && t->constant >= 0);
}

/* Addition, subtraction, and multiplication or left shift by a constant k:
 *
 *     (a + c * s) + (b + c * t) = (a + b) + c * (s + t)        (a + c * s) * k = a * k + c * (s * k)
 *
 * Sound always, modulo 2^bits. The result is exact if the operands are and the operation does not wrap in
 * that signedness, since then extend(x op y) = extend(x) op extend(y).
 *
 * Two more operations are of this kind. A disjoint `or` is an addition that wraps in neither way. And
 * ~x is -1 - x, which never wraps as a signed number, but does not commute with zero extension. */
static bool linear_rule(struct transfer *t, uint64_t stride, bool no_signed_wrap, bool no_unsigned_wrap)
{
    t->rule = RULE_LINEAR;
    t->result.stride = (int64_t)stride;
    t->result.signed_exact = no_signed_wrap && is_exact(t->a, true) && is_exact(t->b, true);
    t->result.unsigned_exact = no_unsigned_wrap && is_exact(t->a, false) && is_exact(t->b, false) &&
                               (!t->result.signed_exact || both_extensions_agree(t));
    return true;
}

static bool linear_rule_with_flags(struct transfer *t, uint64_t stride)
{
    return linear_rule(t, stride, LLVMGetNSW(t->instruction), LLVMGetNUW(t->instruction));
}

/* A conversion that keeps the base and the stride. The caller states which exactness survives.
 *
 * Sound for casts between pointers and integers that extend nothing, since all pointers are 64-bit
 * addresses in one flat space. Sound for freeze, which may give a poison lane the affine value, but that
 * value need not be exact. */
static bool conversion_rule(struct transfer *t, bool signed_exact, bool unsigned_exact)
{
    t->rule = RULE_LINEAR;
    t->result.stride = t->a.stride;
    t->result.signed_exact = signed_exact;
    t->result.unsigned_exact = unsigned_exact;
    return true;
}

/* Truncation:
 *
 *     trunc(a + c * s) = trunc(a) + c * trunc(s)
 *
 * Sound always. With nsw the truncation keeps the signed value, and with nuw the unsigned one, so that
 * exactness survives if the operand had it. A 64-bit operand equals its sum, and is exact both ways. With
 * both flags the value is not negative, so either exactness gives the other. */
static bool truncation_rule(struct transfer *t)
{
    bool keeps_signed = LLVMGetNSW(t->instruction), keeps_unsigned = LLVMGetNUW(t->instruction);
    bool from_signed = t->bits == 64 || t->a.signed_exact,
         from_unsigned = t->bits == 64 || t->a.unsigned_exact;
    if (keeps_signed && keeps_unsigned)
        from_signed = from_unsigned = from_signed || from_unsigned;
    return conversion_rule(t, keeps_signed && from_signed, keeps_unsigned && from_unsigned);
}

/* Address arithmetic:
 *
 *     (p + c * s) + (i + c * t) * scale = (p + i * scale) + c * (s + t * scale)
 *
 * Sound if each strided index has 64 bits, since a narrower one would be extended first. The guard of an
 * index is not needed if it is exact_as_index and the instruction stays inside a small object. */
static bool address_rule(struct transfer *t)
{
    struct offset_sum sum = {0};
    offset_sum_add(t->analysis->simd, &sum, t->instruction);
    uint64_t stride = t->a.stride;
    t->result.kind = t->a.kind;
    for (size_t i = 0; i < sum.terms.count; i++) {
        struct shape index = shape_of(t->analysis, sum.terms.items[i].index);
        if (index.stride && integer_bits(sum.terms.items[i].index) != 64)
            return false;
        if (!index.exact_as_index || !indexes_small_object(t->analysis, t->instruction))
            t->result.kind = MAX(t->result.kind, index.kind);
        stride += (uint64_t)index.stride * sum.terms.items[i].scale;
    }
    return linear_rule(t, stride, false, false);
}

/* Selection, by a condition that is the same in all columns:
 *
 *     select(q, a + c * s, b + c * s) = select(q, a, b) + c * s
 *     select(q, a + c * s, b)         = a + c * s                  if q is true
 *
 * The first is sound always, and exact where both sides are. The second needs q as its guard. It is tried
 * only if q is guarded itself, as is the test of an id against a bound, which most vectors pass. */
static bool select_rule(struct transfer *t)
{
    struct shape other = shape_of(t->analysis, LLVMGetOperand(t->instruction, 2));
    if (t->b.stride == other.stride) {
        struct shape both = shape_join(t->b, other);
        t->a.stride = both.stride;
        return conversion_rule(t, both.signed_exact, both.unsigned_exact);
    }
    if ((t->b.stride && other.stride) || t->a.kind != SHAPE_GUARDED_AFFINE)
        return false;
    t->rule = RULE_CHOICE;
    t->result.stride = t->b.stride ? t->b.stride : other.stride;
    return true;
}

/* ---- Sampled rules ---- */

/* The common part of the rules for an operation f that is linear only in pieces:
 *
 *     f(a + c * s) = f(a) + c * stride        if all columns lie in one piece
 *
 * `certain` says that the caller has proved this. Otherwise the result is guarded, and sampled_test in
 * emit/affine.c tests the first and the last column. The two ends speak for the columns between them only
 * if just one operand has a stride, and the span is less than half the type's range, so that a wrap shows
 * as ends in the wrong order. */
static bool sampled_rule(struct transfer *t, int64_t stride, bool certain)
{
    const struct simd *simd = t->analysis->simd;
    struct shape strided = t->a.stride ? t->a : t->b;
    if ((t->a.stride && t->b.stride) || (uint64_t)llabs(shape_span(simd, strided)) >> (t->bits - 1))
        return false;
    t->rule = RULE_SAMPLED;
    t->result.stride = stride;
    if (!certain)
        t->result.kind = SHAPE_GUARDED_AFFINE;
    return true;
}

static uint64_t column_bits(const struct transfer *t)
{
    return shape_column_bits(t->analysis->simd, t->a.stride ? t->a : t->b);
}

/* A sampled rule whose result is a number of at least 32 bits, extended. Its base is taken as signed.
 *
 * A valid index into a small object has a magnitude of at most 2^30. If the span is below 2^30 too, then
 * column 0, which is at most a span away from that lane, fits in 32 signed bits. So the base has not
 * wrapped, and the sum is right in that lane whatever the guard says. The operand must not be guarded
 * itself, since its guard would be dropped along with this one. */
static bool sampled_index_rule(struct transfer *t, int64_t stride)
{
    uint64_t span = llabs(shape_span(t->analysis->simd, (struct shape){.stride = stride}));
    t->result.exact_as_index = t->a.kind == SHAPE_AFFINE && !column_bits(t) && span < UINT64_C(1) << 30;
    return sampled_rule(t, stride, column_bits(t));
}

/* Sign or zero extension:
 *
 *     extend(a + c * s) = extend(a) + c * s        if no column wraps in that signedness
 *
 * Sound without a guard if the operand is exact in that signedness, or is signed_exact and `nneg` says
 * that both extensions agree, or has column bits. The result is signed_exact either way, because the wider
 * type holds it as a signed number, and unsigned_exact if it cannot be negative. */
static bool extension_rule(struct transfer *t, bool is_signed)
{
    bool not_negative = !is_signed && LLVMGetNNeg(t->instruction);
    if (is_exact(t->a, is_signed) || (not_negative && t->a.signed_exact))
        return conversion_rule(t, true, !is_signed || t->a.unsigned_exact);
    t->result.signed_exact = true;
    t->result.unsigned_exact = !is_signed;
    return t->bits >= 32 ? sampled_index_rule(t, t->a.stride) : sampled_rule(t, t->a.stride, column_bits(t));
}

/* Right shift by k:
 *
 *     (a + c * s) >> k = (a >> k) + c * (s >> k)        if 2^k divides s, and no column wraps
 *     (a + c * s) >> k = a >> k                         if the columns differ only below bit k
 *
 * Column bits prove the first, and also the second if the span is below 2^k. Otherwise the guard decides,
 * which is sound because a shift is monotonic. An arithmetic shift of 64 bits by at most 32 is how LLVM
 * writes the sign extension of a truncated index, and is treated like one. */
static bool right_shift_rule(struct transfer *t, bool is_signed)
{
    if (!t->has_constant || (uint64_t)t->constant >= t->bits)
        return !t->b.stride && sampled_rule(t, 0, false);
    int64_t unit = (int64_t)(UINT64_C(1) << t->constant);
    if (t->constant > 44 || t->a.stride % unit)
        return llabs(shape_span(t->analysis->simd, t->a)) < unit && sampled_rule(t, 0, column_bits(t));
    if (is_signed && t->bits == 64 && t->constant <= 32)
        return sampled_index_rule(t, t->a.stride / unit);
    return sampled_rule(t, t->a.stride / unit, column_bits(t));
}

/* Division and remainder by a divisor d without a stride:
 *
 *     (a + c * s) / d = a / d        (a + c * s) % d = a % d + c * s        if all columns have one quotient
 *
 * That is certain for an unsigned division if there are column bits and d is a multiple of the power of
 * two above them. Otherwise the guard compares both ends, which is sound because the quotient is
 * monotonic. A constant d within the span would always fail it, while an unknown one is assumed to be
 * large. Dividing the base of an inactive lane cannot trap, because simd_guard_divisions runs before the
 * emitter. */
static bool division_rule(struct transfer *t, int64_t stride)
{
    uint64_t span = llabs(shape_span(t->analysis->simd, t->a));
    bool is_small = t->has_constant && t->constant >= 0 && (uint64_t)t->constant <= span;
    bool keeps_columns =
        t->has_constant && t->constant > 0 && column_bits(t) && !(t->constant & column_bits(t));
    bool is_unsigned = LLVMGetInstructionOpcode(t->instruction) == LLVMUDiv ||
                       LLVMGetInstructionOpcode(t->instruction) == LLVMURem;
    return !t->b.stride && !is_small && sampled_rule(t, stride, keeps_columns && is_unsigned);
}

/* Tells whether a mask has the form ~x or -x, which usually clears the low bits. This only chooses which
 * identity the guard tests, so a wrong guess costs speed alone. */
static bool is_complement(LLVMValueRef value)
{
    int64_t number = 0;
    LLVMOpcode opcode = LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMRet;
    return (opcode == LLVMXor && simd_is_constant(LLVMGetOperand(value, 1), &number) && number == -1) ||
           (opcode == LLVMSub && LLVMIsNull(LLVMGetOperand(value, 0)));
}

/* Bitwise operations with an operand m without a stride. If the columns differ only in their low n bits:
 *
 *     (a + c * s) & m = a & m                          if those bits of m are all 0
 *     (a + c * s) op m = (a op m) + c * s              for | and ^, if they are all 0
 *     (a + c * s) & m = (a & m) + c * s                if they are all 1
 *
 * These are certain if there are column bits, and the alignment or the value of m shows its low bits.
 * Otherwise bitwise_test in emit/affine.c checks the condition. After the third with a positive constant
 * m, no column is negative or wraps, so the result is exact both ways. */
static bool bitwise_rule(struct transfer *t, bool is_and)
{
    struct shape strided = t->a.stride ? t->a : t->b, other = t->a.stride ? t->b : t->a;
    uint64_t bits = column_bits(t);
    if (bits && !(bits >> other.alignment))
        return sampled_rule(t, is_and ? 0 : strided.stride, true);
    if (!t->has_constant) {
        bool clears = is_and && is_complement(LLVMGetOperand(t->instruction, t->a.stride ? 1 : 0));
        return sampled_rule(t, clears ? 0 : strided.stride, false);
    }

    uint64_t span_bits = power_of_two_ceiling(llabs(shape_span(t->analysis->simd, strided)) + 1) - 1;
    if (!(t->constant & span_bits))
        return sampled_rule(t, is_and ? 0 : strided.stride, false);
    if (!is_and || (~t->constant & span_bits))
        return false;
    t->result.signed_exact = t->result.unsigned_exact = t->constant > 0;
    return sampled_rule(t, strided.stride, bits);
}

static bool is_minimum_or_maximum(LLVMValueRef call)
{
    LLVMValueRef callee = ir_callee(call);
    return ir_name_starts(callee, "llvm.smin.") || ir_name_starts(callee, "llvm.smax.") ||
           ir_name_starts(callee, "llvm.umin.") || ir_name_starts(callee, "llvm.umax.");
}

/* Chooses the rule by the opcode. Like each rule, it returns false if the result is varying.
 *
 * Two rules have no function of their own, and are always guarded. A comparison is the same in all columns
 * if it is so at both ends and none wraps or, for equality, if the other operand lies outside the span. A
 * minimum or maximum has a slope of 0 or 1, so it keeps the stride if its ends are a whole span apart. */
static bool apply_strided_rule(struct transfer *t)
{
    LLVMValueRef instruction = t->instruction;
    uint64_t a = t->a.stride, b = t->b.stride;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAdd: return linear_rule_with_flags(t, a + b);
    case LLVMSub: return linear_rule_with_flags(t, a - b);
    case LLVMMul:
        return t->has_constant && linear_rule(t, a * t->constant, LLVMGetNSW(instruction),
                                              LLVMGetNUW(instruction) && t->constant >= 0);
    case LLVMShl:
        return t->has_constant && (uint64_t)t->constant < t->bits &&
               linear_rule_with_flags(t, a << t->constant);
    case LLVMOr:
        return LLVMGetIsDisjoint(instruction) ? linear_rule(t, a + b, true, true) : bitwise_rule(t, false);
    case LLVMXor:
        return t->has_constant && t->constant == -1 ? linear_rule(t, -a, true, false)
                                                    : bitwise_rule(t, false);
    case LLVMAnd:           return bitwise_rule(t, true);
    case LLVMLShr:          return right_shift_rule(t, false);
    case LLVMAShr:          return right_shift_rule(t, true);
    case LLVMUDiv:
    case LLVMSDiv:          return division_rule(t, 0);
    case LLVMURem:
    case LLVMSRem:          return division_rule(t, t->a.stride);
    case LLVMTrunc:         return truncation_rule(t);
    case LLVMSExt:          return extension_rule(t, true);
    case LLVMZExt:          return extension_rule(t, false);
    case LLVMFreeze:
    case LLVMAddrSpaceCast:
    case LLVMPtrToInt:      return conversion_rule(t, false, false);
    case LLVMIntToPtr:      return t->bits == 64 && conversion_rule(t, false, false);
    case LLVMGetElementPtr: return address_rule(t);
    case LLVMSelect:        return select_rule(t);
    case LLVMICmp:
        return type_is(LLVMTypeOf(LLVMGetOperand(instruction, 0)), LLVMIntegerTypeKind) &&
               sampled_rule(t, 0, false);
    case LLVMCall: return is_minimum_or_maximum(instruction) && sampled_rule(t, (int64_t)(a | b), false);
    default:       return false;
    }
}

/* Reduces the stride to the signed range of the result's type, which is sound modulo 2^bits, but changes
 * the 64-bit sum and so ends exactness. Fails if the type cannot have a stride, or if the stride is so
 * large that a span could overflow. */
static bool normalise_stride(struct transfer *t)
{
    unsigned bits = integer_bits(t->instruction);
    if (!bits || (bits == 1 && t->rule != RULE_SAMPLED))
        return false;
    int64_t stride = (int64_t)((uint64_t)t->result.stride << (64 - bits)) >> (64 - bits);
    if (stride != t->result.stride || !stride)
        t->result.signed_exact = t->result.unsigned_exact = false;
    t->result.stride = stride;
    return stride > -max_stride && stride < max_stride;
}

bool stride_rules_apply(struct transfer *t)
{
    return apply_strided_rule(t) && normalise_stride(t);
}
