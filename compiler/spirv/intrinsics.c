/* Translates calls of the LLVM intrinsics that a module imports. Producers leave an intrinsic as an import
 * where SPIR-V has no instruction for it. Only those listed here are accepted, and the types of a call's
 * operands choose the overload, whatever the suffix of the imported name says. */
#include "compiler/spirv/reader.h"

#include <string.h>

enum { FIRST_ARGUMENT = 1, MAX_ARGUMENTS = 4 };

static const struct intrinsic {
    const char *name;

    /* One letter for each operand. Upper case marks a type on which the intrinsic is overloaded: I is an
     * integer or a vector of integers, F the same for floating point, N a scalar integer and P a pointer.
     * = has the type of the first operand, b is a constant boolean, and n a constant 32-bit integer. */
    const char *operands;
} intrinsics[] = {
    {"llvm.abs", "Ib"},        {"llvm.bitreverse", "I"}, {"llvm.bswap", "I"},  {"llvm.ctlz", "Ib"},
    {"llvm.ctpop", "I"},       {"llvm.cttz", "Ib"},      {"llvm.fshl", "I=="}, {"llvm.fshr", "I=="},
    {"llvm.sadd.sat", "I="},   {"llvm.smax", "I="},      {"llvm.smin", "I="},  {"llvm.ssub.sat", "I="},
    {"llvm.uadd.sat", "I="},   {"llvm.umax", "I="},      {"llvm.umin", "I="},  {"llvm.usub.sat", "I="},
    {"llvm.is.fpclass", "Fn"}, {"llvm.memmove", "PPNb"},
};

static const struct intrinsic *find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(intrinsics); i++) {
        size_t length = strlen(intrinsics[i].name);
        if (!strncmp(name, intrinsics[i].name, length) && name[length] == '.')
            return &intrinsics[i];
    }
    return NULL;
}

bool spirv_is_imported_intrinsic(const struct entity *entity)
{
    const struct decorations *decorations = &entity->decorations;
    return entity->kind == ENTITY_FUNCTION && decorations->linkage_name &&
           decorations->linkage == SpvLinkageTypeImport && find(decorations->linkage_name);
}

static LLVMValueRef constant_operand(struct reader *reader, uint32_t index, const struct type *type)
{
    LLVMValueRef value = spirv_value_as(reader, index, type);
    spirv_require(reader, LLVMIsAConstantInt(value), "the intrinsic needs a constant operand");
    return value;
}

static LLVMValueRef read_operand(struct reader *reader, uint32_t index, char kind)
{
    switch (kind) {
    case 'I': return spirv_vector_of(reader, index, TYPE_INTEGER).ir;
    case 'F': return spirv_vector_of(reader, index, TYPE_FLOAT).ir;
    case 'N': return spirv_value_of(reader, index, TYPE_INTEGER).ir;
    case 'P': return spirv_value_of(reader, index, TYPE_POINTER).ir;
    case 'b': return constant_operand(reader, index, reader->boolean);
    case 'n': return constant_operand(reader, index, reader->i32);
    default:  return spirv_value_as(reader, index, spirv_value(reader, FIRST_ARGUMENT).type);
    }
}

void spirv_call_intrinsic(struct reader *reader, const struct entity *import)
{
    const struct intrinsic *intrinsic = find(import->decorations.linkage_name);
    uint32_t count = strlen(intrinsic->operands), type_count = 0;
    spirv_require(reader, reader->at->count == FIRST_ARGUMENT + count,
                  "it has the wrong number of arguments");
    LLVMValueRef arguments[MAX_ARGUMENTS];
    LLVMTypeRef types[MAX_ARGUMENTS];
    for (uint32_t i = 0; i < count; i++) {
        char kind = intrinsic->operands[i];
        arguments[i] = read_operand(reader, FIRST_ARGUMENT + i, kind);
        if (kind >= 'A' && kind <= 'Z')
            types[type_count++] = LLVMTypeOf(arguments[i]);
    }
    spirv_define(reader,
                 ir_call_intrinsic(reader->builder, intrinsic->name, types, type_count, arguments, count));
}
