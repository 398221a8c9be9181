/* Translates the OpenCL.std extended instructions. They are the built-in functions of OpenCL C, with separate
 * instructions for signed and unsigned operands. */
#include "compiler/spirv/reader.h"

#include <spirv/unified1/OpenCL.std.h>

enum { FIRST_OPERAND = 2, MAX_OPERANDS = 4 };

/* The built-in function for each instruction number, with the `signs` that spirv_call takes. */
/* clang-format off */
static const struct {
    const char *name, *signs;
} functions[] = {
    [OpenCLstd_Acos] = {"acos", "s"}, {"acosh", "s"}, {"acospi", "s"}, {"asin", "s"}, {"asinh", "s"},
    {"asinpi", "s"}, {"atan", "s"}, {"atan2", "s"}, {"atanh", "s"}, {"atanpi", "s"}, {"atan2pi", "s"},
    {"cbrt", "s"}, {"ceil", "s"}, {"copysign", "s"}, {"cos", "s"}, {"cosh", "s"}, {"cospi", "s"},
    {"erfc", "s"}, {"erf", "s"}, {"exp", "s"}, {"exp2", "s"}, {"exp10", "s"}, {"expm1", "s"},
    {"fabs", "s"}, {"fdim", "s"}, {"floor", "s"}, {"fma", "s"}, {"fmax", "s"}, {"fmin", "s"},
    {"fmod", "s"}, {"fract", "s"}, {"frexp", "s"}, {"hypot", "s"}, {"ilogb", "s"}, {"ldexp", "s"},
    {"lgamma", "s"}, {"lgamma_r", "s"}, {"log", "s"}, {"log2", "s"}, {"log10", "s"}, {"log1p", "s"},
    {"logb", "s"}, {"mad", "s"}, {"maxmag", "s"}, {"minmag", "s"}, {"modf", "s"}, {"nan", "u"},
    {"nextafter", "s"}, {"pow", "s"}, {"pown", "s"}, {"powr", "s"}, {"remainder", "s"}, {"remquo", "s"},
    {"rint", "s"}, {"rootn", "s"}, {"round", "s"}, {"rsqrt", "s"}, {"sin", "s"}, {"sincos", "s"},
    {"sinh", "s"}, {"sinpi", "s"}, {"sqrt", "s"}, {"tan", "s"}, {"tanh", "s"}, {"tanpi", "s"},
    {"tgamma", "s"}, {"trunc", "s"}, {"half_cos", "s"}, {"half_divide", "s"}, {"half_exp", "s"},
    {"half_exp2", "s"}, {"half_exp10", "s"}, {"half_log", "s"}, {"half_log2", "s"}, {"half_log10", "s"},
    {"half_powr", "s"}, {"half_recip", "s"}, {"half_rsqrt", "s"}, {"half_sin", "s"}, {"half_sqrt", "s"},
    {"half_tan", "s"}, {"native_cos", "s"}, {"native_divide", "s"}, {"native_exp", "s"},
    {"native_exp2", "s"}, {"native_exp10", "s"}, {"native_log", "s"}, {"native_log2", "s"},
    {"native_log10", "s"}, {"native_powr", "s"}, {"native_recip", "s"}, {"native_rsqrt", "s"},
    {"native_sin", "s"}, {"native_sqrt", "s"}, {"native_tan", "s"}, {"clamp", "s"}, {"degrees", "s"},
    {"max", "s"}, {"min", "s"}, {"mix", "s"}, {"radians", "s"}, {"step", "s"}, {"smoothstep", "s"},
    {"sign", "s"}, {"cross", "s"}, {"distance", "s"}, {"length", "s"}, {"normalize", "s"},
    {"fast_distance", "s"}, {"fast_length", "s"}, {"fast_normalize", "s"},
    [OpenCLstd_SAbs] = {"abs", "s"}, {"abs_diff", "s"}, {"add_sat", "s"}, {"add_sat", "u"},
    {"hadd", "s"}, {"hadd", "u"}, {"rhadd", "s"}, {"rhadd", "u"}, {"clamp", "s"}, {"clamp", "u"},
    {"clz", "s"}, {"ctz", "s"}, {"mad_hi", "s"}, {"mad_sat", "u"}, {"mad_sat", "s"}, {"max", "s"},
    {"max", "u"}, {"min", "s"}, {"min", "u"}, {"mul_hi", "s"}, {"rotate", "s"}, {"sub_sat", "s"},
    {"sub_sat", "u"}, {"upsample", "u"}, {"upsample", "su"}, {"popcount", "s"}, {"mad24", "s"},
    {"mad24", "u"}, {"mul24", "s"}, {"mul24", "u"},
    [OpenCLstd_Shuffle] = {"shuffle", "su"}, {"shuffle2", "ssu"},
    [OpenCLstd_Bitselect] = {"bitselect", "s"}, {"select", "s"},
    [OpenCLstd_UAbs] = {"abs", "u"}, {"abs_diff", "u"}, {"mul_hi", "u"}, {"mad_hi", "u"},
};
/* clang-format on */

