/* Translates SPIR-V's arithmetic, logical and relational instructions. */
#include "compiler/spirv/reader.h"

struct operation {
    SpvOp opcode;
    enum type_kind kind; /* The kind of the operands' scalar type. */
    int ir;              /* An LLVMOpcode, or the predicate of a comparison. */
};

static const struct operation binaries[] = {
    {SpvOpIAdd, TYPE_INTEGER, LLVMAdd},
    {SpvOpISub, TYPE_INTEGER, LLVMSub},
    {SpvOpIMul, TYPE_INTEGER, LLVMMul},
    {SpvOpUDiv, TYPE_INTEGER, LLVMUDiv},
    {SpvOpSDiv, TYPE_INTEGER, LLVMSDiv},
    {SpvOpUMod, TYPE_INTEGER, LLVMURem},
    {SpvOpSRem, TYPE_INTEGER, LLVMSRem},
    {SpvOpBitwiseAnd, TYPE_INTEGER, LLVMAnd},
    {SpvOpBitwiseOr, TYPE_INTEGER, LLVMOr},
    {SpvOpBitwiseXor, TYPE_INTEGER, LLVMXor},
    {SpvOpShiftLeftLogical, TYPE_INTEGER, LLVMShl},
    {SpvOpShiftRightLogical, TYPE_INTEGER, LLVMLShr},
    {SpvOpShiftRightArithmetic, TYPE_INTEGER, LLVMAShr},
    {SpvOpFAdd, TYPE_FLOAT, LLVMFAdd},
    {SpvOpFSub, TYPE_FLOAT, LLVMFSub},
    {SpvOpFMul, TYPE_FLOAT, LLVMFMul},
    {SpvOpFDiv, TYPE_FLOAT, LLVMFDiv},
    {SpvOpLogicalAnd, TYPE_BOOL, LLVMAnd},
    {SpvOpLogicalOr, TYPE_BOOL, LLVMOr},
};

static const struct operation comparisons[] = {
    {SpvOpIEqual, TYPE_INTEGER, LLVMIntEQ},
    {SpvOpINotEqual, TYPE_INTEGER, LLVMIntNE},
    {SpvOpUGreaterThan, TYPE_INTEGER, LLVMIntUGT},
    {SpvOpSGreaterThan, TYPE_INTEGER, LLVMIntSGT},
    {SpvOpUGreaterThanEqual, TYPE_INTEGER, LLVMIntUGE},
    {SpvOpSGreaterThanEqual, TYPE_INTEGER, LLVMIntSGE},
    {SpvOpULessThan, TYPE_INTEGER, LLVMIntULT},
    {SpvOpSLessThan, TYPE_INTEGER, LLVMIntSLT},
    {SpvOpULessThanEqual, TYPE_INTEGER, LLVMIntULE},
    {SpvOpSLessThanEqual, TYPE_INTEGER, LLVMIntSLE},
    {SpvOpLogicalEqual, TYPE_BOOL, LLVMIntEQ},
    {SpvOpLogicalNotEqual, TYPE_BOOL, LLVMIntNE},
    {SpvOpPtrEqual, TYPE_POINTER, LLVMIntEQ},
    {SpvOpPtrNotEqual, TYPE_POINTER, LLVMIntNE},
    {SpvOpFOrdEqual, TYPE_FLOAT, LLVMRealOEQ},
    {SpvOpFUnordEqual, TYPE_FLOAT, LLVMRealUEQ},
    {SpvOpFOrdNotEqual, TYPE_FLOAT, LLVMRealONE},
    {SpvOpFUnordNotEqual, TYPE_FLOAT, LLVMRealUNE},
    {SpvOpFOrdLessThan, TYPE_FLOAT, LLVMRealOLT},
    {SpvOpFUnordLessThan, TYPE_FLOAT, LLVMRealULT},
    {SpvOpFOrdGreaterThan, TYPE_FLOAT, LLVMRealOGT},
    {SpvOpFUnordGreaterThan, TYPE_FLOAT, LLVMRealUGT},
    {SpvOpFOrdLessThanEqual, TYPE_FLOAT, LLVMRealOLE},
    {SpvOpFUnordLessThanEqual, TYPE_FLOAT, LLVMRealULE},
    {SpvOpFOrdGreaterThanEqual, TYPE_FLOAT, LLVMRealOGE},
    {SpvOpFUnordGreaterThanEqual, TYPE_FLOAT, LLVMRealUGE},
    {SpvOpLessOrGreater, TYPE_FLOAT, LLVMRealONE},
    {SpvOpOrdered, TYPE_FLOAT, LLVMRealORD},
    {SpvOpUnordered, TYPE_FLOAT, LLVMRealUNO},
};

