/* Translates SPIR-V types. They get the layout that Clang gives to the types of OpenCL C. */
#include "compiler/spirv/reader.h"

#include <string.h>

/* These limits keep the size of every type within 64 bits, and recursion over a type shallow. */
enum { MAX_DEPTH = 255 };
static const uint64_t max_scalars = 1ULL << 40;

static struct type *new_type(struct reader *reader, enum type_kind kind, LLVMTypeRef ir)
{
    struct type *type = ARENA_NEW(reader->arena, struct type, 1);
    *type = (struct type){.kind = kind, .ir = ir, .scalar_count = 1};
    return type;
}

static struct type *new_handle(struct reader *reader, enum type_kind kind, enum address_space space)
{
    return new_type(reader, kind, LLVMPointerTypeInContext(reader->context, space));
}

const struct type *spirv_number_type(struct reader *reader, enum type_kind kind, uint32_t bits)
{
    LLVMContextRef context = reader->context;
    bool is_wide = bits == 16 || bits == 32 || bits == 64;
    if ((kind == TYPE_FLOAT && !is_wide) || (kind == TYPE_INTEGER && !is_wide && bits != 8))
        spirv_fail(reader, "numbers of %u bits are not supported", bits);
    LLVMTypeRef ir = kind == TYPE_VOID    ? LLVMVoidTypeInContext(context)
                     : kind != TYPE_FLOAT ? LLVMIntTypeInContext(context, bits)
                     : bits == 16         ? LLVMHalfTypeInContext(context)
                     : bits == 32         ? LLVMFloatTypeInContext(context)
                                          : LLVMDoubleTypeInContext(context);
    struct type *type = new_type(reader, kind, ir);
    type->bits = bits;
    return type;
}

const struct type *spirv_vector_type(struct reader *reader, const struct type *scalar, uint32_t components)
{
    if (components == 1)
        return scalar;
    spirv_require(reader, scalar->bits, "a vector must be of numbers or booleans");
    spirv_require(reader, (components >= 2 && components <= 4) || components == 8 || components == 16,
                  "a vector must have 2, 3, 4, 8 or 16 components");
    struct type *type = new_type(reader, TYPE_VECTOR, LLVMVectorType(scalar->ir, components));
    type->element = scalar;
    type->count = components;
    return type;
}

static enum address_space space_of(struct reader *reader, SpvStorageClass storage)
{
    switch (storage) {
    case SpvStorageClassCrossWorkgroup:  return SPACE_GLOBAL;
    case SpvStorageClassWorkgroup:       return SPACE_LOCAL;
    case SpvStorageClassUniformConstant: return SPACE_CONSTANT;
    case SpvStorageClassFunction:
    case SpvStorageClassGeneric:
    case SpvStorageClassInput:           return SPACE_GENERIC;
    default:                             spirv_fail(reader, "storage class %u is not one of OpenCL's", storage);
    }
}

static struct type *new_pointer(struct reader *reader, SpvStorageClass storage, const struct type *pointee)
{
    struct type *type = new_handle(reader, TYPE_POINTER, space_of(reader, storage));
    type->storage = storage;
    type->element = pointee;
    return type;
}

const struct type *spirv_pointer_type(struct reader *reader, SpvStorageClass storage,
                                      const struct type *pointee)
{
    return new_pointer(reader, storage, pointee);
}

const struct type *spirv_sized(struct reader *reader, const struct type *type)
{
    spirv_require(reader, type->kind != TYPE_VOID && type->kind != TYPE_OPAQUE && type->kind != TYPE_FUNCTION,
                  "it needs a type that has a size");
    return type;
}

/* Accounts for `times` members of type `part` in `type`, and fails if that passes a limit. */
static void add_member_size(struct reader *reader, struct type *type, const struct type *part, uint64_t times)
{
    spirv_require(reader, times <= (max_scalars - type->scalar_count) / part->scalar_count,
                  "the type is too large");
    spirv_require(reader, part->depth < MAX_DEPTH, "types are nested too deeply");
    type->scalar_count += part->scalar_count * times;
    type->depth = MAX(type->depth, part->depth + 1);
}

static const struct type *read_float(struct reader *reader)
{
    enum { ENCODING_BFLOAT16 = 0 };
    uint32_t bits = spirv_word(reader, 0);
    if (reader->at->count == 1)
        return spirv_number_type(reader, TYPE_FLOAT, bits);
    spirv_require(reader, bits == 16 && spirv_word(reader, 1) == ENCODING_BFLOAT16,
                  "only IEEE 754 numbers and bfloat16 are supported");
    return spirv_number_type(reader, TYPE_BFLOAT16, bits);
}