/* Returns the type that the built-in function returns. It is derived from the arguments, because the result
 * type in the module is not yet checked. */
static const struct type *result_for(struct reader *reader, uint32_t number, const struct value *arguments,
                                     uint32_t count)
{
    const struct type *last = arguments[count - 1].type, *scalar = spirv_scalar(arguments[0].type);
    switch (number) {
    case OpenCLstd_Distance:
    case OpenCLstd_Length:
    case OpenCLstd_Fast_distance:
    case OpenCLstd_Fast_length:   return scalar;
    case OpenCLstd_Step:
    case OpenCLstd_Smoothstep:    return last;
    case OpenCLstd_Ilogb:         scalar = reader->i32; break;
    case OpenCLstd_Nan:           scalar = spirv_number_type(reader, TYPE_FLOAT, scalar->bits); break;
    case OpenCLstd_U_Upsample:
    case OpenCLstd_S_Upsample:    scalar = spirv_number_type(reader, TYPE_INTEGER, 2 * scalar->bits); break;
    case OpenCLstd_Shuffle:
    case OpenCLstd_Shuffle2:      break;
    default:                      return arguments[0].type;
    }
    return spirv_vector_type(reader, scalar, spirv_components(last));
}

static LLVMValueRef read_function(struct reader *reader, uint32_t number)
{
    if (number >= COUNT_OF(functions) || !functions[number].name)
        spirv_fail(reader, "OpenCL.std has no instruction %u", number);
    uint32_t count = reader->at->count - FIRST_OPERAND;
    spirv_require(reader, count && count <= MAX_OPERANDS, "it has the wrong number of operands");
    struct value arguments[MAX_OPERANDS];
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = spirv_value(reader, FIRST_OPERAND + i);
    return spirv_call(reader, result_for(reader, number, arguments, count), functions[number].name,
                      functions[number].signs, arguments, count)
        .ir;
}

/* Reads the pointer operand of a vector load or store. Producers do not always cast it to the element type,
 * so that type is taken from the data. */
static struct value pointer_to_data(struct reader *reader, uint32_t index, const struct type *data,
                                    bool is_half)
{
    struct value pointer = spirv_value_of(reader, index, TYPE_POINTER);
    const struct type *element = is_half ? spirv_number_type(reader, TYPE_FLOAT, 16) : spirv_scalar(data);
    return (struct value){pointer.ir, spirv_pointer_type(reader, pointer.type->storage, element)};
}

static LLVMValueRef read_load(struct reader *reader, const char *stem, bool is_half)
{
    const struct type *type = spirv_result_type(reader);
    struct value arguments[] = {spirv_integer(reader, FIRST_OPERAND, reader->i64),
                                pointer_to_data(reader, FIRST_OPERAND + 1, type, is_half)};
    const char *name = arena_print(reader->arena, "%s%s", stem, spirv_width_suffix(reader, type));
    return spirv_call(reader, type, name, "uk", arguments, COUNT_OF(arguments)).ir;
}

