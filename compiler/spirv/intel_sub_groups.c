/* Translates the shuffles and the block reads and writes of SPV_INTEL_subgroups. */
#include "compiler/spirv/reader.h"

/* Translates a shuffle whose first `sources` operands are data, and whose last is a lane or a distance. */
static LLVMValueRef read_shuffle(struct reader *reader, const char *name, uint32_t sources)
{
    const struct type *type = spirv_result_type(reader);
    struct value arguments[3];
    for (uint32_t i = 0; i < sources; i++)
        arguments[i] = (struct value){spirv_value_as(reader, i, type), type};
    arguments[sources] = spirv_integer(reader, sources, reader->i32);
    return spirv_call(reader, type, name, "u", arguments, sources + 1).ir;
}

/* Returns the name of the built-in function that reads or writes a block of values of this type. */
static const char *block_function(struct reader *reader, const char *verb, const struct type *data)
{
    static const char *const suffixes[] = {"uc", "us", "ui", "ul"};
    const struct type *element = spirv_scalar(data);
    spirv_require(reader, element->kind == TYPE_INTEGER, "a block must consist of integers");
    return arena_print(reader->arena, "intel_sub_group_block_%s_%s%.0u", verb,
                       suffixes[__builtin_ctz(element->bits / 8)],
                       data->kind == TYPE_VECTOR ? spirv_components(data) : 0);
}

/* Returns operand 0 as a pointer to the components of `data`, whichever type the module has it point to. */
static struct value block_start(struct reader *reader, const struct type *data)
{
    struct value pointer = spirv_value_of(reader, 0, TYPE_POINTER);
    return (struct value){pointer.ir, spirv_pointer_type(reader, pointer.type->storage, spirv_scalar(data))};
}

static LLVMValueRef read_block(struct reader *reader, const char *signs, const struct value *place,
                               size_t count)
{
    const struct type *type = spirv_result_type(reader);
    return spirv_call(reader, type, block_function(reader, "read", type), signs, place, count).ir;
}

/* The data is the last of the arguments. */
static void write_block(struct reader *reader, const char *signs, const struct value *arguments, size_t count)
{
    spirv_call(reader, reader->void_type, block_function(reader, "write", arguments[count - 1].type), signs,
               arguments, count);
}

static LLVMValueRef read_result(struct reader *reader)
{
    switch (reader->at->opcode) {
    case SpvOpSubgroupShuffleINTEL:     return read_shuffle(reader, "intel_sub_group_shuffle", 1);
    case SpvOpSubgroupShuffleXorINTEL:  return read_shuffle(reader, "intel_sub_group_shuffle_xor", 1);
    case SpvOpSubgroupShuffleDownINTEL: return read_shuffle(reader, "intel_sub_group_shuffle_down", 2);
    case SpvOpSubgroupShuffleUpINTEL:   return read_shuffle(reader, "intel_sub_group_shuffle_up", 2);
    case SpvOpSubgroupBlockReadINTEL:
        return read_block(reader, "c", SPIRV_LIST(block_start(reader, spirv_result_type(reader))));
    case SpvOpSubgroupImageBlockReadINTEL:
        return read_block(reader, "s",
                          SPIRV_LIST(spirv_value_of(reader, 0, TYPE_IMAGE), spirv_value(reader, 1)));
    default: return NULL;
    }
}

bool spirv_read_intel_sub_group(struct reader *reader)
{
    switch (reader->at->opcode) {
    case SpvOpSubgroupBlockWriteINTEL: {
        struct value data = spirv_value(reader, 1);
        write_block(reader, "u", SPIRV_LIST(block_start(reader, data.type), data));
        return true;
    }
    case SpvOpSubgroupImageBlockWriteINTEL:
        write_block(reader, "ssu",
                    SPIRV_LIST(spirv_value_of(reader, 0, TYPE_IMAGE), spirv_value(reader, 1),
                               spirv_value(reader, 2)));
        return true;
    default: return spirv_define_if_read(reader, read_result(reader));
    }
}
