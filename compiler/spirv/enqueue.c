/* Translates SPIR-V's instructions for device-side enqueue. Most become one call of a function that the
 * device provides. */
#include "compiler/spirv/reader.h"

/* RANGE_SIZE is the size of ndrange_t in bytes. */
enum { RANGE_SIZE = 80, MAX_OPERANDS = 4 };

static const struct enqueue_function {
    SpvOp opcode;
    const char *symbol;

    /* One letter for each operand and for the result: q is a queue, e an event, * a generic pointer, g a
     * global pointer, i an integer, b a boolean, and - no result. */
    const char *operands;
    char result;
} functions[] = {
    {SpvOpEnqueueMarker, "_Z14enqueue_marker9ocl_queuejPK12ocl_clkeventPS0_", "qi**", 'i'},
    {SpvOpRetainEvent, "_Z12retain_event12ocl_clkevent", "e", '-'},
    {SpvOpReleaseEvent, "_Z13release_event12ocl_clkevent", "e", '-'},
    {SpvOpCreateUserEvent, "_Z17create_user_eventv", "", '*'},
    {SpvOpIsValidEvent, "_Z14is_valid_event12ocl_clkevent", "e", 'b'},
    {SpvOpSetUserEventStatus, "_Z21set_user_event_status12ocl_clkeventi", "ei", '-'},
    {SpvOpCaptureEventProfilingInfo, "_Z28capture_event_profiling_info12ocl_clkeventiPU3AS1v", "eig", '-'},
    {SpvOpGetDefaultQueue, "_Z17get_default_queuev", "", '*'},
};

static const struct type *any_pointer(struct reader *reader)
{
    return spirv_pointer_type(reader, SpvStorageClassGeneric, reader->void_type);
}

static struct value operand(struct reader *reader, uint32_t index, char kind)
{
    switch (kind) {
    case 'q': return spirv_value_of(reader, index, TYPE_QUEUE);
    case 'e': return spirv_value_of(reader, index, TYPE_DEVICE_EVENT);
    case 'g': return spirv_value_of(reader, index, TYPE_POINTER);
    case '*': return spirv_to_generic(reader, spirv_value_of(reader, index, TYPE_POINTER));
    default:  return spirv_integer(reader, index, reader->i32);
    }
}

static void read_function(struct reader *reader, const struct enqueue_function *function)
{
    struct value arguments[MAX_OPERANDS];
    uint32_t count = 0;
    for (; function->operands[count]; count++)
        arguments[count] = operand(reader, count, function->operands[count]);
    const struct type *type = function->result == 'i'   ? reader->i32
                              : function->result == 'b' ? reader->boolean
                              : function->result == '*' ? any_pointer(reader)
                                                        : reader->void_type;
    struct value result = spirv_call_symbol(reader, type, function->symbol, arguments, count);
    if (type->kind != TYPE_VOID)
        spirv_define(reader, result.ir);
}

static void require_range(struct reader *reader, const struct type *type)
{
    spirv_require(reader,
                  type->kind == TYPE_STRUCT && LLVMABISizeOfType(reader->layout, type->ir) == RANGE_SIZE,
                  "the range is not laid out as ndrange_t is");
}

/* Returns the address of an ndrange_t operand. Some producers pass the structure, and others its address. */
static struct value range_address(struct reader *reader, uint32_t index)
{
    struct value range = spirv_value(reader, index);
    if (range.type->kind == TYPE_POINTER)
        return spirv_to_generic(reader, range);
    require_range(reader, range.type);
    LLVMValueRef copy = spirv_allocate(reader, range.type);
    LLVMBuildStore(reader->builder, range.ir, copy);
    return (struct value){copy, any_pointer(reader)};
}

static LLVMValueRef word_at(struct reader *reader, LLVMValueRef words, uint32_t index)
{
    return LLVMBuildInBoundsGEP2(reader->builder, reader->i64->ir, words,
                                 (LLVMValueRef[]){spirv_number(reader->i64, index).ir}, 1, "");
}

static LLVMValueRef build_range(struct reader *reader)
{
    /* Where ndrange_t has the global size, the local size and the global offset, in 64-bit words. */
    static const uint32_t offsets[] = {4, 7, 1};
    const struct type *type = spirv_result_type(reader), *sizes = spirv_value(reader, 0).type;
    require_range(reader, type);
    bool is_array = sizes->kind == TYPE_ARRAY;
    spirv_require(reader, (is_array ? sizes->element : sizes)->ir == reader->i64->ir && sizes->count <= 3,
                  "its operands are not one to three sizes");
    LLVMValueRef range = spirv_allocate(reader, type);
    LLVMBuildStore(reader->builder, LLVMConstNull(type->ir), range);
    LLVMBuildStore(reader->builder, spirv_number(reader->i32, is_array ? sizes->count : 1).ir, range);
    for (uint32_t i = 0; i < COUNT_OF(offsets); i++)
        LLVMBuildStore(reader->builder, spirv_value_as(reader, i, sizes), word_at(reader, range, offsets[i]));
    return LLVMBuildLoad2(reader->builder, type->ir, range, "");
}

