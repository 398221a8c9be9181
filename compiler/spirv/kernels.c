/* Translates SPIR-V entry points. Each becomes a kernel that has the metadata that Clang would give it, and
 * that calls the module's function. */
#include "compiler/spirv/reader.h"

#include <string.h>

/* The numbers by which !kernel_arg_addr_space names address spaces. */
enum { METADATA_PRIVATE, METADATA_GLOBAL, METADATA_CONSTANT, METADATA_LOCAL };

enum { SPACES, ACCESSES, TYPES, BASE_TYPES, QUALIFIERS, NAMES, LIST_COUNT };

static const char *const list_names[LIST_COUNT] = {"kernel_arg_addr_space", "kernel_arg_access_qual",
                                                   "kernel_arg_type",       "kernel_arg_base_type",
                                                   "kernel_arg_type_qual",  "kernel_arg_name"};

static LLVMMetadataRef text_node(struct reader *reader, const char *text)
{
    return LLVMMDStringInContext2(reader->context, text, strlen(text));
}

static LLVMMetadataRef number_node(struct reader *reader, uint32_t number)
{
    return LLVMValueAsMetadata(spirv_number(reader->i32, number).ir);
}

static void attach(struct reader *reader, LLVMValueRef kernel, const char *kind, LLVMMetadataRef *items,
                   size_t count)
{
    LLVMGlobalSetMetadata(kernel, ir_metadata_kind(kernel, kind),
                          LLVMMDNodeInContext2(reader->context, items, count));
}

/* ---- Arguments ---- */

static bool has_attribute(const struct entity *parameter, SpvFunctionParameterAttribute attribute)
{
    return parameter->decorations.parameter >> attribute & 1;
}

static bool is_by_value(const struct entity *parameter)
{
    const struct type *type = parameter->value.type;
    return type->kind == TYPE_POINTER && type->storage == SpvStorageClassFunction &&
           has_attribute(parameter, SpvFunctionParameterAttributeByVal);
}

static uint32_t space_of(struct reader *reader, const struct entity *parameter)
{
    const struct type *type = parameter->value.type;
    switch (spirv_scalar(type)->kind) {
    case TYPE_INTEGER:
    case TYPE_FLOAT:
    case TYPE_BFLOAT16:
    case TYPE_STRUCT:
    case TYPE_ARRAY:
    case TYPE_SAMPLER:
    case TYPE_QUEUE:    return METADATA_PRIVATE;
    case TYPE_IMAGE:
    case TYPE_PIPE:     return METADATA_GLOBAL;
    case TYPE_POINTER:
        if (is_by_value(parameter))
            return METADATA_PRIVATE;
        if (type->storage == SpvStorageClassCrossWorkgroup)
            return METADATA_GLOBAL;
        if (type->storage == SpvStorageClassUniformConstant)
            return METADATA_CONSTANT;
        if (type->storage == SpvStorageClassWorkgroup)
            return METADATA_LOCAL;
        break;
    default: break;
    }
    spirv_fail(reader, "a parameter of the kernel has a type that no argument can have");
}

static const char *qualifiers_of(struct reader *reader, const struct entity *parameter)
{
    const struct type *type = parameter->value.type;
    if (type->kind != TYPE_POINTER || is_by_value(parameter))
        return type->kind == TYPE_PIPE ? "pipe" : "";
    bool is_constant = type->storage == SpvStorageClassUniformConstant ||
                       has_attribute(parameter, SpvFunctionParameterAttributeNoWrite);
    bool is_restricted = parameter->decorations.is_restricted ||
                         has_attribute(parameter, SpvFunctionParameterAttributeNoAlias);
    return arena_print(reader->arena, "%s%s%s", is_restricted ? "restrict " : "", is_constant ? "const " : "",
                       parameter->decorations.is_volatile ? "volatile" : "");
}

/* Returns the name of a parameter's type. SPIR-V's integers have no sign, so an integer is called unsigned
 * only if the parameter is marked as zero-extended. */
static const char *type_of(struct reader *reader, const struct entity *parameter)
{
    const struct type *type = parameter->value.type;
    if (type->kind != TYPE_POINTER)
        return spirv_type_name(reader, type, !has_attribute(parameter, SpvFunctionParameterAttributeZext));
    const char *pointee = spirv_type_name(reader, type->element, true);
    return is_by_value(parameter) && type->element->kind <= TYPE_STRUCT
               ? pointee
               : arena_print(reader->arena, "%s*", pointee);
}

/* Replaces `items` by the source's own spellings, if the module has them. The Khronos LLVM/SPIR-V translator
 * saves them in an OpString of the form "KIND.KERNEL.first,second,". */
