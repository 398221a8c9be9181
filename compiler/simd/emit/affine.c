/* Builds the scalar bases and guards that the shape analysis promises. analysis/stride_rules.c states the
 * identity behind each rule, and the two files must agree. A base may belong to an inactive lane, so it is
 * computed without any flag that could make it poison. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/emit/emit.h"

#include <stdlib.h>

struct affine {
    struct emitter *emitter;
    LLVMBuilderRef builder;
    LLVMValueRef instruction;
    LLVMOpcode opcode;
    struct value *result;
    unsigned row;
};

static const struct value *operand(const struct affine *affine, unsigned index)
{
    return value_of(affine->emitter, LLVMGetOperand(affine->instruction, index));
}

/* Adds a condition to the result's guard. */
static void require(const struct affine *affine, LLVMValueRef condition)
{
    LLVMValueRef *guard = &affine->result->guard;
    if (condition && condition != *guard)
        *guard = *guard ? LLVMBuildAnd(affine->builder, *guard, condition, "") : condition;
}

LLVMValueRef emit_for_row(struct emitter *emitter, LLVMValueRef instruction, unsigned row)
{
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (LLVMIsAInstruction(LLVMGetOperand(instruction, i)) ||
            LLVMIsAArgument(LLVMGetOperand(instruction, i)))
            LLVMSetOperand(copy, i, value_of(emitter, LLVMGetOperand(instruction, i))->bases[row]);
    LLVMInsertIntoBuilder(emitter->builder, copy);
    return copy;
}

static LLVMValueRef same_base(const struct affine *affine)
{
    LLVMValueRef copy = emit_for_row(affine->emitter, affine->instruction, affine->row);
    if (!shape_is_uniform(affine->result->shape))
        llvm_ext_drop_poison_flags(copy);
    return copy;
}

/* ---- Linear ---- */

static LLVMValueRef wide_base(const struct affine *affine, const struct value *value, bool is_signed)
{
    return LLVMBuildIntCast2(affine->builder, value->bases[affine->row], affine->emitter->simd->i64,
                             is_signed, "");
}

static LLVMValueRef element_base(const struct affine *affine)
{
    struct simd *simd = affine->emitter->simd;
    struct offset_sum sum = {0};
    offset_sum_add(simd, &sum, affine->instruction);
    LLVMValueRef pointer = operand(affine, 0)->bases[affine->row];
    for (size_t i = 0; i < sum.terms.count; i++) {
        LLVMValueRef index = wide_base(affine, value_of(affine->emitter, sum.terms.items[i].index), true);
        pointer = LLVMBuildGEP2(affine->builder, LLVMArrayType2(simd->i8, sum.terms.items[i].scale), pointer,
                                &index, 1, "");
    }
    return simd_offset_pointer(simd, pointer, simd_i64(simd, sum.constant));
}

static LLVMValueRef linear_base(const struct affine *affine)
{
    LLVMBuilderRef builder = affine->builder;
    struct shape shape = affine->result->shape;
    LLVMTypeRef type = LLVMTypeOf(affine->instruction);
    LLVMValueRef first = operand(affine, 0)->bases[affine->row];
    switch (affine->opcode) {
    case LLVMGetElementPtr: return element_base(affine);
    case LLVMSelect:
        return LLVMBuildSelect(builder, first, operand(affine, 1)->bases[affine->row],
                               operand(affine, 2)->bases[affine->row], "");
    case LLVMPtrToInt:      return LLVMBuildPtrToInt(builder, first, affine->emitter->simd->i64, "");
    case LLVMIntToPtr:
    case LLVMAddrSpaceCast: return LLVMBuildCast(builder, affine->opcode, first, type, "");
    case LLVMFreeze:        return LLVMBuildFreeze(builder, first, "");
    case LLVMTrunc:
    case LLVMSExt:
    case LLVMZExt:          return first;
    default:                break;
    }
    bool is_signed = shape.signed_exact || !shape.unsigned_exact;
    return LLVMBuildBinOp(builder, affine->opcode == LLVMOr ? LLVMAdd : affine->opcode,
                          wide_base(affine, operand(affine, 0), is_signed),
                          wide_base(affine, operand(affine, 1), is_signed), "");
}

/* ---- Sampled ---- */

