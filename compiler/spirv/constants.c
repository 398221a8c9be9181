/* Translates SPIR-V constants, specialisation constants and program-scope variables. */
#include "compiler/spirv/reader.h"

/* Returns the value that the application set for the current specialisation constant, or else
 * `default_value`. */
static uint64_t specialized(struct reader *reader, uint64_t default_value)
{
    uint64_t id = spirv_result_decorations(reader)->spec_id;
    for (size_t i = 0; id && i < reader->input->constant_count; i++) {
        const struct compiler_constant *given = &reader->input->constants[i];
        if (given->id == id - 1 && given->is_set)
            return given->value;
    }
    return default_value;
}

static LLVMValueRef read_number(struct reader *reader)
{
    const struct type *type = spirv_result_type(reader);
    spirv_require(reader, type->bits >= 8, "its type is not a number");
    uint64_t bits = spirv_word(reader, 0) | (type->bits > 32 ? (uint64_t)spirv_word(reader, 1) << 32 : 0);
    if (reader->at->opcode == SpvOpSpecConstant)
        bits = specialized(reader, bits);
    bits &= UINT64_MAX >> (64 - type->bits);
    return LLVMConstBitCast(LLVMConstInt(LLVMIntTypeInContext(reader->context, type->bits), bits, false),
                            type->ir);
}

static LLVMValueRef read_composite(struct reader *reader)
{
    const struct type *type = spirv_result_type(reader);
    spirv_require(reader, type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT,
                  "its type is not a composite");
    spirv_require(reader, reader->at->count == type->count, "it has the wrong number of parts");
    LLVMValueRef *parts = ARENA_NEW(reader->arena, LLVMValueRef, type->count);
    for (uint32_t i = 0; i < type->count; i++) {
        parts[i] = spirv_value_as(reader, i, type->kind == TYPE_STRUCT ? type->members[i] : type->element);
        spirv_require(reader, LLVMIsConstant(parts[i]), "a part is not constant");
    }
    if (type->kind == TYPE_STRUCT)
        return LLVMConstNamedStruct(type->ir, parts, type->count);
    return type->kind == TYPE_ARRAY ? LLVMConstArray2(type->element->ir, parts, type->count)
                                    : LLVMConstVector(parts, type->count);
}

/* Translates OpConstantSampler. In portable IR a sampler is a pointer whose address is its CLK_* bits. */
static LLVMValueRef read_sampler(struct reader *reader)
{
    enum { NEAREST = 0x10, LINEAR = 0x20 };
    uint32_t bits = (spirv_word(reader, 0) & 7) << 1 | (spirv_word(reader, 1) != 0) |
                    (spirv_word(reader, 2) == SpvSamplerFilterModeLinear ? LINEAR : NEAREST);
    return LLVMConstIntToPtr(spirv_number(reader->i64, bits).ir,
                             LLVMPointerTypeInContext(reader->context, SPACE_CONSTANT));
}

/* Translates OpSpecConstantOp as the instruction that it wraps. LLVM's builder folds that to a constant. */
static void read_operation(struct reader *reader)
{
    const struct instruction *outer = reader->at;
    struct instruction *inner = arena_copy(reader->arena, outer, sizeof *outer);
    inner->opcode = spirv_word(reader, 0);
    inner->operands++;
    inner->count--;
    reader->at = inner;
    if (!spirv_read_arithmetic(reader) && !spirv_read_conversion(reader) && !spirv_read_matrix(reader) &&
        !spirv_read_composite(reader) && !spirv_read_memory(reader))
        spirv_fail(reader, "this is not an operation on constants");
    reader->at = outer;
}

static LLVMValueRef initial_value(struct reader *reader, const struct type *pointer)
{
    const struct type *type = spirv_sized(reader, pointer->element);
    if (pointer->storage == SpvStorageClassWorkgroup)
        return LLVMGetUndef(type->ir);
    LLVMValueRef value = reader->at->count > 1 ? spirv_value_as(reader, 1, type) : LLVMConstNull(type->ir);
    spirv_require(reader, LLVMIsConstant(value), "its initialiser is not constant");
    return value;
}

static void read_variable(struct reader *reader)
{
    const struct type *type = spirv_result_type(reader);
    struct entity *entity = spirv_entity(reader, reader->at->result);
    const struct decorations *decorations = &entity->decorations;
    spirv_require(reader, type->kind == TYPE_POINTER, "its type is not a pointer");
    unsigned space = LLVMGetPointerAddressSpace(type->ir);
    if (decorations->built_in) {
        spirv_create(reader, ENTITY_BUILT_IN)->value.type = type;
        return;
    }
    spirv_require(reader, space != SPACE_GENERIC,
                  "a variable outside functions cannot have this storage class");

    LLVMTypeRef contents = spirv_sized(reader, type->element)->ir;
    LLVMValueRef variable = LLVMAddGlobalInAddressSpace(reader->ir, contents, "", space);
    if (!decorations->linkage_name || decorations->linkage != SpvLinkageTypeImport)
        LLVMSetInitializer(variable, initial_value(reader, type));
    LLVMSetGlobalConstant(variable,
                          space == SPACE_CONSTANT || (space == SPACE_GLOBAL && decorations->is_constant));
    LLVMSetAlignment(variable, MAX(spirv_stated_alignment(reader, entity),
                                   LLVMABIAlignmentOfType(reader->layout, contents)));
    spirv_link(reader, entity, variable);
    spirv_define(reader, variable);
}

bool spirv_read_constant(struct reader *reader)
{
    LLVMValueRef value;
    SpvOp opcode = reader->at->opcode;
    switch (opcode) {
    case SpvOpSpecConstantOp: read_operation(reader); return true;
    case SpvOpVariable:       read_variable(reader); return true;
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:  value = spirv_number(reader->boolean, opcode == SpvOpConstantTrue).ir; break;
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
        value = spirv_number(reader->boolean, specialized(reader, opcode == SpvOpSpecConstantTrue) != 0).ir;
        break;
    case SpvOpConstant:
    case SpvOpSpecConstant:          value = read_number(reader); break;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite: value = read_composite(reader); break;
    case SpvOpConstantSampler:       value = read_sampler(reader); break;
    case SpvOpConstantNull:          value = LLVMConstNull(spirv_sized(reader, spirv_result_type(reader))->ir); break;
    case SpvOpUndef:                 value = LLVMGetUndef(spirv_sized(reader, spirv_result_type(reader))->ir); break;
    default:                         return false;
    }
    spirv_define(reader, value);
    return true;
}