static const struct type *read_array(struct reader *reader)
{
    struct type *type = new_type(reader, TYPE_ARRAY, NULL);
    type->element = spirv_sized(reader, spirv_type(reader, 0));
    type->count = spirv_constant(reader, spirv_word(reader, 1));
    add_member_size(reader, type, type->element, type->count);
    type->ir = LLVMArrayType2(type->element->ir, type->count);
    return type;
}

/* Reads the operands from `first` on as members, and returns their LLVM types. */
static LLVMTypeRef *read_members(struct reader *reader, struct type *type, uint32_t first)
{
    type->count = reader->at->count - first;
    type->members = ARENA_NEW(reader->arena, const struct type *, type->count);
    LLVMTypeRef *members = ARENA_NEW(reader->arena, LLVMTypeRef, type->count);
    for (uint32_t i = 0; i < type->count; i++) {
        type->members[i] = spirv_sized(reader, spirv_type(reader, first + i));
        add_member_size(reader, type, type->members[i], 1);
        members[i] = type->members[i]->ir;
    }
    return members;
}

static const struct type *read_struct(struct reader *reader)
{
    struct type *type = new_type(reader, TYPE_STRUCT, NULL);
    LLVMTypeRef *members = read_members(reader, type, 0);
    type->is_packed = spirv_result_decorations(reader)->is_packed;
    type->name = spirv_entity(reader, reader->at->result)->name;

    /* The LLVM structure is a named one, so that distinct types with equal members stay distinct, and so that
     * the verifier's messages stay short. */
    type->ir = LLVMStructCreateNamed(reader->context, "struct");
    LLVMStructSetBody(type->ir, members, type->count, type->is_packed);
    return type;
}

static const struct type *read_function_type(struct reader *reader)
{
    struct type *type = new_type(reader, TYPE_FUNCTION, NULL);
    type->element = spirv_type(reader, 0);
    if (type->element->kind != TYPE_VOID)
        spirv_sized(reader, type->element);
    LLVMTypeRef *parameters = read_members(reader, type, 1);
    type->ir = LLVMFunctionType(type->element->ir, parameters, type->count, false);
    return type;
}

static SpvAccessQualifier read_access(struct reader *reader, uint32_t index)
{
    uint32_t access = index < reader->at->count ? spirv_word(reader, index) : SpvAccessQualifierReadOnly;
    spirv_require(reader, access <= SpvAccessQualifierReadWrite, "the access qualifier is unknown");
    return access;
}

static const struct type *read_image(struct reader *reader)
{
    struct type *type = new_handle(reader, TYPE_IMAGE, SPACE_GLOBAL);
    uint32_t dimensionality = spirv_word(reader, 1);
    type->axes = dimensionality == SpvDimBuffer ? 1 : dimensionality + 1;
    type->is_depth = spirv_word(reader, 2) == 1;
    type->is_array = spirv_word(reader, 3);
    type->access = read_access(reader, 7);
    spirv_require(reader,
                  (dimensionality <= SpvDim3D || dimensionality == SpvDimBuffer) && !spirv_word(reader, 4) &&
                      (!type->is_depth || dimensionality == SpvDim2D) &&
                      (!type->is_array || dimensionality <= SpvDim2D),
                  "this kind of image is not supported");
    type->name = arena_print(reader->arena, "image%ud%s%s%s", type->axes,
                             dimensionality == SpvDimBuffer ? "_buffer" : "", type->is_array ? "_array" : "",
                             type->is_depth ? "_depth" : "");
    return type;
}

static const struct type *read_sampled_image(struct reader *reader)
{
    LLVMTypeRef parts[] = {LLVMPointerTypeInContext(reader->context, SPACE_GLOBAL),
                           LLVMPointerTypeInContext(reader->context, SPACE_CONSTANT)};
    struct type *type =
        new_type(reader, TYPE_SAMPLED_IMAGE, LLVMStructTypeInContext(reader->context, parts, 2, false));
    type->element = spirv_type(reader, 0);
    spirv_require(reader, type->element->kind == TYPE_IMAGE, "its operand is not a type of image");
    return type;
}

static const struct type *read_pipe(struct reader *reader)
{
    struct type *type = new_handle(reader, TYPE_PIPE, SPACE_GLOBAL);
    type->access = read_access(reader, 0);
    return type;
}

static const struct type *read_opaque(struct reader *reader)
{
    struct type *type = new_type(reader, TYPE_OPAQUE, LLVMStructCreateNamed(reader->context, "opaque"));
    type->name = spirv_text(reader, 0, NULL);
    return type;
}

