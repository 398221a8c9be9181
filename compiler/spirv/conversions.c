/* Translates SPIR-V's conversions between numeric types and between pointer types. */
#include "compiler/spirv/reader.h"

static const struct conversion {
    SpvOp opcode;
    enum type_kind from, to;
    bool from_signed, to_signed, saturates;
} conversions[] = {
    {SpvOpUConvert, TYPE_INTEGER, TYPE_INTEGER, false, false, false},
    {SpvOpSConvert, TYPE_INTEGER, TYPE_INTEGER, true, true, false},
    {SpvOpSatConvertSToU, TYPE_INTEGER, TYPE_INTEGER, true, false, true},
    {SpvOpSatConvertUToS, TYPE_INTEGER, TYPE_INTEGER, false, true, true},
    {SpvOpConvertFToU, TYPE_FLOAT, TYPE_INTEGER, true, false, false},
    {SpvOpConvertFToS, TYPE_FLOAT, TYPE_INTEGER, true, true, false},
    {SpvOpConvertUToF, TYPE_INTEGER, TYPE_FLOAT, false, true, false},
    {SpvOpConvertSToF, TYPE_INTEGER, TYPE_FLOAT, true, true, false},
    {SpvOpFConvert, TYPE_FLOAT, TYPE_FLOAT, true, true, false},
};

const char *spirv_rounding_suffix(struct reader *reader, uint64_t mode)
{
    static const char *const suffixes[] = {"_rte", "_rtz", "_rtp", "_rtn"};
    spirv_require(reader, mode < COUNT_OF(suffixes), "the rounding mode is unknown");
    return suffixes[mode];
}

static LLVMValueRef convert_number(struct reader *reader, const struct conversion *conversion,
                                   struct value value, const struct type *type)
{
    spirv_require(reader, spirv_scalar(value.type)->kind == conversion->from,
                  "its operand has the wrong type");
    spirv_require(reader,
                  spirv_scalar(type)->kind == conversion->to &&
                      spirv_components(type) == spirv_components(value.type),
                  "its result type does not fit its operand");
    const struct decorations *decorations = spirv_result_decorations(reader);
    bool saturates = conversion->saturates || (decorations->is_saturated && conversion->to == TYPE_INTEGER);
    if (!saturates && !decorations->rounding) {
        LLVMOpcode cast =
            LLVMGetCastOpcode(value.ir, conversion->from_signed, type->ir, conversion->to_signed);
        return LLVMBuildCast(reader->builder, cast, value.ir, type->ir, "");
    }
    const char *name =
        arena_print(reader->arena, "convert_%s%s%s", spirv_type_name(reader, type, conversion->to_signed),
                    saturates ? "_sat" : "",
                    decorations->rounding ? spirv_rounding_suffix(reader, decorations->rounding - 1) : "");
    return spirv_call(reader, type, name, conversion->from_signed ? "s" : "u", &value, 1).ir;
}

static const struct type *with_components(struct reader *reader, const struct type *type, enum type_kind kind,
                                          uint32_t bits)
{
    return spirv_vector_type(reader, spirv_number_type(reader, kind, bits), spirv_components(type));
}

/* Converts between floats and the bits of bfloat16 numbers, which are 16-bit integers. */
static struct value convert_bfloat16(struct reader *reader, struct value value, bool to_float)
{
    const char *width = spirv_width_suffix(reader, value.type);
    const char *name = to_float
                           ? arena_print(reader->arena, "intel_convert_as_bfloat16%s_float%s", width, width)
                           : arena_print(reader->arena, "intel_convert_bfloat16%s_as_ushort%s", width, width);
    return spirv_call(
        reader, with_components(reader, value.type, to_float ? TYPE_FLOAT : TYPE_INTEGER, to_float ? 32 : 16),
        name, "u", &value, 1);
}

/* A conversion from or to bfloat16 passes through float. */
static LLVMValueRef read_number_conversion(struct reader *reader, const struct conversion *conversion)
{
    struct value value = spirv_value(reader, 0);
    const struct type *type = spirv_result_type(reader);
    if (spirv_scalar(value.type)->kind == TYPE_BFLOAT16) {
        value.type = with_components(reader, value.type, TYPE_INTEGER, 16);
        value = convert_bfloat16(reader, value, true);
    }
    if (spirv_scalar(type)->kind != TYPE_BFLOAT16)
        return convert_number(reader, conversion, value, type);

    spirv_require(reader, spirv_result_decorations(reader)->rounding <= SpvFPRoundingModeRTE + 1,
                  "a conversion to bfloat16 can only round to nearest");
    const struct type *floats = with_components(reader, type, TYPE_FLOAT, 32);
    return convert_bfloat16(reader, (struct value){convert_number(reader, conversion, value, floats), floats},
                            false)
        .ir;
}

static const struct type *result_of_kind(struct reader *reader, enum type_kind kind)
{
    const struct type *type = spirv_result_type(reader);
    spirv_require(reader, type->kind == kind, "its result has the wrong type");
    return type;
}

