/* Translates SPIR-V's pipe instructions. Each has the operands of the function that Clang calls for the same
 * operation, in the same order. */
#include "compiler/spirv/reader.h"

enum { MAX_OPERANDS = 6 };

static const struct pipe_function {
    SpvOp opcode;
    const char *name;

    /* One letter for each operand and for the result: g is the scope, p the pipe, r a reservation, * a
     * pointer, i an integer, and - no result. */
    const char *operands;
    char result;
} functions[] = {
    {SpvOpReadPipe, "read_pipe_2", "p*ii", 'i'},
    {SpvOpWritePipe, "write_pipe_2", "p*ii", 'i'},
    {SpvOpReservedReadPipe, "read_pipe_4", "pri*ii", 'i'},
    {SpvOpReservedWritePipe, "write_pipe_4", "pri*ii", 'i'},
    {SpvOpReserveReadPipePackets, "reserve_read_pipe", "piii", 'r'},
    {SpvOpReserveWritePipePackets, "reserve_write_pipe", "piii", 'r'},
    {SpvOpCommitReadPipe, "commit_read_pipe", "prii", '-'},
    {SpvOpCommitWritePipe, "commit_write_pipe", "prii", '-'},
    {SpvOpGetNumPipePackets, "get_pipe_num_packets_ro", "pii", 'i'},
    {SpvOpGetMaxPipePackets, "get_pipe_max_packets_ro", "pii", 'i'},
    {SpvOpGroupReserveReadPipePackets, "reserve_read_pipe", "gpiii", 'r'},
    {SpvOpGroupReserveWritePipePackets, "reserve_write_pipe", "gpiii", 'r'},
    {SpvOpGroupCommitReadPipe, "commit_read_pipe", "gprii", '-'},
    {SpvOpGroupCommitWritePipe, "commit_write_pipe", "gprii", '-'},
};

static void read_function(struct reader *reader, const struct pipe_function *function)
{
    struct value arguments[MAX_OPERANDS];
    size_t count = 0;
    const char *group = "";
    for (uint32_t i = 0; function->operands[i]; i++) {
        switch (function->operands[i]) {
        case 'g':
            group = spirv_constant(reader, spirv_word(reader, i)) == SpvScopeSubgroup ? "sub_group_"
                                                                                      : "work_group_";
            break;
        case 'p': arguments[count++] = spirv_value_of(reader, i, TYPE_PIPE); break;
        case 'r': arguments[count++] = spirv_value_of(reader, i, TYPE_RESERVATION); break;
        case '*':
            arguments[count++] = spirv_to_generic(reader, spirv_value_of(reader, i, TYPE_POINTER));
            break;
        default: arguments[count++] = spirv_integer(reader, i, reader->i32); break;
        }
    }
    const struct type *type = function->result == 'i' ? reader->i32
                              : function->result == 'r'
                                  ? spirv_pointer_type(reader, SpvStorageClassGeneric, reader->void_type)
                                  : reader->void_type;
    struct value result = spirv_call_symbol(
        reader, type, arena_print(reader->arena, "__%s%s", group, function->name), arguments, count);
    if (type->kind != TYPE_VOID)
        spirv_define(reader, result.ir);
}

bool spirv_read_pipe(struct reader *reader)
{
    if (reader->at->opcode == SpvOpIsValidReserveId) {
        struct value reservation = spirv_value_of(reader, 0, TYPE_RESERVATION);
        spirv_define(reader,
                     spirv_call(reader, reader->boolean, "is_valid_reserve_id", "s", &reservation, 1).ir);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (functions[i].opcode == reader->at->opcode) {
            read_function(reader, &functions[i]);
            return true;
        }
    return false;
}
