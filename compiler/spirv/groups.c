/* Translates SPIR-V's work-group and sub-group instructions. Operand 0 of each is the execution scope. */
#include "compiler/spirv/reader.h"

/* The reductions and scans, with the `signs` that spirv_call takes. */
static const struct reduction {
    /* The instruction that all work-items must reach, and the one that combines only the active ones. */
    SpvOp uniform, non_uniform;
    const char *name, *sign;
} reductions[] = {
    {SpvOpGroupIAdd, SpvOpGroupNonUniformIAdd, "add", "u"},
    {SpvOpGroupFAdd, SpvOpGroupNonUniformFAdd, "add", "u"},
    {SpvOpGroupFMin, SpvOpGroupNonUniformFMin, "min", "u"},
    {SpvOpGroupUMin, SpvOpGroupNonUniformUMin, "min", "u"},
    {SpvOpGroupSMin, SpvOpGroupNonUniformSMin, "min", "su"},
    {SpvOpGroupFMax, SpvOpGroupNonUniformFMax, "max", "u"},
    {SpvOpGroupUMax, SpvOpGroupNonUniformUMax, "max", "u"},
    {SpvOpGroupSMax, SpvOpGroupNonUniformSMax, "max", "su"},
    {SpvOpGroupIMulKHR, SpvOpGroupNonUniformIMul, "mul", "u"},
    {SpvOpGroupFMulKHR, SpvOpGroupNonUniformFMul, "mul", "u"},
    {SpvOpGroupBitwiseAndKHR, SpvOpGroupNonUniformBitwiseAnd, "and", "u"},
    {SpvOpGroupBitwiseOrKHR, SpvOpGroupNonUniformBitwiseOr, "or", "u"},
    {SpvOpGroupBitwiseXorKHR, SpvOpGroupNonUniformBitwiseXor, "xor", "u"},
    {SpvOpGroupLogicalAndKHR, SpvOpGroupNonUniformLogicalAnd, "logical_and", "su"},
    {SpvOpGroupLogicalOrKHR, SpvOpGroupNonUniformLogicalOr, "logical_or", "su"},
    {SpvOpGroupLogicalXorKHR, SpvOpGroupNonUniformLogicalXor, "logical_xor", "su"},
};

/* The sub-group instructions that take a value and perhaps 32-bit integers, and return the value's type. */
static const struct exchange {
    SpvOp opcode;
    const char *name, *signs;
} exchanges[] = {
    {SpvOpGroupNonUniformAll, "sub_group_non_uniform_all", "s"},
    {SpvOpGroupNonUniformAny, "sub_group_non_uniform_any", "s"},
    {SpvOpGroupNonUniformBroadcast, "sub_group_non_uniform_broadcast", "u"},
    {SpvOpGroupNonUniformBroadcastFirst, "sub_group_broadcast_first", "u"},
    {SpvOpGroupNonUniformShuffle, "sub_group_shuffle", "u"},
    {SpvOpGroupNonUniformShuffleXor, "sub_group_shuffle_xor", "u"},
    {SpvOpGroupNonUniformShuffleUp, "sub_group_shuffle_up", "u"},
    {SpvOpGroupNonUniformShuffleDown, "sub_group_shuffle_down", "u"},
};

static bool is_for_work_group(struct reader *reader)
{
    uint64_t scope = spirv_constant(reader, spirv_word(reader, 0));
    spirv_require(reader, scope == SpvScopeWorkgroup || scope == SpvScopeSubgroup,
                  "its scope is neither Workgroup nor Subgroup");
    return scope == SpvScopeWorkgroup;
}

static void require_sub_group(struct reader *reader)
{
    spirv_require(reader, !is_for_work_group(reader), "its scope must be Subgroup");
}

static const char *scoped(struct reader *reader, const char *name)
{
    return arena_print(reader->arena, "%s_group_%s", is_for_work_group(reader) ? "work" : "sub", name);
}

/* Converts a boolean to the int that the built-in functions take. Any other value is returned as it is. */
static struct value widen(struct reader *reader, struct value value)
{
    if (value.type->kind != TYPE_BOOL)
        return value;
    return (struct value){LLVMBuildZExt(reader->builder, value.ir, reader->i32->ir, ""), reader->i32};
}

static LLVMValueRef to_boolean(struct reader *reader, struct value value)
{
    return LLVMBuildIsNotNull(reader->builder, value.ir, "");
}

