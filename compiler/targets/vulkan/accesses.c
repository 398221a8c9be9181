/* Splits each access into pieces that SPIR-V can load and store. A piece of global memory is an integer or a
 * vector of up to four, and at most WIDEST_ACCESS bytes. A piece of local or private memory is an element of
 * an array, or part of one.
 *
 * Expects vulkan_place_variables to have run. Afterwards each access to an array uses VULKAN_ELEMENT.
 *
 *     store double %x, ptr addrspace(5) %p, in an array of words
 * becomes
 *     store i32 %low, (element %index);  store i32 %high, (element %index + 1) */
#include "compiler/targets/vulkan/vulkan.h"

enum { MOST_COMPONENTS = 4 };

struct access {
    struct vulkan *vulkan;
    LLVMValueRef original;
    const struct vulkan_array *array; /* NULL for global memory */
    unsigned size, alignment;
};

static unsigned size_of(const struct vulkan *vulkan, LLVMTypeRef type)
{
    return LLVMStoreSizeOfType(vulkan->layout, type);
}

static bool has_views(const struct access *access)
{
    return access->array->space == SPACE_LOCAL && vulkan_has(access->vulkan, VULKAN_LOCAL_LAYOUT);
}

/* Returns the array that covers the same local memory as the access's, with another type of element. */
static const struct vulkan_array *view_as(const struct access *access, LLVMTypeRef element)
{
    struct vulkan *vulkan = access->vulkan;
    for (size_t i = 0; i < vulkan->arrays.count; i++)
        if (vulkan->arrays.items[i]->space == SPACE_LOCAL && vulkan->arrays.items[i]->element == element)
            return vulkan->arrays.items[i];
    struct vulkan_array view = *access->array;
    view.element = element;
    return vulkan_add_array(vulkan, view);
}

/* Returns the pointer to the element that holds byte `distance` of the access. */
static LLVMValueRef element_at(const struct access *access, const struct vulkan_array *array,
                               unsigned distance)
{
    struct vulkan *vulkan = access->vulkan;
    LLVMValueRef arguments[] = {vulkan_u32(vulkan, array->number),
                                vulkan_index(vulkan, access->original, (int64_t)distance - array->start,
                                             size_of(vulkan, array->element))};
    const char *name = array->space == SPACE_LOCAL ? VULKAN_ELEMENT ".local" : VULKAN_ELEMENT ".private";
    return vulkan_call(vulkan, name, true, vulkan_pointer_type(vulkan, array->space), arguments, 2);
}

/* Builds a store of `value`, or a load if that is NULL, with the properties of the original. */
static LLVMValueRef load_or_store(const struct access *access, LLVMTypeRef type, LLVMValueRef pointer,
                                  unsigned alignment, LLVMValueRef value)
{
    LLVMBuilderRef builder = access->vulkan->builder;
    LLVMValueRef piece =
        value ? LLVMBuildStore(builder, value, pointer) : LLVMBuildLoad2(builder, type, pointer, "");
    unsigned invariant = ir_metadata_kind(piece, "invariant.load");
    LLVMSetAlignment(piece, alignment);
    LLVMSetVolatile(piece, LLVMGetVolatile(access->original));
    LLVMSetMetadata(piece, invariant, LLVMGetMetadata(access->original, invariant));
    return piece;
}

/* Other work-items may write the rest of a local element at the same time, so a store to part of it is
 * atomic. */
static LLVMValueRef access_part_of_element(const struct access *access, LLVMTypeRef type, unsigned distance,
                                           LLVMValueRef value)
{
    struct vulkan *vulkan = access->vulkan;
    LLVMBuilderRef builder = vulkan->builder;
    LLVMTypeRef element = access->array->element;
    unsigned size = size_of(vulkan, element);
    LLVMValueRef pointer = element_at(access, access->array, distance);
    LLVMValueRef byte = LLVMBuildAnd(builder, vulkan_index(vulkan, access->original, distance, 1),
                                     vulkan_u32(vulkan, size - 1), "");
    LLVMValueRef shift = LLVMBuildIntCast2(builder, LLVMBuildShl(builder, byte, vulkan_u32(vulkan, 3), ""),
                                           element, false, "");
    if (!value)
        return LLVMBuildTrunc(
            builder, LLVMBuildLShr(builder, load_or_store(access, element, pointer, size, NULL), shift, ""),
            type, "");

    LLVMValueRef mask =
        LLVMBuildShl(builder, LLVMBuildZExt(builder, LLVMConstAllOnes(type), element, ""), shift, "");
    LLVMValueRef kept = LLVMBuildNot(builder, mask, "");
    LLVMValueRef bits = LLVMBuildShl(builder, LLVMBuildZExt(builder, value, element, ""), shift, "");
    if (access->array->space == SPACE_LOCAL) {
        LLVMBuildAtomicRMW(builder, LLVMAtomicRMWBinOpAnd, pointer, LLVMBuildOr(builder, kept, bits, ""),
                           LLVMAtomicOrderingMonotonic, false);
        return LLVMBuildAtomicRMW(builder, LLVMAtomicRMWBinOpOr, pointer, bits, LLVMAtomicOrderingMonotonic,
                                  false);
    }
    LLVMValueRef rest = LLVMBuildAnd(builder, load_or_store(access, element, pointer, size, NULL), kept, "");
    return load_or_store(access, element, pointer, size, LLVMBuildOr(builder, rest, bits, ""));
}