static void restore_list(struct reader *reader, const char *kind, const char *kernel, LLVMMetadataRef *items,
                         size_t count)
{
    const char *prefix = arena_print(reader->arena, "%s.%s.", kind, kernel);
    for (const struct instruction *at = reader->instructions.items; at->opcode != SpvOpFunction; at++) {
        const char *text = (const char *)at->operands;
        if (at->opcode != SpvOpString || strncmp(text, prefix, strlen(prefix)) != 0)
            continue;
        text += strlen(prefix);
        const char *end;
        for (size_t i = 0; i < count && (end = strchr(text, ',')); i++, text = end + 1)
            items[i] = LLVMMDStringInContext2(reader->context, text, end - text);
        return;
    }
}

static void describe_arguments(struct reader *reader, const struct entity *function, LLVMValueRef kernel)
{
    static const char *const accesses[] = {"read_only", "write_only", "read_write"};
    size_t count = function->value.type->count;
    LLVMMetadataRef *lists[LIST_COUNT];
    for (size_t list = 0; list < LIST_COUNT; list++)
        lists[list] = ARENA_NEW(reader->arena, LLVMMetadataRef, count);

    const struct instruction *at = function->definition;
    for (size_t i = 0; i < count; i++, at++) {
        while (at->opcode != SpvOpFunctionParameter)
            at++;
        const struct entity *parameter = spirv_entity(reader, at->result);
        const struct type *type = parameter->value.type;
        bool has_access = type->kind == TYPE_IMAGE || type->kind == TYPE_PIPE;
        lists[SPACES][i] = number_node(reader, space_of(reader, parameter));
        lists[ACCESSES][i] = text_node(reader, has_access ? accesses[type->access] : "none");
        lists[TYPES][i] = lists[BASE_TYPES][i] = text_node(reader, type_of(reader, parameter));
        lists[QUALIFIERS][i] = text_node(reader, qualifiers_of(reader, parameter));
        lists[NAMES][i] = text_node(reader, parameter->name ? parameter->name : "");
    }
    restore_list(reader, list_names[TYPES], ir_name(kernel), lists[TYPES], count);
    for (size_t list = 0; list < LIST_COUNT; list++)
        attach(reader, kernel, list_names[list], lists[list], count);
}

/* ---- Execution modes ---- */

static uint32_t mode_operand(struct reader *reader, uint32_t index)
{
    uint32_t word = spirv_word(reader, 2 + index);
    return reader->at->opcode == SpvOpExecutionModeId ? spirv_constant(reader, word) : word;
}

static void attach_sizes(struct reader *reader, LLVMValueRef kernel, const char *kind)
{
    LLVMMetadataRef sizes[3];
    for (uint32_t i = 0; i < 3; i++) {
        spirv_require(reader, mode_operand(reader, i), "a local size is zero");
        sizes[i] = number_node(reader, mode_operand(reader, i));
    }
    attach(reader, kernel, kind, sizes, 3);
}

static void attach_type_hint(struct reader *reader, LLVMValueRef kernel)
{
    static const uint32_t bits[] = {8, 16, 32, 64, 16, 32, 64};
    uint32_t scalar = mode_operand(reader, 0) & 0xffff, components = mode_operand(reader, 0) >> 16;
    spirv_require(reader, scalar < COUNT_OF(bits), "the hinted type is unknown");
    const struct type *type = spirv_number_type(reader, scalar < 4 ? TYPE_INTEGER : TYPE_FLOAT, bits[scalar]);
    LLVMMetadataRef hint[] = {
        LLVMValueAsMetadata(LLVMGetPoison(spirv_vector_type(reader, type, MAX(components, 1))->ir)),
        number_node(reader, 1)};
    attach(reader, kernel, "vec_type_hint", hint, COUNT_OF(hint));
}

static void attach_sub_group_number(struct reader *reader, LLVMValueRef kernel, const char *kind)
{
    uint32_t number = mode_operand(reader, 0);
    spirv_require(reader, number, "the size or the number of sub-groups is zero");
    attach(reader, kernel, kind, (LLVMMetadataRef[]){number_node(reader, number)}, 1);
}

static void apply_mode(struct reader *reader, LLVMValueRef kernel)
{
    uint32_t mode = spirv_word(reader, 1);
    switch (mode) {
    case SpvExecutionModeLocalSize:
    case SpvExecutionModeLocalSizeId:     attach_sizes(reader, kernel, "reqd_work_group_size"); break;
    case SpvExecutionModeLocalSizeHint:
    case SpvExecutionModeLocalSizeHintId: attach_sizes(reader, kernel, "work_group_size_hint"); break;
    case SpvExecutionModeVecTypeHint:     attach_type_hint(reader, kernel); break;
    case SpvExecutionModeSubgroupsPerWorkgroup:
    case SpvExecutionModeSubgroupsPerWorkgroupId:
        attach_sub_group_number(reader, kernel, "required_sub_groups");
        break;
    case SpvExecutionModeContractionOff: break;
    case SpvExecutionModeSubgroupSize:
        attach_sub_group_number(reader, kernel, "intel_reqd_sub_group_size");
        break;
    default:
        spirv_fail(reader, "the execution mode %s is not supported",
                   spirv_name_or_number(reader, spirv_execution_mode_name(mode), mode));
    }
}

