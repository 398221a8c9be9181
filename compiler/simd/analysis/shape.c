/* The transfer function of the shape analysis: the shape of one instruction, given those of its operands.
 * This file has the lattice, the values that shapes start from, and instructions whose operands have no
 * stride. stride_rules.c has the others. */
#include "compiler/simd/analysis/shape.h"

#include <stdlib.h>

enum { MAX_ALIGNMENT = 48 };
static const int64_t max_stride = INT64_C(1) << 44;

static const struct shape varying = {.kind = SHAPE_VARYING};
static const struct shape uniform = {.kind = SHAPE_AFFINE};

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

static unsigned integer_bits(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (type_is(type, LLVMPointerTypeKind))
        return 64;
    return type_is(type, LLVMIntegerTypeKind) && LLVMGetIntTypeWidth(type) <= 64 ? LLVMGetIntTypeWidth(type)
                                                                                 : 0;
}

static uint8_t alignment_of(uint64_t number)
{
    return __builtin_ctzll(number | UINT64_C(1) << MAX_ALIGNMENT);
}

/* Constants and globals are uniform. An instruction or parameter has the shape that was recorded for it. */
struct shape shape_of(const struct analysis *analysis, LLVMValueRef value)
{
    if (LLVMIsAInstruction(value) || LLVMIsAArgument(value)) {
        const struct shape *known = map_get(&analysis->shapes, value);
        return known ? *known : (struct shape){0};
    }
    struct shape shape = uniform;
    int64_t number = 0;
    if (simd_is_constant(value, &number))
        shape.alignment = alignment_of(number);
    while (LLVMIsAConstantExpr(value))
        value = LLVMGetOperand(value, 0);
    shape.small = LLVMIsAGlobalVariable(value);
    return shape;
}

struct shape shape_join(struct shape a, struct shape b)
{
    if (a.kind == SHAPE_UNKNOWN || b.kind == SHAPE_UNKNOWN)
        return a.kind == SHAPE_UNKNOWN ? b : a;
    if (a.kind == SHAPE_VARYING || b.kind == SHAPE_VARYING || a.stride != b.stride)
        return (struct shape){.kind = SHAPE_VARYING, .small = a.small && b.small};
    return (struct shape){
        .kind = MAX(a.kind, b.kind),
        .by_row = a.by_row || b.by_row,
        .signed_exact = a.signed_exact && b.signed_exact,
        .unsigned_exact = a.unsigned_exact && b.unsigned_exact,
        .small = a.small && b.small,
        .alignment = MIN(a.alignment, b.alignment),
        .stride = a.stride,
    };
}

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
 * Two more operations are of this kind. A disjoint `or` is an addition that wraps in neither way. And ~x =
 * -1 - x, which never wraps as a signed number, but does not commute with zero extension. */
static bool linear(struct transfer *t, uint64_t stride, bool no_signed_wrap, bool no_unsigned_wrap)
{
    t->rule = RULE_LINEAR;
    t->result.stride = (int64_t)stride;
    t->result.signed_exact = no_signed_wrap && is_exact(t->a, true) && is_exact(t->b, true);
    t->result.unsigned_exact = no_unsigned_wrap && is_exact(t->a, false) && is_exact(t->b, false) &&
                               (!t->result.signed_exact || both_extensions_agree(t));
    return true;
}

static bool linear_with_flags(struct transfer *t, uint64_t stride)
{
    return linear(t, stride, LLVMGetNSW(t->instruction), LLVMGetNUW(t->instruction));
}

/* A conversion that keeps the base and the stride. The caller states which exactness survives.
 *
 * Sound for casts between pointers and integers that extend nothing, since all pointers are 64-bit
 * addresses in one flat space. Sound for freeze, which may give a poison lane the affine value, but that
 * value need not be exact. */