static const struct operation *look_up(const struct operation *table, size_t count, SpvOp opcode)
{
    for (size_t i = 0; i < count; i++)
        if (table[i].opcode == opcode)
            return &table[i];
    return NULL;
}

static LLVMFastMathFlags flags_of(struct reader *reader)
{
    uint32_t mode = spirv_result_decorations(reader)->fast_math;
    bool is_fast = reader->options->module.relaxed_math || mode & SpvFPFastMathModeFastMask;
    if (is_fast)
        mode |= SpvFPFastMathModeNSZMask | SpvFPFastMathModeAllowRecipMask;
    return (mode & SpvFPFastMathModeNotNaNMask ? LLVMFastMathNoNaNs : 0) |
           (mode & SpvFPFastMathModeNotInfMask ? LLVMFastMathNoInfs : 0) |
           (mode & SpvFPFastMathModeNSZMask ? LLVMFastMathNoSignedZeros : 0) |
           (mode & SpvFPFastMathModeAllowRecipMask ? LLVMFastMathAllowReciprocal : 0) |
           (mode & SpvFPFastMathModeAllowContractFastINTELMask ? LLVMFastMathAllowContract : 0) |
           (is_fast ? LLVMFastMathAllowReassoc | LLVMFastMathApproxFunc : 0) |
           (is_fast || reader->may_contract ? LLVMFastMathAllowContract : 0);
}

/* Adds the fast-math flags that the options and the result's decorations allow. */
static LLVMValueRef add_fast_math_flags(struct reader *reader, LLVMValueRef value)
{
    if (LLVMIsAInstruction(value) && LLVMCanValueUseFastMathFlags(value))
        LLVMSetFastMathFlags(value, flags_of(reader));
    return value;
}

/* Allows a single-precision division an error of 2.5 ulp, with the metadata that Clang uses, unless the build
 * options ask for correct rounding. */
static void set_division_accuracy(struct reader *reader, LLVMValueRef division, const struct type *type)
{
    if (spirv_scalar(type)->bits != 32 || reader->options->module.correctly_rounded_divide)
        return;
    LLVMMetadataRef ulps = LLVMValueAsMetadata(LLVMConstReal(spirv_scalar(type)->ir, 2.5));
    LLVMSetMetadata(division, ir_metadata_kind(division, "fpmath"),
                    LLVMMetadataAsValue(reader->context, LLVMMDNodeInContext2(reader->context, &ulps, 1)));
}

static LLVMValueRef build_binary(struct reader *reader, LLVMOpcode opcode, struct value left,
                                 LLVMValueRef right)
{
    LLVMValueRef result = LLVMBuildBinOp(reader->builder, opcode, left.ir, right, "");
    if (!LLVMIsAInstruction(result))
        return result;
    if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl) {
        LLVMSetNSW(result, spirv_result_decorations(reader)->no_signed_wrap);
        LLVMSetNUW(result, spirv_result_decorations(reader)->no_unsigned_wrap);
    } else if (opcode == LLVMFDiv) {
        set_division_accuracy(reader, result, left.type);
    }
    return add_fast_math_flags(reader, result);
}