static LLVMValueRef read_store(struct reader *reader, const char *stem, bool is_half)
{
    enum { MODE = FIRST_OPERAND + 3 };
    struct value data = spirv_value(reader, FIRST_OPERAND);
    struct value arguments[] = {data, spirv_integer(reader, FIRST_OPERAND + 1, reader->i64),
                                pointer_to_data(reader, FIRST_OPERAND + 2, data.type, is_half)};
    const char *mode =
        reader->at->count > MODE ? spirv_rounding_suffix(reader, spirv_word(reader, MODE)) : "";
    const char *name =
        arena_print(reader->arena, "%s%s%s", stem, spirv_width_suffix(reader, data.type), mode);
    return spirv_call(reader, reader->void_type, name, "sus", arguments, COUNT_OF(arguments)).ir;
}

static LLVMValueRef read_printf(struct reader *reader)
{
    LLVMTypeRef format = LLVMPointerTypeInContext(reader->context, SPACE_CONSTANT);
    LLVMTypeRef type = LLVMFunctionType(reader->i32->ir, &format, 1, true);
    LLVMValueRef function = LLVMGetNamedFunction(reader->ir, "printf");
    if (!function)
        function = LLVMAddFunction(reader->ir, "printf", type);
    spirv_require(reader, spirv_value(reader, FIRST_OPERAND).type->ir == format,
                  "the format is not in constant memory");

    /* As in OpenCL C, floating-point arguments are promoted to the widest type that the device has. */
    LLVMTypeRef promoted = compiler_target_has(reader->target, "cl_khr_fp64")
                               ? LLVMDoubleTypeInContext(reader->context)
                               : LLVMFloatTypeInContext(reader->context);
    uint32_t count = reader->at->count - FIRST_OPERAND;
    LLVMValueRef *arguments = ARENA_NEW(reader->arena, LLVMValueRef, count);
    for (uint32_t i = 0; i < count; i++) {
        struct value value = spirv_value(reader, FIRST_OPERAND + i);
        if (value.type->kind == TYPE_FLOAT)
            value.ir = LLVMBuildFPCast(reader->builder, value.ir, promoted, "");
        else if (value.type->kind == TYPE_BOOL)
            value.ir = LLVMBuildZExt(reader->builder, value.ir, reader->i32->ir, "");
        arguments[i] = value.ir;
    }
    return LLVMBuildCall2(reader->builder, type, function, arguments, count, "");
}

static LLVMValueRef read_result(struct reader *reader, uint32_t number)
{
    switch (number) {
    case OpenCLstd_Vloadn:      return read_load(reader, "vload", false);
    case OpenCLstd_Vload_half:
    case OpenCLstd_Vload_halfn: return read_load(reader, "vload_half", true);
    case OpenCLstd_Vloada_halfn:
        return read_load(
            reader, spirv_components(spirv_result_type(reader)) > 1 ? "vloada_half" : "vload_half", true);
    case OpenCLstd_Vstoren:         return read_store(reader, "vstore", false);
    case OpenCLstd_Vstore_half:
    case OpenCLstd_Vstore_half_r:
    case OpenCLstd_Vstore_halfn:
    case OpenCLstd_Vstore_halfn_r:  return read_store(reader, "vstore_half", true);
    case OpenCLstd_Vstorea_halfn:
    case OpenCLstd_Vstorea_halfn_r: return read_store(reader, "vstorea_half", true);
    case OpenCLstd_Printf:          return read_printf(reader);
    default:                        return read_function(reader, number);
    }
}

bool spirv_read_extended(struct reader *reader)
{
    if (reader->at->opcode != SpvOpExtInst)
        return false;
    uint32_t number = spirv_word(reader, 1);
    if (number != OpenCLstd_Prefetch)
        spirv_define(reader, read_result(reader, number));
    return true;
}