static bool retyped(struct transfer *t, bool signed_exact, bool unsigned_exact)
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
static bool truncated(struct transfer *t)
{
    bool keeps_signed = LLVMGetNSW(t->instruction), keeps_unsigned = LLVMGetNUW(t->instruction);
    bool from_signed = t->bits == 64 || t->a.signed_exact,
         from_unsigned = t->bits == 64 || t->a.unsigned_exact;
    if (keeps_signed && keeps_unsigned)
        from_signed = from_unsigned = from_signed || from_unsigned;
    return retyped(t, keeps_signed && from_signed, keeps_unsigned && from_unsigned);
}

/* Address arithmetic:
 *
 *     (p + c * s) + (i + c * t) * scale = (p + i * scale) + c * (s + t * scale)
 *
 * Sound if each strided index has 64 bits, since a narrower one would be extended first. The guard of an
 * index is not needed if it is exact_as_index and the instruction stays inside a small object. */
static bool element_pointer(struct transfer *t)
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
    return linear(t, stride, false, false);
}

/* Selection, by a condition that is the same in all columns:
 *
 *     select(q, a + c * s, b + c * s) = select(q, a, b) + c * s
 *     select(q, a + c * s, b)         = a + c * s                  if q is true
 *
 * The first is sound always, and exact where both sides are. The second needs q as its guard. It is tried
 * only if q is guarded itself, as is the test of an id against a bound, which most vectors pass. */
