/* Translates SPIR-V functions: their parameters, blocks, branches and calls. Each function gets an extra
 * entry block, which holds its variables. */
#include "compiler/spirv/reader.h"

static bool is_at_end(const struct reader *reader, const struct instruction *instruction)
{
    return instruction == reader->instructions.items + reader->instructions.count ||
           instruction->opcode == SpvOpFunctionEnd || instruction->opcode == SpvOpFunction;
}

static void add_type_attribute(struct reader *reader, LLVMValueRef function, unsigned index, const char *name,
                               const struct type *type)
{
    LLVMAddAttributeAtIndex(function, index,
                            LLVMCreateTypeAttribute(reader->context, ir_attribute_kind(name), type->ir));
}

static void declare_parameter(struct reader *reader, LLVMValueRef function, unsigned index,
                              const struct type *type)
{
    struct entity *entity = spirv_entity(reader, reader->at->result);
    reader->function = function;
    spirv_define(reader, LLVMGetParam(function, index));
    reader->function = NULL;
    if (type->kind != TYPE_POINTER)
        return;
    uint32_t alignment = spirv_stated_alignment(reader, entity);
    if (entity->decorations.parameter & 1 << SpvFunctionParameterAttributeByVal) {
        add_type_attribute(reader, function, index + 1, "byval", spirv_sized(reader, type->element));
        alignment = MAX(alignment, LLVMABIAlignmentOfType(reader->layout, type->element->ir));
    }
    if (alignment)
        ir_add_attribute(function, index + 1, "align", alignment);
    if (entity->decorations.is_restricted ||
        entity->decorations.parameter & 1 << SpvFunctionParameterAttributeNoAlias)
        ir_add_attribute(function, index + 1, "noalias", 0);
}

void spirv_declare_function(struct reader *reader)
{
    const struct instruction *start = reader->at;
    const struct type *type = spirv_type(reader, 1);
    spirv_require(reader, type->kind == TYPE_FUNCTION, "its type is not that of a function");
    LLVMValueRef function = LLVMAddFunction(reader->ir, "", type->ir);
    ir_add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
    ir_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
    struct entity *entity = spirv_create(reader, ENTITY_FUNCTION);
    entity->value = (struct value){function, type};
    entity->definition = start;
    spirv_link(reader, entity, function);

    unsigned count = 0;
    for (reader->at++; !is_at_end(reader, reader->at); reader->at++) {
        if (reader->at->opcode != SpvOpFunctionParameter)
            continue;
        spirv_require(reader, count < type->count, "the function has too many parameters");
        declare_parameter(reader, function, count, type->members[count]);
        count++;
    }
    bool is_closed = reader->at != reader->instructions.items + reader->instructions.count &&
                     reader->at->opcode == SpvOpFunctionEnd;
    reader->at = start;
    spirv_require(reader, is_closed, "the function has no end: the module may be truncated");
    spirv_require(reader, count == type->count, "the function has too few parameters");
}

/* ---- Bodies ---- */

static struct entity *label_at(struct reader *reader, uint32_t index)
{
    return spirv_find(reader, spirv_word(reader, index), ENTITY_LABEL);
}

static void read_switch(struct reader *reader)
{
    struct value selector = spirv_value_of(reader, 0, TYPE_INTEGER);
    uint32_t words = selector.type->bits > 32 ? 2 : 1;
    LLVMValueRef choice = LLVMBuildSwitch(reader->builder, selector.ir, label_at(reader, 1)->block, 0);
    for (uint32_t i = 2; i < reader->at->count; i += words + 1) {
        uint64_t number = spirv_word(reader, i) | (words > 1 ? (uint64_t)spirv_word(reader, i + 1) << 32 : 0);
        number &= UINT64_MAX >> (64 - selector.type->bits);
        LLVMAddCase(choice, spirv_number(selector.type, number).ir, label_at(reader, i + words)->block);
    }
}

static void read_call(struct reader *reader)
{
    const struct entity *entity = spirv_find(reader, spirv_word(reader, 0), ENTITY_FUNCTION);
    if (spirv_is_imported_intrinsic(entity)) {
        spirv_call_intrinsic(reader, entity);
        return;
    }
    struct value callee = entity->value;
    spirv_require(reader, !entity->is_kernel, "an entry point cannot be called");
    spirv_require(reader, reader->at->count == callee.type->count + 1,
                  "it has the wrong number of arguments");
    LLVMValueRef *arguments = ARENA_NEW(reader->arena, LLVMValueRef, callee.type->count);
    for (uint32_t i = 0; i < callee.type->count; i++)
        arguments[i] = spirv_value_as(reader, i + 1, callee.type->members[i]);
    LLVMValueRef call =
        LLVMBuildCall2(reader->builder, callee.type->ir, callee.ir, arguments, callee.type->count, "");
    for (uint32_t i = 1; i <= callee.type->count; i++) {
        LLVMAttributeRef by_value = LLVMGetEnumAttributeAtIndex(callee.ir, i, ir_attribute_kind("byval"));
        if (!by_value)
            continue;
        LLVMAddCallSiteAttribute(call, i, by_value);
        LLVMAddCallSiteAttribute(call, i,
                                 LLVMGetEnumAttributeAtIndex(callee.ir, i, ir_attribute_kind("align")));
    }
    spirv_define(reader, call);
}

