/* Translates the SPIR-V instructions that build and take apart vectors, arrays and structures held as
 * values. */
#include "compiler/spirv/reader.h"

/* LLVM handles an aggregate value one scalar at a time, so a larger one would take very long to compile. */
enum { MAX_SCALARS = 1 << 16 };

static const struct type *part_type(struct reader *reader, const struct type *type, uint32_t index)
{
    bool is_composite = type->kind == TYPE_VECTOR || type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT;
    spirv_require(reader, is_composite && index < type->count, "an index is outside its composite");
    return type->kind == TYPE_STRUCT ? type->members[index] : type->element;
}

static struct value get_part(struct reader *reader, struct value whole, uint32_t index)
{
    const struct type *type = part_type(reader, whole.type, index);
    if (whole.type->kind != TYPE_VECTOR)
        return (struct value){LLVMBuildExtractValue(reader->builder, whole.ir, index, ""), type};
    return (struct value){
        LLVMBuildExtractElement(reader->builder, whole.ir, spirv_number(reader->i32, index).ir, ""), type};
}

static LLVMValueRef set_part(struct reader *reader, struct value whole, uint32_t index, LLVMValueRef part)
{
    spirv_require(reader, LLVMTypeOf(part) == part_type(reader, whole.type, index)->ir,
                  "a part has the wrong type");
    spirv_require(reader, whole.type->scalar_count <= MAX_SCALARS,
                  "the composite is too large to be a value");
    if (whole.type->kind != TYPE_VECTOR)
        return LLVMBuildInsertValue(reader->builder, whole.ir, part, index, "");
    return LLVMBuildInsertElement(reader->builder, whole.ir, part, spirv_number(reader->i32, index).ir, "");
}

struct value spirv_get_component(struct reader *reader, struct value value, uint32_t component)
{
    return value.type->kind == TYPE_VECTOR ? get_part(reader, value, component) : value;
}

LLVMValueRef spirv_set_component(struct reader *reader, const struct type *type, LLVMValueRef whole,
                                 uint32_t component, LLVMValueRef scalar)
{
    if (type->kind != TYPE_VECTOR)
        return scalar;
    return set_part(reader, (struct value){whole ? whole : LLVMGetPoison(type->ir), type}, component, scalar);
}

static struct value empty_value(struct reader *reader, const struct type *type)
{
    return (struct value){LLVMGetUndef(spirv_sized(reader, type)->ir), type};
}

static LLVMValueRef read_construction(struct reader *reader)
{
    struct value whole = empty_value(reader, spirv_result_type(reader));
    uint32_t filled = 0;
    for (uint32_t i = 0; i < reader->at->count; i++) {
        struct value part = spirv_value(reader, i);
        if (whole.type->kind != TYPE_VECTOR)
            whole.ir = set_part(reader, whole, filled++, part.ir);
        else
            for (uint32_t component = 0; component < spirv_components(part.type); component++)
                whole.ir = set_part(reader, whole, filled++, spirv_get_component(reader, part, component).ir);
    }
    spirv_require(reader, filled == whole.type->count, "it has too few parts");
    return whole.ir;
}

static LLVMValueRef read_extraction(struct reader *reader)
{
    struct value value = spirv_value(reader, 0);
    for (uint32_t i = 1; i < reader->at->count; i++)
        value = get_part(reader, value, spirv_word(reader, i));
    return value.ir;
}

/* Returns `whole` with operand 0 inserted at the place that the indices from operand `next` on select. */
static LLVMValueRef insert(struct reader *reader, struct value whole, uint32_t next)
{
    if (next == reader->at->count)
        return spirv_value(reader, 0).ir;
    uint32_t index = spirv_word(reader, next);
    return set_part(reader, whole, index, insert(reader, get_part(reader, whole, index), next + 1));
}

/* Translates OpVectorShuffle one component at a time, because LLVM's shufflevector needs two vectors of equal
 * length and SPIR-V's does not. */
static LLVMValueRef read_shuffle(struct reader *reader)
{
    struct value first = spirv_value_of(reader, 0, TYPE_VECTOR),
                 second = spirv_value_of(reader, 1, TYPE_VECTOR);
    struct value whole = empty_value(reader, spirv_result_type(reader));
    for (uint32_t i = 2; i < reader->at->count; i++) {
        uint32_t component = spirv_word(reader, i), components = first.type->count;
        if (component != UINT32_MAX)
            whole.ir = set_part(reader, whole, i - 2,
                                get_part(reader, component < components ? first : second,
                                         component < components ? component : component - components)
                                    .ir);
    }
    return whole.ir;
}

static LLVMValueRef copy_logically(struct reader *reader, struct value value, const struct type *type)
{
    if (value.type->ir == type->ir)
        return value.ir;
    spirv_require(reader,
                  (type->kind == TYPE_STRUCT || type->kind == TYPE_ARRAY) && type->kind == value.type->kind &&
                      type->count == value.type->count,
                  "the two types do not match");
    struct value copy = empty_value(reader, type);
    for (uint32_t i = 0; i < type->count; i++)
        copy.ir = set_part(reader, copy, i,
                           copy_logically(reader, get_part(reader, value, i), part_type(reader, type, i)));
    return copy.ir;
}

static LLVMValueRef read_result(struct reader *reader)
{
    switch (reader->at->opcode) {
    case SpvOpCompositeConstruct:   return read_construction(reader);
    case SpvOpCompositeExtract:     return read_extraction(reader);
    case SpvOpCompositeInsert:      return insert(reader, spirv_value(reader, 1), 2);
    case SpvOpVectorShuffle:        return read_shuffle(reader);
    case SpvOpCopyObject:           return spirv_value(reader, 0).ir;
    case SpvOpCopyLogical:          return copy_logically(reader, spirv_value(reader, 0), spirv_result_type(reader));
    case SpvOpVectorExtractDynamic: {
        struct value vector = spirv_value_of(reader, 0, TYPE_VECTOR);
        return LLVMBuildExtractElement(reader->builder, vector.ir, spirv_value_of(reader, 1, TYPE_INTEGER).ir,
                                       "");
    }
    case SpvOpVectorInsertDynamic: {
        struct value vector = spirv_value_of(reader, 0, TYPE_VECTOR);
        LLVMValueRef part = spirv_value_as(reader, 1, vector.type->element);
        return LLVMBuildInsertElement(reader->builder, vector.ir, part,
                                      spirv_value_of(reader, 2, TYPE_INTEGER).ir, "");
    }
    default: return NULL;
    }
}

bool spirv_read_composite(struct reader *reader)
{
    return spirv_define_if_read(reader, read_result(reader));
}