static uint32_t bits_in(const struct type *type)
{
    return spirv_scalar(type)->kind == TYPE_BOOL ? 0 : spirv_scalar(type)->bits * spirv_components(type);
}

static bool is_address(const struct type *type)
{
    return LLVMGetTypeKind(type->ir) == LLVMPointerTypeKind;
}

static LLVMValueRef cast_pointer(struct reader *reader, struct value pointer, const struct type *type)
{
    unsigned from = LLVMGetPointerAddressSpace(pointer.type->ir), to = LLVMGetPointerAddressSpace(type->ir);
    spirv_require(reader, from == to || from == SPACE_GENERIC || to == SPACE_GENERIC,
                  "a pointer cannot move between these storage classes");
    return LLVMBuildPointerCast(reader->builder, pointer.ir, type->ir, "");
}

static LLVMValueRef read_bitcast(struct reader *reader)
{
    LLVMBuilderRef builder = reader->builder;
    struct value value = spirv_value(reader, 0);
    const struct type *type = spirv_result_type(reader);
    if (is_address(value.type) && is_address(type))
        return cast_pointer(reader, value, type);
    if (value.type->kind == TYPE_POINTER)
        value = (struct value){LLVMBuildPtrToInt(builder, value.ir, reader->i64->ir, ""), reader->i64};
    const struct type *plain = type->kind == TYPE_POINTER ? reader->i64 : type;
    spirv_require(reader, bits_in(plain) && bits_in(plain) == bits_in(value.type),
                  "the two types differ in size");
    LLVMValueRef result = LLVMBuildBitCast(builder, value.ir, plain->ir, "");
    return plain == type ? result : LLVMBuildIntToPtr(builder, result, type->ir, "");
}

/* Translates OpGenericCastToPtrExplicit, which gives a null pointer if the operand points into another
 * space. */
static LLVMValueRef read_explicit_cast(struct reader *reader)
{
    struct value pointer = spirv_to_generic(reader, spirv_value_of(reader, 0, TYPE_POINTER));
    SpvStorageClass storage = spirv_word(reader, 1);
    const char *name = storage == SpvStorageClassCrossWorkgroup ? "__to_global"
                       : storage == SpvStorageClassWorkgroup    ? "__to_local"
                                                                : "__to_private";
    return spirv_call_symbol(reader, spirv_pointer_type(reader, storage, reader->void_type), name, &pointer,
                             1)
        .ir;
}

/* Translates OpGenericPtrMemSemantics. SPIR-V's bits for Workgroup and CrossWorkgroup memory are
 * CLK_LOCAL_MEM_FENCE and CLK_GLOBAL_MEM_FENCE shifted left by 8. */
static LLVMValueRef read_semantics(struct reader *reader)
{
    struct value pointer = spirv_to_generic(reader, spirv_value_of(reader, 0, TYPE_POINTER));
    pointer.type = spirv_pointer_type(reader, SpvStorageClassGeneric, reader->void_type);
    LLVMValueRef fence = spirv_call(reader, reader->i32, "get_fence", "s", &pointer, 1).ir;
    return LLVMBuildShl(reader->builder, fence, spirv_number(reader->i32, 8).ir, "");
}

static LLVMValueRef read_bfloat16_conversion(struct reader *reader, bool to_float)
{
    return convert_bfloat16(reader, spirv_vector_of(reader, 0, to_float ? TYPE_INTEGER : TYPE_FLOAT),
                            to_float)
        .ir;
}

static LLVMValueRef read_result(struct reader *reader)
{
    LLVMBuilderRef builder = reader->builder;
    for (size_t i = 0; i < COUNT_OF(conversions); i++)
        if (conversions[i].opcode == reader->at->opcode)
            return read_number_conversion(reader, &conversions[i]);
    switch (reader->at->opcode) {
    case SpvOpBitcast: return read_bitcast(reader);
    case SpvOpConvertPtrToU:
        return LLVMBuildPtrToInt(builder, spirv_value_of(reader, 0, TYPE_POINTER).ir,
                                 result_of_kind(reader, TYPE_INTEGER)->ir, "");
    case SpvOpConvertUToPtr:
        return LLVMBuildIntToPtr(builder, spirv_integer(reader, 0, reader->i64).ir,
                                 result_of_kind(reader, TYPE_POINTER)->ir, "");
    case SpvOpPtrCastToGeneric:
    case SpvOpGenericCastToPtr:
        return cast_pointer(reader, spirv_value_of(reader, 0, TYPE_POINTER),
                            result_of_kind(reader, TYPE_POINTER));
    case OP_CONVERT_F_TO_BF16:          return read_bfloat16_conversion(reader, false);
    case OP_CONVERT_BF16_TO_F:          return read_bfloat16_conversion(reader, true);
    case SpvOpGenericCastToPtrExplicit: return read_explicit_cast(reader);
    case SpvOpGenericPtrMemSemantics:   return read_semantics(reader);
    default:                            return NULL;
    }
}

bool spirv_read_conversion(struct reader *reader)
{
    return spirv_define_if_read(reader, read_result(reader));
}