/* The operands of a sampled rule. `first` and `last` are the values of operand number `strided` in the
 * first and the last column. `other` is the remaining operand, if there is one. */
struct sample {
    unsigned strided;
    int64_t span;
    LLVMValueRef first, last, other;
};

/* Applies the instruction to one sample. An index that is exact_as_index is always sign-extended, so that
 * an inactive column 0 may lie before the start of the object. */
static LLVMValueRef apply_at(const struct affine *affine, const struct sample *sample, LLVMValueRef input)
{
    if (affine->opcode == LLVMZExt && affine->result->shape.exact_as_index)
        return LLVMBuildSExt(affine->builder, input, LLVMTypeOf(affine->instruction), "");
    if (LLVMIsACastInst(affine->instruction))
        return LLVMBuildCast(affine->builder, affine->opcode, input, LLVMTypeOf(affine->instruction), "");
    LLVMValueRef copy = emit_for_row(affine->emitter, affine->instruction, affine->row);
    LLVMSetOperand(copy, sample->strided, input);
    llvm_ext_drop_poison_flags(copy);
    return copy;
}

static bool treats_as_signed(const struct affine *affine)
{
    switch (affine->opcode) {
    case LLVMICmp: return LLVMGetICmpPredicate(affine->instruction) >= LLVMIntSGT;
    case LLVMCall: return ir_name_starts(ir_callee(affine->instruction), "llvm.s");
    default:
        return affine->opcode == LLVMSExt || affine->opcode == LLVMAShr || affine->opcode == LLVMSDiv ||
               affine->opcode == LLVMSRem;
    }
}

/* Builds the guard of a bitwise operation: the first and last column differ only in the low bits that the
 * operation treats alike. Those are the trailing ones of the mask for an `and` that keeps the stride, and
 * otherwise its trailing zeros. */
static LLVMValueRef bitwise_test(const struct affine *affine, const struct sample *sample)
{
    LLVMBuilderRef builder = affine->builder;
    LLVMValueRef bits = affine->opcode == LLVMAnd && affine->result->shape.stride
                            ? LLVMBuildNot(builder, sample->other, "")
                            : sample->other;
    LLVMValueRef below =
        LLVMBuildAnd(builder, LLVMBuildNot(builder, bits, ""),
                     LLVMBuildAdd(builder, bits, LLVMConstAllOnes(LLVMTypeOf(bits)), ""), "");
    return LLVMBuildICmp(builder, LLVMIntULE, LLVMBuildXor(builder, sample->first, sample->last, ""), below,
                         "");
}

/* Builds the guard of a sampled rule. `at_first` is the result in column 0. */
static LLVMValueRef sampled_test(const struct affine *affine, const struct sample *sample,
                                 LLVMValueRef at_first)
{
    LLVMBuilderRef builder = affine->builder;
    LLVMValueRef low = sample->span > 0 ? sample->first : sample->last,
                 high = sample->span > 0 ? sample->last : sample->first;
    if (affine->opcode == LLVMAnd || affine->opcode == LLVMOr || affine->opcode == LLVMXor)
        return bitwise_test(affine, sample);
    if (affine->opcode == LLVMICmp && LLVMGetICmpPredicate(affine->instruction) <= LLVMIntNE)
        return LLVMBuildICmp(builder, LLVMIntUGT, LLVMBuildSub(builder, sample->other, low, ""),
                             simd_constant(LLVMTypeOf(low), llabs(sample->span)), "");
    if (affine->opcode == LLVMZExt && affine->result->shape.exact_as_index)
        return LLVMBuildICmp(builder, LLVMIntSGE, LLVMBuildOr(builder, low, high, ""),
                             LLVMConstNull(LLVMTypeOf(low)), "");

    /* The remaining operations are monotonic unless their input wraps, so the two ends decide for all
     * columns. */
    LLVMValueRef in_order =
        LLVMBuildICmp(builder, treats_as_signed(affine) ? LLVMIntSLT : LLVMIntULT, low, high, "");
    if (LLVMIsACastInst(affine->instruction))
        return in_order;
    LLVMValueRef span =
        simd_constant(LLVMTypeOf(at_first), shape_span(affine->emitter->simd, affine->result->shape));
    LLVMValueRef expected = LLVMBuildAdd(builder, at_first, span, "");
    return LLVMBuildAnd(
        builder, in_order,
        LLVMBuildICmp(builder, LLVMIntEQ, apply_at(affine, sample, sample->last), expected, ""), "");
}