static bool read_control(struct reader *reader)
{
    LLVMBuilderRef builder = reader->builder;
    switch (reader->at->opcode) {
    case SpvOpBranch:            LLVMBuildBr(builder, label_at(reader, 0)->block); break;
    case SpvOpBranchConditional: {
        LLVMValueRef condition = spirv_value_as(reader, 0, reader->boolean);
        LLVMBuildCondBr(builder, condition, label_at(reader, 1)->block, label_at(reader, 2)->block);
        break;
    }
    case SpvOpSwitch:       read_switch(reader); break;
    case SpvOpReturn:       LLVMBuildRetVoid(builder); break;
    case SpvOpReturnValue:  LLVMBuildRet(builder, spirv_value(reader, 0).ir); break;
    case SpvOpUnreachable:  LLVMBuildUnreachable(builder); break;
    case SpvOpFunctionCall: read_call(reader); break;
    case SpvOpPhi:
        spirv_define(reader, LLVMBuildPhi(builder, spirv_sized(reader, spirv_result_type(reader))->ir, ""));
        break;
    case SpvOpUndef:            return spirv_read_constant(reader);
    case SpvOpExpectKHR:        spirv_define(reader, spirv_value(reader, 0).ir); break;
    case SpvOpAssumeTrueKHR:
    case SpvOpLoopControlINTEL:
    case SpvOpLoopMerge:
    case SpvOpSelectionMerge:
    case SpvOpLifetimeStart:
    case SpvOpLifetimeStop:     break;
    default:                    return false;
    }
    return true;
}

static bool has_no_effect(struct reader *reader)
{
    SpvOp opcode = reader->at->opcode;
    return opcode == SpvOpNop || opcode == SpvOpLine || opcode == SpvOpNoLine ||
           opcode == SpvOpFunctionParameter || (opcode == SpvOpExtInst && spirv_read_annotation(reader));
}

static void read_instruction(struct reader *reader)
{
    static bool (*const classes[])(struct reader *) = {
        spirv_read_memory,  spirv_read_arithmetic,      read_control,        spirv_read_conversion,
        spirv_read_matrix,  spirv_read_composite,       spirv_read_extended, spirv_read_bits,
        spirv_read_atomic,  spirv_read_group,           spirv_read_image,    spirv_read_pipe,
        spirv_read_enqueue, spirv_read_intel_sub_group,
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (classes[i](reader))
            return;
    spirv_fail(reader, "this instruction is not supported");
}

static void read_blocks(struct reader *reader)
{
    struct entity *label = NULL;
    for (reader->at++; reader->at->opcode != SpvOpFunctionEnd; reader->at++) {
        spirv_lines_follow(reader);
        if (reader->at->opcode == SpvOpLabel) {
            spirv_require(reader, !label, "the block before it has no end");
            label = spirv_entity(reader, reader->at->result);
            LLVMPositionBuilderAtEnd(reader->builder, label->block);
        } else if (!has_no_effect(reader)) {
            spirv_require(reader, label, "it is outside any block");
            read_instruction(reader);
            label->last_block = LLVMGetInsertBlock(reader->builder);
            if (LLVMGetBasicBlockTerminator(label->last_block))
                label = NULL;
        }
    }
    spirv_lines_follow(reader);
    spirv_require(reader, !label, "the last block has no end");
}

/* Adds the incoming values of the current OpPhi, once the whole function is translated. SPIR-V lists each
 * predecessor once, but LLVM needs an entry for each edge, and a switch may have several to one block. */
static void complete_phi(struct reader *reader)
{
    struct value phi = spirv_entity(reader, reader->at->result)->value;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(phi.ir);
    for (uint32_t i = 0; i < reader->at->count; i += 2) {
        LLVMValueRef value = spirv_value_as(reader, i, phi.type);
        LLVMBasicBlockRef from = label_at(reader, i + 1)->last_block;
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(from);
        for (unsigned edge = 0, count = LLVMGetNumSuccessors(branch); edge < count; edge++)
            if (LLVMGetSuccessor(branch, edge) == block)
                LLVMAddIncoming(phi.ir, &value, &from, 1);
    }
}

/* Creates all blocks of the function in advance, because a branch may name a later one. */
static void create_blocks(struct reader *reader)
{
    for (; reader->at->opcode != SpvOpFunctionEnd; reader->at++) {
        if (reader->at->opcode != SpvOpLabel)
            continue;
        struct entity *label = spirv_create(reader, ENTITY_LABEL);
        bool is_first = LLVMIsDeclaration(reader->function);
        if (is_first)
            LLVMPositionBuilderAtEnd(reader->builder,
                                     LLVMAppendBasicBlockInContext(reader->context, reader->function, ""));
        label->function = reader->function;
        label->block = LLVMAppendBasicBlockInContext(reader->context, reader->function, "");
        if (is_first)
            LLVMBuildBr(reader->builder, label->block);
    }
}

void spirv_read_function(struct reader *reader)
{
    const struct instruction *start = reader->at;
    const struct entity *entity = spirv_entity(reader, start->result);
    reader->function = entity->value.ir;
    create_blocks(reader);
    reader->at = start;
    spirv_require(reader,
                  !LLVMIsDeclaration(reader->function) ||
                      LLVMGetLinkage(reader->function) == LLVMExternalLinkage,
                  "the function has no body, and is not imported");
    read_blocks(reader);
    for (reader->at = start; reader->at->opcode != SpvOpFunctionEnd; reader->at++)
        if (reader->at->opcode == SpvOpPhi)
            complete_phi(reader);
    reader->function = NULL;
}
