/* Translates SPIR-V's bit instructions, its arithmetic with a double-width result, and its integer dot
 * products. */
#include "compiler/spirv/reader.h"

static LLVMValueRef read_count(struct reader *reader)
{
    struct value value = spirv_vector_of(reader, 0, TYPE_INTEGER);
    const struct type *type = spirv_result_type(reader);
    spirv_require(reader,
                  spirv_scalar(type)->kind == TYPE_INTEGER &&
                      spirv_components(type) == spirv_components(value.type),
                  "its result type does not fit its operand");
    LLVMValueRef count = spirv_call(reader, value.type, "popcount", "u", &value, 1).ir;
    return LLVMBuildIntCast2(reader->builder, count, type->ir, false, "");
}

/* Calls the bit-field function `name`. The instruction has `integers` operands of one type, followed by an
 * offset and a count if `has_field` is set. */
static LLVMValueRef read_field(struct reader *reader, const char *name, uint32_t integers, bool has_field)
{
    struct value arguments[4] = {spirv_vector_of(reader, 0, TYPE_INTEGER)};
    uint32_t count = integers + (has_field ? 2 : 0);
    for (uint32_t i = 1; i < count; i++)
        arguments[i] = spirv_integer(reader, i, i < integers ? arguments[0].type : reader->i32);
    return spirv_call(reader, arguments[0].type, name, "u", arguments, count).ir;
}

/* Translates the instructions that return a structure of two integers: the low half of the result, and then
 * the carry, the borrow or the high half. */
static LLVMValueRef read_extended_arithmetic(struct reader *reader)
{
    LLVMBuilderRef builder = reader->builder;
    SpvOp opcode = reader->at->opcode;
    struct value left = spirv_vector_of(reader, 0, TYPE_INTEGER);
    struct value right = {spirv_value_as(reader, 1, left.type), left.type};
    const struct type *type = spirv_result_type(reader);
    spirv_require(reader,
                  type->kind == TYPE_STRUCT && type->count == 2 && type->members[0]->ir == left.type->ir &&
                      type->members[1]->ir == left.type->ir,
                  "its result type does not fit its operands");
    LLVMValueRef low, high;
    if (opcode == SpvOpIAddCarry || opcode == SpvOpISubBorrow) {
        bool adds = opcode == SpvOpIAddCarry;
        low = LLVMBuildBinOp(builder, adds ? LLVMAdd : LLVMSub, left.ir, right.ir, "");
        high = LLVMBuildZExt(builder, LLVMBuildICmp(builder, LLVMIntULT, adds ? low : left.ir, right.ir, ""),
                             left.type->ir, "");
    } else {
        low = LLVMBuildMul(builder, left.ir, right.ir, "");
        high = spirv_call(reader, left.type, "mul_hi", opcode == SpvOpSMulExtended ? "s" : "u",
                          SPIRV_LIST(left, right))
                   .ir;
    }
    return LLVMBuildInsertValue(builder, LLVMBuildInsertValue(builder, LLVMGetPoison(type->ir), low, 0, ""),
                                high, 1, "");
}

static struct value packed_bytes(struct reader *reader, uint32_t index)
{
    struct value value = spirv_vector_of(reader, index, TYPE_INTEGER);
    uint32_t components = spirv_components(value.type);
    spirv_require(reader, components != 2 && components * spirv_scalar(value.type)->bits == 32,
                  "only four bytes can be multiplied");
    return (struct value){LLVMBuildBitCast(reader->builder, value.ir, reader->i32->ir, ""), reader->i32};
}

static LLVMValueRef read_dot(struct reader *reader, const char *name, const char *sign, bool accumulates)
{
    const struct type *type = spirv_result_type(reader);
    spirv_require(reader, type->kind == TYPE_INTEGER, "its result is not an integer");
    struct value bytes[] = {packed_bytes(reader, 0), packed_bytes(reader, 1)};
    LLVMValueRef sum = spirv_call(reader, reader->i32, name, "u", bytes, 2).ir;
    struct value result = {LLVMBuildIntCast2(reader->builder, sum, type->ir, true, ""), type};
    if (!accumulates)
        return result.ir;
    return spirv_call(reader, type, "add_sat", sign,
                      SPIRV_LIST(result, {spirv_value_as(reader, 2, type), type}))
        .ir;
}

static LLVMValueRef read_result(struct reader *reader)
{
    SpvOp opcode = reader->at->opcode;
    switch (opcode) {
    case SpvOpBitCount:         return read_count(reader);
    case SpvOpBitReverse:       return read_field(reader, "bit_reverse", 1, false);
    case SpvOpBitFieldInsert:   return read_field(reader, "bitfield_insert", 2, true);
    case SpvOpBitFieldSExtract: return read_field(reader, "bitfield_extract_signed", 1, true);
    case SpvOpBitFieldUExtract: return read_field(reader, "bitfield_extract_unsigned", 1, true);
    case SpvOpIAddCarry:
    case SpvOpISubBorrow:
    case SpvOpUMulExtended:
    case SpvOpSMulExtended:     return read_extended_arithmetic(reader);
    case SpvOpSDot:
    case SpvOpSDotAccSat:       return read_dot(reader, "dot_4x8packed_ss_int", "s", opcode != SpvOpSDot);
    case SpvOpUDot:
    case SpvOpUDotAccSat:       return read_dot(reader, "dot_4x8packed_uu_uint", "u", opcode != SpvOpUDot);
    case SpvOpSUDot:
    case SpvOpSUDotAccSat:      return read_dot(reader, "dot_4x8packed_su_int", "s", opcode != SpvOpSUDot);
    default:                    return NULL;
    }
}

bool spirv_read_bits(struct reader *reader)
{
    return spirv_define_if_read(reader, read_result(reader));
}