static LLVMValueRef sampled_base(const struct affine *affine)
{
    struct simd *simd = affine->emitter->simd;
    struct sample sample = {.strided = operand(affine, 0)->shape.stride ? 0 : 1};
    const struct value *input = operand(affine, sample.strided);
    LLVMTypeRef type = LLVMTypeOf(input->source);
    sample.span = shape_span(simd, input->shape);
    sample.first = LLVMBuildTruncOrBitCast(affine->builder, input->bases[affine->row], type, "");
    sample.last = LLVMBuildAdd(affine->builder, sample.first, simd_constant(type, sample.span), "");
    sample.other =
        LLVMIsACastInst(affine->instruction) ? NULL : operand(affine, 1 - sample.strided)->bases[affine->row];

    LLVMValueRef base = apply_at(affine, &sample, sample.first);
    if (affine->result->shape.kind == SHAPE_GUARDED_AFFINE)
        require(affine, LLVMBuildFreeze(affine->builder, sampled_test(affine, &sample, base), ""));
    return LLVMBuildSExtOrBitCast(affine->builder, base, base_type(affine->emitter, affine->instruction), "");
}

static LLVMValueRef chosen_base(const struct affine *affine)
{
    bool picks_first = operand(affine, 1)->shape.stride != 0;
    LLVMValueRef condition = LLVMBuildFreeze(affine->builder, operand(affine, 0)->bases[affine->row], "");
    require(affine, picks_first ? condition : LLVMBuildNot(affine->builder, condition, ""));
    return operand(affine, picks_first ? 1 : 2)->bases[affine->row];
}

/* ---- Dispatch ---- */

static LLVMValueRef primitive_base(const struct affine *affine, enum primitive primitive)
{
    struct simd *simd = affine->emitter->simd;
    if (primitive == PRIMITIVE_LANE)
        return simd_i64(simd, (int64_t)affine->row * simd->layout.columns);
    if (primitive >= PRIMITIVE_ACTIVE_LANES)
        return emit_sub_group_primitive(affine->emitter, affine->instruction);
    if (affine->row)
        return LLVMBuildAdd(affine->builder, affine->result->bases[0], simd_i64(simd, affine->row), "");
    return emit_for_row(affine->emitter, affine->instruction, 0);
}

/* A guarded value needs the guards of its operands, but for indices that are exact without them. */
static void inherit_guards(const struct affine *affine)
{
    bool is_index = indexes_small_object(affine->emitter->analysis, affine->instruction);
    for (int i = 0; i < LLVMGetNumOperands(affine->instruction); i++)
        if (!is_index || !operand(affine, i)->shape.exact_as_index)
            require(affine, operand(affine, i)->guard);
}

void emit_affine(struct emitter *emitter, LLVMValueRef instruction, struct value *value)
{
    struct affine affine = {
        emitter, emitter->builder, instruction, LLVMGetInstructionOpcode(instruction), value, 0};
    enum shape_rule rule = RULE_SAME;
    struct shape shape = shape_transfer(emitter->analysis, instruction, &rule);
    WEFT_ASSERT(shape.kind == value->shape.kind && shape.stride == value->shape.stride);
    if (value->shape.kind == SHAPE_GUARDED_AFFINE)
        inherit_guards(&affine);

    enum primitive primitive = primitive_of(instruction);
    for (; affine.row < row_count(emitter, value->shape); affine.row++) {
        LLVMValueRef base = primitive              ? primitive_base(&affine, primitive)
                            : rule == RULE_SAME    ? same_base(&affine)
                            : rule == RULE_LINEAR  ? linear_base(&affine)
                            : rule == RULE_SAMPLED ? sampled_base(&affine)
                                                   : chosen_base(&affine);
        value->bases[affine.row] =
            LLVMBuildTruncOrBitCast(emitter->builder, base, base_type(emitter, instruction), "");
    }
    WEFT_ASSERT((shape.kind == SHAPE_GUARDED_AFFINE) == (value->guard != NULL));
    value_fill_rows(emitter, value);
}
