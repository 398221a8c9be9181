/* Checked access to the ids of a SPIR-V module and to the operands of its current instruction. */
#include "compiler/spirv/reader.h"

#include <string.h>

void spirv_fail(struct reader *reader, const char *format, ...)
{
    const struct instruction *at = reader->at;
    const char *name = spirv_opcode_name(at->opcode);
    if (name)
        bytes_print(reader->log, "error: SPIR-V Op%s at word %u: ", name, at->position);
    else
        bytes_print(reader->log, "error: SPIR-V opcode %u at word %u: ", at->opcode, at->position);
    va_list arguments;
    va_start(arguments, format);
    bytes_print_list(reader->log, format, arguments);
    va_end(arguments);
    bytes_print(reader->log, "\n");
    longjmp(reader->failure, 1);
}

void spirv_require(struct reader *reader, bool condition, const char *message)
{
    if (!condition)
        spirv_fail(reader, "%s", message);
}

const char *spirv_name_or_number(struct reader *reader, const char *name, uint32_t number)
{
    return name ? name : arena_print(reader->arena, "%u", number);
}

struct entity *spirv_entity(struct reader *reader, uint32_t id)
{
    /* The map's keys are pointers other than NULL, so the id is made to look like an aligned address. */
    const void *key = (const void *)(((uintptr_t)id + 1) * 16); /* NOLINT(performance-no-int-to-ptr) */
    struct entity *entity = map_get(&reader->entities, key);
    if (!entity) {
        entity = ARENA_NEW(reader->arena, struct entity, 1);
        map_put(&reader->entities, key, entity);
    }
    return entity;
}

struct entity *spirv_find(struct reader *reader, uint32_t id, enum entity_kind kind)
{
    static const char *const kinds[] = {[ENTITY_TYPE] = "a type",
                                        [ENTITY_VALUE] = "a value",
                                        [ENTITY_FUNCTION] = "a function",
                                        [ENTITY_LABEL] = "a label",
                                        [ENTITY_SET] = "an instruction set"};
    struct entity *entity = spirv_entity(reader, id);
    if (entity->kind != kind || (entity->function && entity->function != reader->function))
        spirv_fail(reader, "%%%u is not %s that is defined here", id, kinds[kind]);
    return entity;
}

struct entity *spirv_create(struct reader *reader, enum entity_kind kind)
{
    struct entity *entity = spirv_entity(reader, reader->at->result);
    spirv_require(reader, entity->kind == ENTITY_NONE, "its result is defined twice");
    entity->kind = kind;
    return entity;
}

const struct type *spirv_result_type(struct reader *reader)
{
    return spirv_find(reader, reader->at->type, ENTITY_TYPE)->value.type;
}

const struct decorations *spirv_result_decorations(struct reader *reader)
{
    return &spirv_entity(reader, reader->at->result)->decorations;
}

void spirv_define(struct reader *reader, LLVMValueRef value)
{
    const struct type *type = spirv_result_type(reader);
    spirv_require(reader, LLVMTypeOf(value) == type->ir, "its result type does not fit its operands");
    if (type->kind == TYPE_VOID)
        return;
    struct entity *entity = spirv_create(reader, ENTITY_VALUE);
    entity->value = (struct value){value, type};
    entity->function = LLVMIsConstant(value) ? NULL : reader->function;
}

bool spirv_define_if_read(struct reader *reader, LLVMValueRef value)
{
    if (value)
        spirv_define(reader, value);
    return value;
}

uint32_t spirv_word(struct reader *reader, uint32_t index)
{
    spirv_require(reader, index < reader->at->count, "an operand is missing");
    return reader->at->operands[index];
}

const char *spirv_text(struct reader *reader, uint32_t index, uint32_t *next_index)
{
    spirv_word(reader, index);
    const char *text = (const char *)&reader->at->operands[index];
    size_t available = (reader->at->count - index) * sizeof(uint32_t), length = strnlen(text, available);
    spirv_require(reader, length < available, "a string has no end");
    if (next_index)
        *next_index = index + length / sizeof(uint32_t) + 1;
    return text;
}

const struct type *spirv_type(struct reader *reader, uint32_t index)
{
    return spirv_find(reader, spirv_word(reader, index), ENTITY_TYPE)->value.type;
}

/* Returns the address of a private copy of a built-in variable. Such a variable has no memory of its own, so
 * every use other than a load needs a copy. */
static struct value copy_built_in(struct reader *reader, const struct entity *variable)
{
    spirv_require(reader, reader->at->opcode != SpvOpPhi, "a built-in variable cannot be an operand");
    spirv_require(reader, LLVMGetPointerAddressSpace(variable->value.type->ir) == SPACE_GENERIC,
                  "a built-in variable outside the storage class Input can only be loaded");
    LLVMValueRef value = spirv_load_built_in(reader, variable);
    LLVMValueRef copy = spirv_allocate(reader, variable->value.type->element);
    LLVMBuildStore(reader->builder, value, copy);
    return (struct value){copy, variable->value.type};
}

struct value spirv_value(struct reader *reader, uint32_t index)
{
    uint32_t id = spirv_word(reader, index);
    const struct entity *entity = spirv_entity(reader, id);
    if (entity->kind == ENTITY_BUILT_IN)
        return copy_built_in(reader, entity);
    return spirv_find(reader, id, ENTITY_VALUE)->value;
}

static struct value check_operand(struct reader *reader, uint32_t index, struct value value, bool fits)
{
    if (!fits)
        spirv_fail(reader, "%%%u has the wrong type", spirv_word(reader, index));
    return value;
}

LLVMValueRef spirv_value_as(struct reader *reader, uint32_t index, const struct type *type)
{
    struct value value = spirv_value(reader, index);
    return check_operand(reader, index, value, value.type->ir == type->ir).ir;
}

struct value spirv_value_of(struct reader *reader, uint32_t index, enum type_kind kind)
{
    struct value value = spirv_value(reader, index);
    return check_operand(reader, index, value, value.type->kind == kind);
}

struct value spirv_vector_of(struct reader *reader, uint32_t index, enum type_kind kind)
{
    struct value value = spirv_value(reader, index);
    return check_operand(reader, index, value, spirv_scalar(value.type)->kind == kind);
}

struct value spirv_integer(struct reader *reader, uint32_t index, const struct type *converted_to)
{
    struct value value = spirv_vector_of(reader, index, TYPE_INTEGER);
    check_operand(reader, index, value, spirv_components(value.type) == spirv_components(converted_to));
    return (struct value){LLVMBuildIntCast2(reader->builder, value.ir, converted_to->ir, false, ""),
                          converted_to};
}

uint64_t spirv_constant(struct reader *reader, uint32_t id)
{
    struct value value = spirv_find(reader, id, ENTITY_VALUE)->value;
    if (value.type->kind != TYPE_INTEGER || !LLVMIsAConstantInt(value.ir))
        spirv_fail(reader, "%%%u is not an integer constant", id);
    return LLVMConstIntGetZExtValue(value.ir);
}
