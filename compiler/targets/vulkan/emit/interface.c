/* Declares the variables through which the shader meets its launch and its memory: built-in inputs, push
 * constants and arrays. Each is declared when it is first used. */
#include "compiler/targets/vulkan/emit/emitter.h"

static uint32_t add_variable(struct emitter *emitter, SpvStorageClass storage, uint32_t type)
{
    bool is_global = storage != SpvStorageClassFunction;
    uint32_t variable =
        writer_define(&emitter->writer, is_global ? SECTION_GLOBALS : SECTION_VARIABLES, SpvOpVariable,
                      emitter_pointer_type(emitter, storage, type), WORDS(storage));
    if (is_global)
        ARRAY_PUSH(emitter->arena, emitter->interface, variable);
    return variable;
}

/* Returns the type of a block that holds only an array, with no gaps. */
static uint32_t array_block(struct emitter *emitter, LLVMTypeRef element, uint32_t length)
{
    struct writer *writer = &emitter->writer;
    uint32_t array = writer_define(writer, SECTION_GLOBALS, SpvOpTypeArray, 0,
                                   WORDS(emitter_type(emitter, element), length));
    uint32_t block = writer_define(writer, SECTION_GLOBALS, SpvOpTypeStruct, 0, WORDS(array));
    emit_decoration(
        emitter, WORDS(array, SpvDecorationArrayStride, LLVMABISizeOfType(emitter->vulkan->layout, element)));
    emit_decoration(emitter, WORDS(block, SpvDecorationBlock));
    writer_add(writer, SECTION_DECORATIONS, SpvOpMemberDecorate, WORDS(block, 0, SpvDecorationOffset, 0));
    return block;
}

uint32_t emitter_input(struct emitter *emitter, SpvBuiltIn built_in, unsigned component)
{
    if (built_in == SpvBuiltInWorkgroupSize)
        return emitter->group_size[component];
    LLVMTypeRef word = emitter->vulkan->i32;
    bool is_scalar =
        built_in == SpvBuiltInLocalInvocationIndex || built_in == SpvBuiltInSubgroupLocalInvocationId;
    uint32_t type = emitter_type(emitter, is_scalar ? word : LLVMVectorType(word, 3));
    size_t index = 0;
    while (emitter->inputs[index].variable && emitter->inputs[index].built_in != built_in)
        index++;
    if (!emitter->inputs[index].variable) {
        emitter->inputs[index].built_in = built_in;
        emitter->inputs[index].variable = add_variable(emitter, SpvStorageClassInput, type);
        emit_decoration(emitter, WORDS(emitter->inputs[index].variable, SpvDecorationBuiltIn, built_in));
    }
    uint32_t value = emit(emitter, SpvOpLoad, type, WORDS(emitter->inputs[index].variable));
    return is_scalar
               ? value
               : emit(emitter, SpvOpCompositeExtract, emitter_type(emitter, word), WORDS(value, component));
}

uint32_t emitter_pushed_word(struct emitter *emitter, unsigned word)
{
    const struct vulkan *vulkan = emitter->vulkan;
    if (!emitter->pushed) {
        uint32_t block =
            array_block(emitter, vulkan->i32, emitter_u32(emitter, vulkan->pushed_size / sizeof(uint32_t)));
        emitter->pushed = add_variable(emitter, SpvStorageClassPushConstant, block);
    }
    uint32_t type = emitter_type(emitter, vulkan->i32), member = emitter_u32(emitter, 0),
             index = emitter_u32(emitter, word);
    uint32_t pointer =
        emit(emitter, SpvOpAccessChain, emitter_pointer_type(emitter, SpvStorageClassPushConstant, type),
             WORDS(emitter->pushed, member, index));
    return emit(emitter, SpvOpLoad, type, WORDS(pointer));
}

/* ---- Arrays ---- */

/* An array has at least one element, even if the launch has no local memory. */
static uint32_t array_length(struct emitter *emitter, const struct vulkan_array *array)
{
    struct writer *writer = &emitter->writer;
    uint32_t unit = LLVMABISizeOfType(emitter->vulkan->layout, array->element);
    if (!array->has_arguments)
        return emitter_u32(emitter, MAX(divide_up(array->size, unit), 1));

    uint32_t type = emitter_type(emitter, emitter->vulkan->i32), one = emitter_u32(emitter, 1);
    if (!emitter->dynamic_local) {
        emitter->dynamic_local =
            writer_define(writer, SECTION_GLOBALS, SpvOpSpecConstant, type, WORDS(WIDEST_ACCESS));
        emit_decoration(emitter, WORDS(emitter->dynamic_local, SpvDecorationSpecId, VULKAN_DYNAMIC_LOCAL_ID));
    }
    uint32_t bytes =
        writer_share(writer, SpvOpSpecConstantOp, type,
                     WORDS(SpvOpIAdd, emitter->dynamic_local, emitter_u32(emitter, array->size + unit - 1)));
    uint32_t length =
        writer_share(writer, SpvOpSpecConstantOp, type, WORDS(SpvOpUDiv, bytes, emitter_u32(emitter, unit)));
    if (array->size)
        return length;
    uint32_t is_empty = writer_share(writer, SpvOpSpecConstantOp, emitter_type(emitter, emitter->vulkan->i1),
                                     WORDS(SpvOpULessThan, length, one));
    return writer_share(writer, SpvOpSpecConstantOp, type, WORDS(SpvOpSelect, is_empty, one, length));
}

/* Blocks of local memory all start at the same address. */
static uint32_t declare_view(struct emitter *emitter, const struct vulkan_array *array)
{
    struct writer *writer = &emitter->writer;
    unsigned unit = LLVMABISizeOfType(emitter->vulkan->layout, array->element);
    writer_require(writer, SpvCapabilityWorkgroupMemoryExplicitLayoutKHR,
                   "SPV_KHR_workgroup_memory_explicit_layout");
    if (unit < sizeof(uint32_t))
        writer_require(writer,
                       unit == 1 ? SpvCapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR
                                 : SpvCapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR,
                       NULL);
    uint32_t variable = add_variable(emitter, SpvStorageClassWorkgroup,
                                     array_block(emitter, array->element, array_length(emitter, array)));
    emit_decoration(emitter, WORDS(variable, SpvDecorationAliased));
    return variable;
}

uint32_t emitter_element(struct emitter *emitter, const struct vulkan_array *array, uint32_t index)
{
    bool is_local = array->space == SPACE_LOCAL,
         is_view = is_local && vulkan_has(emitter->vulkan, VULKAN_LOCAL_LAYOUT);
    SpvStorageClass storage = is_local          ? SpvStorageClassWorkgroup
                              : array->function ? SpvStorageClassFunction
                                                : SpvStorageClassPrivate;
    uint32_t element = emitter_type(emitter, array->element), *variable = &emitter->arrays[array->number];
    if (!*variable && is_view)
        *variable = declare_view(emitter, array);
    else if (!*variable)
        *variable = add_variable(
            emitter, storage,
            writer_share(&emitter->writer, SpvOpTypeArray, 0, WORDS(element, array_length(emitter, array))));
    uint32_t type = emitter_pointer_type(emitter, storage, element);
    return emit(emitter, SpvOpAccessChain, type,
                is_view ? WORDS(*variable, emitter_u32(emitter, 0), index) : WORDS(*variable, index));
}