/* Calls a scalar built-in function on each component of arguments[0], and returns the vector of the
 * results. */
static LLVMValueRef call_per_component(struct reader *reader, const char *name, const char *signs,
                                       struct value *arguments, size_t count)
{
    struct value whole = arguments[0];
    LLVMValueRef results = NULL;
    for (uint32_t component = 0; component < spirv_components(whole.type); component++) {
        arguments[0] = widen(reader, spirv_get_component(reader, whole, component));
        struct value result = spirv_call(reader, arguments[0].type, name, signs, arguments, count);
        bool is_boolean = spirv_scalar(whole.type)->kind == TYPE_BOOL;
        results = spirv_set_component(reader, whole.type, results, component,
                                      is_boolean ? to_boolean(reader, result) : result.ir);
    }
    return results;
}

/* Calls a built-in function on operand `first`, with the operands after it as 32-bit integers. */
static LLVMValueRef call_with_numbers(struct reader *reader, const char *name, const char *signs,
                                      uint32_t first)
{
    struct value arguments[3] = {spirv_value(reader, first)};
    uint32_t count = reader->at->count - first;
    spirv_require(reader, count <= COUNT_OF(arguments), "it has too many operands");
    for (uint32_t i = 1; i < count; i++)
        arguments[i] = spirv_integer(reader, first + i, reader->i32);
    return call_per_component(reader, name, signs, arguments, count);
}

static LLVMValueRef read_reduction(struct reader *reader, const struct reduction *reduction)
{
    static const char *const results[] = {"reduce", "scan_inclusive", "scan_exclusive", "clustered_reduce"};
    uint32_t result = spirv_word(reader, 1);
    spirv_require(reader, result < COUNT_OF(results), "its group operation is not supported");
    /* OpenCL C has the products and the bitwise operations of a sub-group only in the non-uniform form. */
    bool lacks_uniform_form = reduction->uniform >= SpvOpGroupIMulKHR && !is_for_work_group(reader);
    bool is_non_uniform = (reader->at->opcode == reduction->non_uniform || lacks_uniform_form) &&
                          result != SpvGroupOperationClusteredReduce;
    const char *name = arena_print(reader->arena, "%s%s_%s", is_non_uniform ? "non_uniform_" : "",
                                   results[result], reduction->name);
    return call_with_numbers(reader, scoped(reader, name), reduction->sign, 2);
}

static LLVMValueRef read_broadcast(struct reader *reader)
{
    if (!is_for_work_group(reader))
        return call_with_numbers(reader, "sub_group_broadcast", "u", 1);
    struct value arguments[4] = {spirv_value(reader, 1)};
    uint32_t components = spirv_components(spirv_vector_of(reader, 2, TYPE_INTEGER).type);
    spirv_require(reader, components <= 3, "the id has more than three components");
    struct value id = spirv_integer(reader, 2, spirv_vector_type(reader, reader->i64, components));
    for (uint32_t i = 0; i < components; i++)
        arguments[1 + i] = spirv_get_component(reader, id, i);
    return call_per_component(reader, "work_group_broadcast", "u", arguments, 1 + components);
}

static LLVMValueRef read_all_equal(struct reader *reader)
{
    struct value value = spirv_value(reader, 1);
    LLVMValueRef all = spirv_number(reader->boolean, true).ir;
    for (uint32_t component = 0; component < spirv_components(value.type); component++) {
        struct value part = widen(reader, spirv_get_component(reader, value, component));
        struct value equal =
            spirv_call(reader, reader->i32, "sub_group_non_uniform_all_equal", "u", &part, 1);
        all = LLVMBuildAnd(reader->builder, all, to_boolean(reader, equal), "");
    }
    return all;
}

/* Calls a built-in function on the ballot in operand `index`, and on the bit index after it if there is
 * one. */
static LLVMValueRef query_ballot(struct reader *reader, const char *name, uint32_t index)
{
    struct value arguments[2] = {spirv_value(reader, index)};
    bool has_number = index + 1 < reader->at->count;
    if (has_number)
        arguments[1] = spirv_integer(reader, index + 1, reader->i32);
    struct value answer = spirv_call(reader, reader->i32, name, "u", arguments, has_number ? 2 : 1);
    const struct type *type = spirv_result_type(reader);
    return type->kind == TYPE_INTEGER ? LLVMBuildIntCast2(reader->builder, answer.ir, type->ir, false, "")
                                      : to_boolean(reader, answer);
}