static bool selected(struct transfer *t)
{
    struct shape other = shape_of(t->analysis, LLVMGetOperand(t->instruction, 2));
    if (t->b.stride == other.stride) {
        struct shape both = shape_join(t->b, other);
        t->a.stride = both.stride;
        return retyped(t, both.signed_exact, both.unsigned_exact);
    }
    if ((t->b.stride && other.stride) || t->a.kind != SHAPE_LIKELY)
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
static bool sampled(struct transfer *t, int64_t stride, bool certain)
{
    const struct simd *simd = t->analysis->simd;
    struct shape strided = t->a.stride ? t->a : t->b;
    if ((t->a.stride && t->b.stride) || (uint64_t)llabs(shape_span(simd, strided)) >> (t->bits - 1))
        return false;
    t->rule = RULE_SAMPLED;
    t->result.stride = stride;
    if (!certain)
        t->result.kind = SHAPE_LIKELY;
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
static bool sampled_index(struct transfer *t, int64_t stride)
{
    t->result.exact_as_index = t->a.kind == SHAPE_AFFINE && !column_bits(t);
    return sampled(t, stride, column_bits(t));
}

/* Sign or zero extension:
 *
 *     extend(a + c * s) = extend(a) + c * s        if no column wraps in that signedness
 *
 * Sound without a guard if the operand is exact in that signedness, or is signed_exact and `nneg` says
 * that both extensions agree, or has column bits. The result is signed_exact either way, because the wider
 * type holds it as a signed number, and unsigned_exact if it cannot be negative. */
static bool extended(struct transfer *t, bool is_signed)
{
    bool not_negative = !is_signed && LLVMGetNNeg(t->instruction);
    if (is_exact(t->a, is_signed) || (not_negative && t->a.signed_exact))
        return retyped(t, true, !is_signed || t->a.unsigned_exact);
    t->result.signed_exact = true;
    t->result.unsigned_exact = !is_signed;
    return t->bits >= 32 ? sampled_index(t, t->a.stride) : sampled(t, t->a.stride, column_bits(t));
}

/* Right shift by k:
 *
 *     (a + c * s) >> k = (a >> k) + c * (s >> k)        if 2^k divides s, and no column wraps
 *     (a + c * s) >> k = a >> k                         if the columns differ only below bit k
 *
 * Column bits prove the first, and also the second if the span is below 2^k. Otherwise the guard decides,
 * which is sound because a shift is monotonic. An arithmetic shift of 64 bits by at most 32 is how LLVM
 * writes the sign extension of a truncated index, and is treated like one. */
static bool shifted_right(struct transfer *t, bool is_signed)
{
    if (!t->has_constant || (uint64_t)t->constant >= t->bits)
        return !t->b.stride && sampled(t, 0, false);
    int64_t unit = (int64_t)(UINT64_C(1) << t->constant);
    if (t->constant > 44 || t->a.stride % unit)
        return llabs(shape_span(t->analysis->simd, t->a)) < unit && sampled(t, 0, column_bits(t));
    if (is_signed && t->bits == 64 && t->constant <= 32)
        return sampled_index(t, t->a.stride / unit);
    return sampled(t, t->a.stride / unit, column_bits(t));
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
static bool divided(struct transfer *t, int64_t stride)
{
    uint64_t span = llabs(shape_span(t->analysis->simd, t->a));
    bool is_small = t->has_constant && t->constant >= 0 && (uint64_t)t->constant <= span;
    bool keeps_columns =
        t->has_constant && t->constant > 0 && column_bits(t) && !(t->constant & column_bits(t));
    bool is_unsigned = LLVMGetInstructionOpcode(t->instruction) == LLVMUDiv ||
                       LLVMGetInstructionOpcode(t->instruction) == LLVMURem;
    return !t->b.stride && !is_small && sampled(t, stride, keeps_columns && is_unsigned);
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
static bool bitwise(struct transfer *t, bool is_and)
{
    struct shape strided = t->a.stride ? t->a : t->b, other = t->a.stride ? t->b : t->a;
    uint64_t bits = column_bits(t);
    if (bits && !(bits >> other.alignment))
        return sampled(t, is_and ? 0 : strided.stride, true);
    if (!t->has_constant) {
        bool clears = is_and && is_complement(LLVMGetOperand(t->instruction, t->a.stride ? 1 : 0));
        return sampled(t, clears ? 0 : strided.stride, false);
    }

    uint64_t likely_bits = power_of_two_above(llabs(shape_span(t->analysis->simd, strided)) + 1) - 1;
    if (!(t->constant & likely_bits))
        return sampled(t, is_and ? 0 : strided.stride, false);
    if (!is_and || (~t->constant & likely_bits))
        return false;
    t->result.signed_exact = t->result.unsigned_exact = t->constant > 0;
    return sampled(t, strided.stride, bits);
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
    case LLVMAdd: return linear_with_flags(t, a + b);
    case LLVMSub: return linear_with_flags(t, a - b);
    case LLVMMul:
        return t->has_constant && linear(t, a * t->constant, LLVMGetNSW(instruction),
                                         LLVMGetNUW(instruction) && t->constant >= 0);
    case LLVMShl:
        return t->has_constant && (uint64_t)t->constant < t->bits && linear_with_flags(t, a << t->constant);
    case LLVMOr: return LLVMGetIsDisjoint(instruction) ? linear(t, a + b, true, true) : bitwise(t, false);
    case LLVMXor:
        return t->has_constant && t->constant == -1 ? linear(t, -a, true, false) : bitwise(t, false);
    case LLVMAnd:           return bitwise(t, true);
    case LLVMLShr:          return shifted_right(t, false);
    case LLVMAShr:          return shifted_right(t, true);
    case LLVMUDiv:
    case LLVMSDiv:          return divided(t, 0);
    case LLVMURem:
    case LLVMSRem:          return divided(t, t->a.stride);
    case LLVMTrunc:         return truncated(t);
    case LLVMSExt:          return extended(t, true);
    case LLVMZExt:          return extended(t, false);
    case LLVMFreeze:
    case LLVMAddrSpaceCast:
    case LLVMPtrToInt:      return retyped(t, false, false);
    case LLVMIntToPtr:      return t->bits == 64 && retyped(t, false, false);
    case LLVMGetElementPtr: return element_pointer(t);
    case LLVMSelect:        return selected(t);
    case LLVMICmp:
        return type_is(LLVMTypeOf(LLVMGetOperand(instruction, 0)), LLVMIntegerTypeKind) &&
               sampled(t, 0, false);
    case LLVMCall: return is_minimum_or_maximum(instruction) && sampled(t, (int64_t)(a | b), false);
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

/* Returns how many low bits of the result's base are zero. Every rule but RULE_CHOICE computes the base by
 * applying the instruction to the operands' bases, so the usual rules for trailing zeros hold; for a
 * remainder, because a % b = a - q * b. A frozen poison value could have any bits. A strided base keeps
 * its alignment all the same, since it is computed without the flags that make poison. */
static uint8_t result_alignment(const struct transfer *t)
{
    unsigned a = t->a.alignment, b = t->b.alignment, shift = t->has_constant ? t->constant & 63 : 0;
    switch (LLVMGetInstructionOpcode(t->instruction)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:
    case LLVMXor:
    case LLVMURem:   return MIN(a, b);
    case LLVMAnd:    return MAX(a, b);
    case LLVMMul:    return MIN(a + b, MAX_ALIGNMENT);
    case LLVMShl:    return MIN(a + shift, MAX_ALIGNMENT);
    case LLVMLShr:
    case LLVMAShr:   return t->has_constant && a > shift ? a - shift : 0;
    case LLVMTrunc:
    case LLVMSExt:
    case LLVMZExt:   return a;
    case LLVMFreeze: return t->a.stride ? a : 0;
    default:         return 0;
    }
}

/* ---- Sources ---- */

/* An id has stride 1 along the columns, differs by row along the rows, and is otherwise uniform. Vectors
 * start at local ids that are multiples of the number of columns, and at 0 if one vector spans the group.
 * A global id adds the group's first id, which is a multiple of the local size only if there is no global
 * offset. */
static struct shape shape_of_id(const struct simd *simd, LLVMValueRef call, bool is_global)
{
    const struct simd_layout *layout = &simd->layout;
    unsigned dimension = primitive_dimension(call);
    if (dimension != layout->dimensions[0] || layout->columns == 1)
        return (struct shape){.kind = SHAPE_AFFINE,
                              .by_row = dimension == layout->dimensions[1] && layout->rows > 1};

    uint32_t multiple = layout->columns;
    if (is_global)
        multiple = simd->job->specialization->zero_offset
                       ? MIN(multiple, simd_local_size_multiple(simd, dimension))
                       : 1;
    bool is_zero = !is_global && simd_known_local_size(simd, dimension) &&
                   simd_known_local_size(simd, dimension) <= layout->columns;
    return (struct shape){
        .kind = SHAPE_AFFINE, .stride = 1, .alignment = alignment_of(is_zero ? 0 : multiple)};
}

/* The lane number is row * columns + column, which is exact as it is below SIMD_MAX_WIDTH. A shuffle is
 * uniform if all lanes offer the same value or read the same lane. The primitives that are not listed give
 * one answer for the whole vector. */
static struct shape shape_of_primitive(const struct transfer *t, enum primitive primitive)
{
    const struct simd *simd = t->analysis->simd;
    switch (primitive) {
    case PRIMITIVE_GLOBAL_ID:
    case PRIMITIVE_LOCAL_ID:  return shape_of_id(simd, t->instruction, primitive == PRIMITIVE_GLOBAL_ID);
    case PRIMITIVE_LANE:
        return (struct shape){.kind = SHAPE_AFFINE,
                              .stride = 1,
                              .by_row = simd->layout.rows > 1,
                              .signed_exact = true,
                              .unsigned_exact = true,
                              .alignment = alignment_of(simd->layout.rows > 1 ? simd->layout.columns : 0)};
    case PRIMITIVE_IS_LOCAL:
    case PRIMITIVE_IS_PRIVATE: return shape_is_uniform(t->a) ? uniform : varying;
    case PRIMITIVE_SHUFFLE:
        return shape_is_uniform(t->b) ||
                       shape_is_uniform(shape_of(t->analysis, LLVMGetOperand(t->instruction, 2)))
                   ? uniform
                   : varying;
    default: return uniform;
    }
}

/* Tells whether a load reads a buffer argument, in a variant that runs only with small buffers. */
static bool is_small_argument(const struct simd *simd, LLVMValueRef load)
{
    const struct kernel_description *kernel = simd->job->kernel;
    int64_t offset = 0;
    if (!simd->job->specialization->small_buffers ||
        !simd_block_offset(simd, LLVMGetOperand(load, 0), &offset))
        return false;
    for (uint32_t i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].offset == offset)
            return kernel->arguments[i].kind == ARGUMENT_GLOBAL ||
                   kernel->arguments[i].kind == ARGUMENT_CONSTANT;
    return false;
}

/* Local memory, private variables and the buffers of is_small_argument are small objects. The property
 * passes to derived pointers, even those that point outside the object. */
static bool points_into_small_object(const struct transfer *t)
{
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(t->instruction)) == SPACE_LOCAL)
        return true;
    switch (LLVMGetInstructionOpcode(t->instruction)) {
    case LLVMAlloca:        return true;
    case LLVMLoad:          return is_small_argument(t->analysis->simd, t->instruction);
    case LLVMSelect:        return t->b.small && shape_of(t->analysis, LLVMGetOperand(t->instruction, 2)).small;
    case LLVMGetElementPtr:
    case LLVMAddrSpaceCast:
    case LLVMFreeze:        return t->a.small;
    default:                return false;
    }
}

/* ---- Dispatch ---- */

/* Returns the shape of a pure instruction. If no operand has a stride, all columns of a row have the same
 * inputs and so the same result. A guarded result is kept only for integers and pointers. */
static struct shape shape_of_computation(struct transfer *t, bool has_stride)
{
    if (t->result.kind == SHAPE_VARYING)
        return varying;
    if (has_stride ? !apply_strided_rule(t) || !normalise_stride(t)
                   : t->result.kind == SHAPE_LIKELY && !integer_bits(t->instruction))
        return varying;
    t->result.alignment = integer_bits(t->instruction) && t->rule != RULE_CHOICE ? result_alignment(t) : 0;
    return t->result;
}

/* Of the instructions that are not pure, only two are not varying. A load from one address gives all lanes
 * one value, as if no other thread ran between their loads. A widened alloca is one object for the whole
 * vector. */
struct shape shape_transfer(const struct analysis *analysis, LLVMValueRef instruction, enum shape_rule *rule)
{
    struct transfer t = {
        .analysis = analysis, .instruction = instruction, .a = uniform, .b = uniform, .result = uniform};
    bool has_stride = false;
    int count = LLVMIsACallInst(instruction) ? (int)LLVMGetNumArgOperands(instruction)
                                             : LLVMGetNumOperands(instruction);
    for (int i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        struct shape shape = shape_of(analysis, operand);
        if (shape.kind == SHAPE_UNKNOWN)
            return shape;
        t.result.kind = MAX(t.result.kind, shape.kind);
        t.result.by_row |= shape.by_row;
        has_stride |= shape.stride != 0;
        if (i == 0) {
            t.a = shape;
            t.bits = integer_bits(operand);
        } else if (i == 1) {
            t.b = shape;
            t.has_constant = simd_is_constant(operand, &t.constant);
        }
    }

    struct shape shape = varying;
    enum primitive primitive = primitive_of(instruction);
    if (primitive)
        shape = shape_of_primitive(&t, primitive);
    else if (instruction_is_pure(instruction))
        shape = shape_of_computation(&t, has_stride);
    else if (LLVMIsAAllocaInst(instruction) && !analysis->simd->private_is_wide)
        /* Until private memory is widened, shapes only guide estimates and rewrites that are right for any
         * shape. This stride is the one that most accesses to the variable will have. */
        shape = (struct shape){.kind = SHAPE_AFFINE, .stride = 4};
    else if (LLVMIsAAllocaInst(instruction) ||
             (LLVMIsALoadInst(instruction) && t.a.kind == SHAPE_AFFINE && !t.a.stride))
        shape = t.result;
    shape.small = type_is(LLVMTypeOf(instruction), LLVMPointerTypeKind) && points_into_small_object(&t);
    *rule = t.rule;
    return shape;
}