static LLVMValueRef access_piece(const struct access *access, LLVMTypeRef type, unsigned distance,
                                 LLVMValueRef value)
{
    struct vulkan *vulkan = access->vulkan;
    if (!access->array) {
        LLVMValueRef pointer =
            vulkan_advance(vulkan, ir_accessed_pointer(access->original), vulkan_u64(vulkan, distance));
        return load_or_store(access, type, pointer, alignment_at(access->alignment, distance), value);
    }
    const struct vulkan_array *array = has_views(access) ? view_as(access, type) : access->array;
    if (array->element != type)
        return access_part_of_element(access, type, distance, value);
    return load_or_store(access, type, element_at(access, array, distance), size_of(vulkan, type), value);
}

/* Returns the size of the integers into which the access's value is cut. Each piece is some of them. */
static unsigned component_size(const struct access *access)
{
    LLVMTypeRef type = vulkan_accessed_type(access->original);
    LLVMTypeRef scalar = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
    unsigned size =
        MIN(alignment_at(access->alignment, access->size), size_of(access->vulkan, scalar) == 8 ? 8 : 4);
    return access->array && !has_views(access) ? MIN(size, size_of(access->vulkan, access->array->element))
                                               : size;
}

static LLVMTypeRef piece_type(const struct access *access, unsigned distance, unsigned component)
{
    struct vulkan *vulkan = access->vulkan;
    unsigned size = MIN(access->size - distance, WIDEST_ACCESS);
    if (!access->array) {
        LLVMTypeRef integer = vulkan_integer_type(vulkan, 8 * component);
        unsigned count = MIN(size / component, MOST_COMPONENTS);
        return count > 1 ? LLVMVectorType(integer, count) : integer;
    }
    size = MIN(1U << (31 - __builtin_clz(size)), alignment_at(access->alignment, distance));
    return vulkan_unit_type(vulkan,
                            has_views(access) ? size : MIN(size, size_of(vulkan, access->array->element)));
}

static LLVMValueRef slice(struct vulkan *vulkan, LLVMValueRef components, unsigned first, unsigned count)
{
    LLVMValueRef indices[WIDEST_ACCESS];
    for (unsigned i = 0; i < count; i++)
        indices[i] = vulkan_u32(vulkan, first + i);
    return LLVMBuildShuffleVector(vulkan->builder, components, components, LLVMConstVector(indices, count),
                                  "");
}

/* Builds the pieces of a load or a store, and returns the value of a load. */
static LLVMValueRef split(const struct access *access)
{
    struct vulkan *vulkan = access->vulkan;
    LLVMBuilderRef builder = vulkan->builder;
    bool is_store = LLVMIsAStoreInst(access->original);
    unsigned component = component_size(access);
    LLVMTypeRef integer = vulkan_integer_type(vulkan, 8 * component),
                all = LLVMVectorType(integer, access->size / component);
    LLVMValueRef components =
        is_store ? vulkan_reinterpret(vulkan, LLVMGetOperand(access->original, 0), all) : LLVMGetPoison(all);
    for (unsigned distance = 0; distance < access->size;) {
        LLVMTypeRef type = piece_type(access, distance, component);
        unsigned first = distance / component, count = size_of(vulkan, type) / component;
        LLVMValueRef value =
            is_store ? LLVMBuildBitCast(builder, slice(vulkan, components, first, count), type, "") : NULL;
        value = access_piece(access, type, distance, value);
        value = is_store ? NULL : LLVMBuildBitCast(builder, value, LLVMVectorType(integer, count), "");
        for (unsigned i = 0; value && i < count; i++)
            components = LLVMBuildInsertElement(
                builder, components, LLVMBuildExtractElement(builder, value, vulkan_u32(vulkan, i), ""),
                vulkan_u32(vulkan, first + i), "");
        distance += count * component;
    }
    return is_store ? NULL : vulkan_reinterpret(vulkan, components, LLVMTypeOf(access->original));
}

static bool is_access(LLVMValueRef instruction)
{
    return ir_accessed_pointer(instruction) != NULL;
}

void vulkan_split_accesses(struct vulkan *vulkan)
{
    value_list accesses = vulkan_find(vulkan, is_access), replaced = {0};
    for (size_t i = 0; i < accesses.count; i++) {
        LLVMValueRef original = accesses.items[i];
        LLVMTypeRef type = vulkan_accessed_type(original);
        struct access access = {vulkan, original, map_get(&vulkan->array_of_access, original),
                                size_of(vulkan, type), LLVMGetAlignment(original)};
        LLVMPositionBuilderBefore(vulkan->builder, original);
        if (!LLVMIsAtomic(original)) {
            LLVMValueRef value = split(&access);
            if (value)
                LLVMReplaceAllUsesWith(original, value);
            ARRAY_PUSH(vulkan->arena, replaced, original);
        } else if (access.array) {
            LLVMSetOperand(
                original, LLVMIsAStoreInst(original) ? 1 : 0,
                element_at(&access, has_views(&access) ? view_as(&access, type) : access.array, 0));
        }
    }
    /* vulkan_index remembers values by their addresses, so none may be freed while it is in use. */
    for (size_t i = 0; i < replaced.count; i++)
        LLVMInstructionEraseFromParent(replaced.items[i]);
}