static LLVMValueRef read_sub_group(struct reader *reader)
{
    static const char *const counts[] = {"sub_group_ballot_bit_count", "sub_group_ballot_inclusive_scan",
                                         "sub_group_ballot_exclusive_scan"};
    for (size_t i = 0; i < COUNT_OF(exchanges); i++)
        if (exchanges[i].opcode == reader->at->opcode)
            return call_with_numbers(reader, exchanges[i].name, exchanges[i].signs, 1);
    switch (reader->at->opcode) {
    case SpvOpGroupNonUniformElect:
        return to_boolean(reader, spirv_call(reader, reader->i32, "sub_group_elect", "s", NULL, 0));
    case SpvOpGroupNonUniformAllEqual: return read_all_equal(reader);
    case SpvOpGroupNonUniformRotateKHR:
        return call_with_numbers(
            reader, reader->at->count > 3 ? "sub_group_clustered_rotate" : "sub_group_rotate", "usu", 1);
    case SpvOpGroupNonUniformBallot:
        return spirv_call(reader, spirv_vector_type(reader, reader->i32, 4), "sub_group_ballot", "s",
                          SPIRV_LIST(widen(reader, spirv_value_of(reader, 1, TYPE_BOOL))))
            .ir;
    case SpvOpGroupNonUniformInverseBallot:    return query_ballot(reader, "sub_group_inverse_ballot", 1);
    case SpvOpGroupNonUniformBallotBitExtract: return query_ballot(reader, "sub_group_ballot_bit_extract", 1);
    case SpvOpGroupNonUniformBallotFindLSB:    return query_ballot(reader, "sub_group_ballot_find_lsb", 1);
    case SpvOpGroupNonUniformBallotFindMSB:    return query_ballot(reader, "sub_group_ballot_find_msb", 1);
    case SpvOpGroupNonUniformBallotBitCount:
        spirv_require(reader, spirv_word(reader, 1) < COUNT_OF(counts),
                      "its group operation is not supported");
        return query_ballot(reader, counts[spirv_word(reader, 1)], 2);
    default: return NULL;
    }
}

static LLVMValueRef read_async_copy(struct reader *reader)
{
    spirv_require(reader, is_for_work_group(reader), "its scope must be Workgroup");
    struct value to = spirv_value_of(reader, 1, TYPE_POINTER), from = spirv_value_of(reader, 2, TYPE_POINTER);
    from.type = spirv_pointer_type(reader, from.type->storage, to.type->element);
    struct value event = spirv_value_of(reader, 5, TYPE_EVENT);
    return spirv_call(reader, event.type, "async_work_group_strided_copy", "skuu",
                      SPIRV_LIST(to, from, spirv_integer(reader, 3, reader->i64),
                                 spirv_integer(reader, 4, reader->i64), event))
        .ir;
}

static LLVMValueRef read_result(struct reader *reader)
{
    SpvOp opcode = reader->at->opcode;
    for (size_t i = 0; i < COUNT_OF(reductions); i++)
        if (reductions[i].uniform == opcode || reductions[i].non_uniform == opcode)
            return read_reduction(reader, &reductions[i]);
    switch (opcode) {
    case SpvOpGroupAll:       return call_with_numbers(reader, scoped(reader, "all"), "s", 1);
    case SpvOpGroupAny:       return call_with_numbers(reader, scoped(reader, "any"), "s", 1);
    case SpvOpGroupBroadcast: return read_broadcast(reader);
    case SpvOpGroupAsyncCopy: return read_async_copy(reader);
    default:                  break;
    }
    LLVMValueRef result = read_sub_group(reader);
    if (result)
        require_sub_group(reader);
    return result;
}

bool spirv_read_group(struct reader *reader)
{
    if (reader->at->opcode == SpvOpGroupWaitEvents) {
        struct value events = spirv_to_generic(reader, spirv_value_of(reader, 2, TYPE_POINTER));
        spirv_call_symbol(reader, reader->void_type, "_Z17wait_group_eventsiP9ocl_event",
                          SPIRV_LIST(spirv_integer(reader, 1, reader->i32), events));
        return true;
    }
    return spirv_define_if_read(reader, read_result(reader));
}