static void apply_modes(struct reader *reader, uint32_t function, LLVMValueRef kernel)
{
    const struct instruction *entry_point = reader->at;
    for (; reader->at->opcode != SpvOpFunction; reader->at++) {
        SpvOp opcode = reader->at->opcode;
        if ((opcode == SpvOpExecutionMode || opcode == SpvOpExecutionModeId) &&
            spirv_word(reader, 0) == function)
            apply_mode(reader, kernel);
    }
    reader->at = entry_point;
}

/* ---- The function ---- */

/* Declares a kernel. If the source also calls the kernel, the module exports a function of the same name.
 * That function is renamed and made internal, and other programs call the kernel instead. */
static LLVMValueRef create_kernel(struct reader *reader, const char *name, LLVMTypeRef type)
{
    spirv_require(reader, *name && strncmp(name, "llvm.", strlen("llvm.")) != 0,
                  "a kernel cannot have this name");
    LLVMValueRef existing = LLVMGetNamedFunction(reader->ir, name);
    if (LLVMGetNamedGlobal(reader->ir, name) ||
        (existing && LLVMGetFunctionCallConv(existing) != LLVMCCallConv))
        spirv_fail(reader, "the name '%.100s' is used twice", name);
    if (existing) {
        LLVMSetValueName2(existing, "spirv.kernel", strlen("spirv.kernel"));
        LLVMSetLinkage(existing, LLVMInternalLinkage);
    }
    LLVMValueRef kernel = LLVMAddFunction(reader->ir, name, type);
    LLVMSetFunctionCallConv(kernel, PORTABLE_KERNEL_CONVENTION);
    ir_add_attribute(kernel, LLVMAttributeFunctionIndex, "convergent", 0);
    ir_add_attribute(kernel, LLVMAttributeFunctionIndex, "nounwind", 0);
    LLVMAddTargetDependentFunctionAttr(kernel, "uniform-work-group-size",
                                       reader->options->uniform_groups ? "true" : "false");
    return kernel;
}

/* Makes the kernel call the module's function. The attributes of the parameters move to the kernel, so that a
 * structure passed by value is not copied twice. If an earlier entry point has the same function, the
 * attributes are copied from its kernel. */
static void call_body(struct reader *reader, LLVMValueRef kernel, const struct entity *function)
{
    struct value body = function->value;
    LLVMValueRef *arguments = ARENA_NEW(reader->arena, LLVMValueRef, body.type->count);
    LLVMGetParams(kernel, arguments);
    LLVMValueRef first_kernel = LLVMGetFirstUse(body.ir) ? LLVMGetUser(LLVMGetFirstUse(body.ir)) : NULL;
    LLVMValueRef attribute_source =
        first_kernel ? LLVMGetBasicBlockParent(LLVMGetInstructionParent(first_kernel)) : body.ir;
    for (unsigned i = 1; i <= body.type->count; i++) {
        LLVMAttributeRef attributes[3];
        unsigned count = LLVMGetAttributeCountAtIndex(attribute_source, i);
        LLVMGetAttributesAtIndex(attribute_source, i, attributes);
        for (unsigned k = 0; k < count; k++) {
            LLVMAddAttributeAtIndex(kernel, i, attributes[k]);
            LLVMRemoveEnumAttributeAtIndex(body.ir, i, LLVMGetEnumAttributeKind(attributes[k]));
        }
    }
    LLVMPositionBuilderAtEnd(reader->builder, LLVMAppendBasicBlockInContext(reader->context, kernel, ""));
    LLVMBuildCall2(reader->builder, body.type->ir, body.ir, arguments, body.type->count, "");
    LLVMBuildRetVoid(reader->builder);
}

/* Whether an entry point is a block for device-side enqueue, whose first parameter points to the block
 * literal. Producers list blocks as entry points, but the host cannot launch them. */
static bool is_block(const struct type *function)
{
    return function->count && function->members[0]->kind == TYPE_POINTER &&
           function->members[0]->storage == SpvStorageClassGeneric;
}

void spirv_read_kernel(struct reader *reader)
{
    spirv_require(reader, spirv_word(reader, 0) == SpvExecutionModelKernel,
                  "its execution model is not Kernel");
    const struct entity *function = spirv_find(reader, spirv_word(reader, 1), ENTITY_FUNCTION);
    spirv_require(reader, reader->at < function->definition, "it comes after its function");
    spirv_require(reader, function->value.type->element->kind == TYPE_VOID, "a kernel cannot return a value");
    if (is_block(function->value.type))
        return;
    LLVMValueRef kernel = create_kernel(reader, spirv_text(reader, 2, NULL), function->value.type->ir);
    describe_arguments(reader, function, kernel);
    apply_modes(reader, spirv_word(reader, 1), kernel);
    attach(reader, kernel, PORTABLE_ANY_SUB_GROUP_SIZE, NULL, 0);
    call_body(reader, kernel, function);
}