/* Stores the sizes of a block's local arguments, which start at operand `first`, in a private array, and
 * returns its address. Some producers pass each size, and others its address. */
static struct value store_local_sizes(struct reader *reader, uint32_t first)
{
    struct type array = {.kind = TYPE_ARRAY,
                         .ir = LLVMArrayType2(reader->i64->ir, reader->at->count - first + 1)};
    LLVMValueRef sizes = spirv_allocate(reader, &array);
    for (uint32_t i = first; i < reader->at->count; i++) {
        struct value size = spirv_value(reader, i);
        size.ir = size.type->kind == TYPE_POINTER
                      ? LLVMBuildLoad2(reader->builder, reader->i64->ir, size.ir, "")
                      : spirv_integer(reader, i, reader->i64).ir;
        LLVMBuildStore(reader->builder, size.ir, word_at(reader, sizes, i - first));
    }
    return (struct value){sizes, any_pointer(reader)};
}

static LLVMValueRef enqueue_kernel(struct reader *reader)
{
    static const char kinds[] = "qi-i**-*ii";
    enum { RANGE = 2, FUNCTION = 6, LOCAL_SIZES = sizeof kinds - 1 };
    struct value arguments[LOCAL_SIZES + 2];
    for (uint32_t i = 0; i < LOCAL_SIZES; i++)
        if (kinds[i] != '-')
            arguments[i] = operand(reader, i, kinds[i]);
    arguments[RANGE] = range_address(reader, RANGE);
    const struct entity *block = spirv_find(reader, spirv_word(reader, FUNCTION), ENTITY_FUNCTION);
    arguments[FUNCTION] = (struct value){block->value.ir, any_pointer(reader)};
    arguments[LOCAL_SIZES] = spirv_number(reader->i32, reader->at->count - LOCAL_SIZES);
    arguments[LOCAL_SIZES + 1] = store_local_sizes(reader, LOCAL_SIZES);
    return spirv_call_symbol(reader, reader->i32, "__enqueue_block", arguments, COUNT_OF(arguments)).ir;
}

/* Calls a sub-group query for an ND-range. The result does not depend on the block, so none is passed. */
static LLVMValueRef query_range(struct reader *reader, const char *symbol)
{
    struct value none = {LLVMConstNull(any_pointer(reader)->ir), any_pointer(reader)};
    return spirv_call_symbol(reader, reader->i32, symbol, SPIRV_LIST(range_address(reader, 0), none, none))
        .ir;
}

static LLVMValueRef size_for_sub_groups(struct reader *reader)
{
    LLVMBuilderRef builder = reader->builder;
    const struct compiler_target *target = reader->target;
    LLVMValueRef count = spirv_integer(reader, 0, reader->i32).ir;
    LLVMValueRef max_count = spirv_number(reader->i32, target->max_group_size / target->sub_group_size).ir;
    LLVMValueRef size =
        LLVMBuildMul(builder, count, spirv_number(reader->i32, target->sub_group_size).ir, "");
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULE, count, max_count, ""), size,
                           spirv_number(reader->i32, 0).ir, "");
}

static LLVMValueRef read_result(struct reader *reader)
{
    const struct compiler_target *target = reader->target;
    switch (reader->at->opcode) {
    case SpvOpBuildNDRange:  return build_range(reader);
    case SpvOpEnqueueKernel: return enqueue_kernel(reader);
    case SpvOpGetKernelNDrangeSubGroupCount:
        return query_range(reader, "__get_kernel_sub_group_count_for_ndrange_impl");
    case SpvOpGetKernelNDrangeMaxSubGroupSize:
        return query_range(reader, "__get_kernel_max_sub_group_size_for_ndrange_impl");
    case SpvOpGetKernelWorkGroupSize: return spirv_number(reader->i32, target->max_group_size).ir;
    case SpvOpGetKernelPreferredWorkGroupSizeMultiple:
        return spirv_number(reader->i32, target->sub_group_size).ir;
    case SpvOpGetKernelMaxNumSubgroups:
        return spirv_number(reader->i32, target->max_group_size / target->sub_group_size).ir;
    case SpvOpGetKernelLocalSizeForSubgroupCount: return size_for_sub_groups(reader);
    default:                                      return NULL;
    }
}

bool spirv_read_enqueue(struct reader *reader)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (functions[i].opcode == reader->at->opcode) {
            read_function(reader, &functions[i]);
            return true;
        }
    return spirv_define_if_read(reader, read_result(reader));
}