/* A pointer type that is declared ahead points to void until read_pointer meets its definition. */
static void read_forward_pointer(struct reader *reader)
{
    struct entity *entity = spirv_entity(reader, spirv_word(reader, 0));
    if (entity->kind != ENTITY_NONE)
        return;
    entity->kind = ENTITY_TYPE;
    entity->value.type = new_pointer(reader, spirv_word(reader, 1), reader->void_type);
}

static void read_pointer(struct reader *reader)
{
    struct entity *entity = spirv_entity(reader, reader->at->result);
    const struct type *pointee = spirv_type(reader, 1);
    if (entity->kind != ENTITY_TYPE) {
        const struct type *type = new_pointer(reader, spirv_word(reader, 0), pointee);
        spirv_create(reader, ENTITY_TYPE)->value.type = type;
        return;
    }
    struct type *declared = (struct type *)entity->value.type;
    spirv_require(reader,
                  declared->kind == TYPE_POINTER && declared->storage == spirv_word(reader, 0) &&
                      declared->element == reader->void_type,
                  "it differs from its forward declaration");
    declared->element = pointee;
}

bool spirv_read_type(struct reader *reader)
{
    const struct type *type;
    switch (reader->at->opcode) {
    case SpvOpTypeForwardPointer: read_forward_pointer(reader); return true;
    case SpvOpTypePointer:        read_pointer(reader); return true;
    case SpvOpTypeVoid:           type = spirv_number_type(reader, TYPE_VOID, 0); break;
    case SpvOpTypeBool:           type = reader->boolean; break;
    case SpvOpTypeInt:            type = spirv_number_type(reader, TYPE_INTEGER, spirv_word(reader, 0)); break;
    case SpvOpTypeFloat:          type = read_float(reader); break;
    case SpvOpTypeVector:
        type = spirv_vector_type(reader, spirv_type(reader, 0), spirv_word(reader, 1));
        break;
    case SpvOpTypeArray:        type = read_array(reader); break;
    case SpvOpTypeStruct:       type = read_struct(reader); break;
    case SpvOpTypeOpaque:       type = read_opaque(reader); break;
    case SpvOpTypeFunction:     type = read_function_type(reader); break;
    case SpvOpTypeImage:        type = read_image(reader); break;
    case SpvOpTypeSampledImage: type = read_sampled_image(reader); break;
    case SpvOpTypePipe:         type = read_pipe(reader); break;
    case SpvOpTypeSampler:      type = new_handle(reader, TYPE_SAMPLER, SPACE_CONSTANT); break;
    case SpvOpTypeEvent:        type = new_handle(reader, TYPE_EVENT, SPACE_GENERIC); break;
    case SpvOpTypeReserveId:    type = new_handle(reader, TYPE_RESERVATION, SPACE_GENERIC); break;
    case SpvOpTypeQueue:        type = new_handle(reader, TYPE_QUEUE, SPACE_GENERIC); break;
    case SpvOpTypeDeviceEvent:  type = new_handle(reader, TYPE_DEVICE_EVENT, SPACE_GENERIC); break;
    default:                    return false;
    }
    spirv_create(reader, ENTITY_TYPE)->value.type = type;
    return true;
}

const char *spirv_width_suffix(struct reader *reader, const struct type *type)
{
    return type->kind == TYPE_VECTOR ? arena_print(reader->arena, "%u", spirv_components(type)) : "";
}

const char *spirv_type_name(struct reader *reader, const struct type *type, bool is_signed)
{
    static const char *const integers[] = {"char", "short", "int", "long"};
    static const char *const floats[] = {NULL, "half", "float", "double"};
    switch (type->kind) {
    case TYPE_BOOL:     return "bool";
    case TYPE_BFLOAT16: return "ushort";
    case TYPE_INTEGER:
        return arena_print(reader->arena, "%s%s", is_signed ? "" : "u",
                           integers[__builtin_ctz(type->bits / 8)]);
    case TYPE_FLOAT: return floats[__builtin_ctz(type->bits / 8)];
    case TYPE_VECTOR:
        return arena_print(reader->arena, "%s%u", spirv_type_name(reader, type->element, is_signed),
                           spirv_components(type));
    case TYPE_ARRAY:  return spirv_type_name(reader, type->element, is_signed);
    case TYPE_STRUCT:
    case TYPE_OPAQUE: {
        const char *name = type->name ? type->name : "";
        return arena_print(reader->arena, "struct %.200s", strncmp(name, "struct.", 7) ? name : name + 7);
    }
    case TYPE_IMAGE:   return arena_print(reader->arena, "%s_t", type->name);
    case TYPE_SAMPLER: return "sampler_t";
    case TYPE_QUEUE:   return "queue_t";
    default:           return "void";
    }
}