static LLVMValueRef read_binary(struct reader *reader, const struct operation *operation)
{
    struct value left = spirv_vector_of(reader, 0, operation->kind);
    bool is_shift = operation->ir == LLVMShl || operation->ir == LLVMLShr || operation->ir == LLVMAShr;
    LLVMValueRef right =
        is_shift ? spirv_integer(reader, 1, left.type).ir : spirv_value_as(reader, 1, left.type);
    return build_binary(reader, operation->ir, left, right);
}

static LLVMValueRef read_comparison(struct reader *reader, const struct operation *operation)
{
    struct value left = spirv_vector_of(reader, 0, operation->kind);
    LLVMValueRef right = spirv_value_as(reader, 1, left.type);
    if (operation->kind == TYPE_FLOAT)
        return LLVMBuildFCmp(reader->builder, operation->ir, left.ir, right, "");
    return LLVMBuildICmp(reader->builder, operation->ir, left.ir, right, "");
}

static LLVMValueRef read_negation(struct reader *reader)
{
    struct value value = spirv_vector_of(reader, 0, TYPE_INTEGER);
    return build_binary(reader, LLVMSub, (struct value){LLVMConstNull(value.type->ir), value.type}, value.ir);
}

/* Translates OpSMod, whose result has the sign of the divisor. */
static LLVMValueRef read_integer_modulus(struct reader *reader)
{
    LLVMBuilderRef builder = reader->builder;
    struct value left = spirv_vector_of(reader, 0, TYPE_INTEGER);
    LLVMValueRef right = spirv_value_as(reader, 1, left.type), zero = LLVMConstNull(left.type->ir);
    LLVMValueRef remainder = LLVMBuildSRem(builder, left.ir, right, "");
    LLVMValueRef differs =
        LLVMBuildICmp(builder, LLVMIntSLT, LLVMBuildXor(builder, remainder, right, ""), zero, "");
    LLVMValueRef needs_adjustment =
        LLVMBuildAnd(builder, differs, LLVMBuildIsNotNull(builder, remainder, ""), "");
    return LLVMBuildSelect(builder, needs_adjustment, LLVMBuildAdd(builder, remainder, right, ""), remainder,
                           "");
}

/* Translates OpFRem, whose result has the sign of the dividend, and OpFMod, whose result has that of the
 * divisor. */
static LLVMValueRef read_float_remainder(struct reader *reader)
{
    LLVMBuilderRef builder = reader->builder;
    struct value left = spirv_vector_of(reader, 0, TYPE_FLOAT);
    struct value right = {spirv_value_as(reader, 1, left.type), left.type};
    struct value remainder = spirv_call(reader, left.type, "fmod", "s", SPIRV_LIST(left, right));
    if (reader->at->opcode == SpvOpFRem)
        return remainder.ir;
    struct value with_divisor_sign =
        spirv_call(reader, left.type, "copysign", "s", SPIRV_LIST(remainder, right));
    LLVMValueRef needs_adjustment =
        LLVMBuildFCmp(builder, LLVMRealONE, with_divisor_sign.ir, remainder.ir, "");
    return LLVMBuildSelect(builder, needs_adjustment, LLVMBuildFAdd(builder, remainder.ir, right.ir, ""),
                           with_divisor_sign.ir, "");
}

static LLVMValueRef read_scaling(struct reader *reader)
{
    struct value vector = spirv_vector_of(reader, 0, TYPE_FLOAT);
    LLVMValueRef factor = spirv_value_as(reader, 1, spirv_scalar(vector.type)), factors = NULL;
    for (uint32_t component = 0; component < spirv_components(vector.type); component++)
        factors = spirv_set_component(reader, vector.type, factors, component, factor);
    return build_binary(reader, LLVMFMul, vector, factors);
}

static LLVMValueRef reduce(struct reader *reader, LLVMOpcode opcode, struct value vector)
{
    struct value total = spirv_get_component(reader, vector, 0);
    for (uint32_t component = 1; component < spirv_components(vector.type); component++)
        total.ir = build_binary(reader, opcode, total, spirv_get_component(reader, vector, component).ir);
    return total.ir;
}

static LLVMValueRef read_dot(struct reader *reader)
{
    struct value left = spirv_vector_of(reader, 0, TYPE_FLOAT);
    struct value right = {spirv_value_as(reader, 1, left.type), left.type};
    if (spirv_components(left.type) <= 4)
        return spirv_call(reader, spirv_scalar(left.type), "dot", "s", SPIRV_LIST(left, right)).ir;
    return reduce(reader, LLVMFAdd,
                  (struct value){build_binary(reader, LLVMFMul, left, right.ir), left.type});
}

/* Translates OpIsNan and the like. The built-in function returns an int for a scalar, and for a vector
 * integers as wide as its components. */
static LLVMValueRef read_class_test(struct reader *reader, const char *name)
{
    struct value value = spirv_vector_of(reader, 0, TYPE_FLOAT);
    uint32_t components = spirv_components(value.type),
             bits = components > 1 ? value.type->element->bits : 32;
    const struct type *type =
        spirv_vector_type(reader, spirv_number_type(reader, TYPE_INTEGER, bits), components);
    return LLVMBuildIsNotNull(reader->builder, spirv_call(reader, type, name, "s", &value, 1).ir, "");
}

static LLVMValueRef read_select(struct reader *reader)
{
    struct value condition = spirv_vector_of(reader, 0, TYPE_BOOL), chosen = spirv_value(reader, 1);
    spirv_require(reader,
                  condition.type->kind == TYPE_BOOL ||
                      spirv_components(condition.type) == spirv_components(chosen.type),
                  "the condition has the wrong number of components");
    return LLVMBuildSelect(reader->builder, condition.ir, chosen.ir, spirv_value_as(reader, 2, chosen.type),
                           "");
}

static LLVMValueRef read_other(struct reader *reader)
{
    LLVMBuilderRef builder = reader->builder;
    switch (reader->at->opcode) {
    case SpvOpSNegate: return read_negation(reader);
    case SpvOpFNegate:
        return add_fast_math_flags(reader,
                                   LLVMBuildFNeg(builder, spirv_vector_of(reader, 0, TYPE_FLOAT).ir, ""));
    case SpvOpNot:               return LLVMBuildNot(builder, spirv_vector_of(reader, 0, TYPE_INTEGER).ir, "");
    case SpvOpLogicalNot:        return LLVMBuildNot(builder, spirv_vector_of(reader, 0, TYPE_BOOL).ir, "");
    case SpvOpSMod:              return read_integer_modulus(reader);
    case SpvOpFRem:
    case SpvOpFMod:              return read_float_remainder(reader);
    case SpvOpVectorTimesScalar: return read_scaling(reader);
    case SpvOpDot:               return read_dot(reader);
    case SpvOpAny:               return reduce(reader, LLVMOr, spirv_vector_of(reader, 0, TYPE_BOOL));
    case SpvOpAll:               return reduce(reader, LLVMAnd, spirv_vector_of(reader, 0, TYPE_BOOL));
    case SpvOpIsNan:             return read_class_test(reader, "isnan");
    case SpvOpIsInf:             return read_class_test(reader, "isinf");
    case SpvOpIsFinite:          return read_class_test(reader, "isfinite");
    case SpvOpIsNormal:          return read_class_test(reader, "isnormal");
    case SpvOpSignBitSet:        return read_class_test(reader, "signbit");
    case SpvOpSelect:            return read_select(reader);
    default:                     return NULL;
    }
}

bool spirv_read_arithmetic(struct reader *reader)
{
    const struct operation *binary = look_up(binaries, COUNT_OF(binaries), reader->at->opcode);
    const struct operation *comparison = look_up(comparisons, COUNT_OF(comparisons), reader->at->opcode);
    LLVMValueRef result = binary       ? read_binary(reader, binary)
                          : comparison ? read_comparison(reader, comparison)
                                       : read_other(reader);
    return spirv_define_if_read(reader, result);
}
