/* Calls into the built-in library, whose overloads have the names that Clang's Itanium mangling gives them.
 */
#include "compiler/builtins/library.h"
#include "compiler/spirv/reader.h"

#include <string.h>

enum { MAX_ARGUMENTS = 12 };

/* The compound types met so far, spelt in full. A second mention is replaced by its number. */
struct mangler {
    struct reader *reader;
    const char *seen[3 * MAX_ARGUMENTS];
    size_t count;
};

struct spelling {
    const char *full, *brief;
};

static struct spelling wrap(struct mangler *mangler, const char *prefix, struct spelling inner)
{
    struct arena *arena = mangler->reader->arena;
    const char *full = arena_print(arena, "%s%s", prefix, inner.full);
    for (size_t i = 0; i < mangler->count; i++)
        if (!strcmp(mangler->seen[i], full))
            return (struct spelling){full, i ? arena_print(arena, "S%zu_", i - 1) : "S_"};
    mangler->seen[mangler->count++] = full;
    return (struct spelling){full, arena_print(arena, "%s%s", prefix, inner.brief)};
}

static struct spelling spell_handle(struct mangler *mangler, const char *name)
{
    const char *prefix =
        arena_print(mangler->reader->arena, "%zuocl_%s", strlen(name) + strlen("ocl_"), name);
    return wrap(mangler, prefix, (struct spelling){"", ""});
}

static struct spelling spell_data(struct mangler *mangler, const struct type *type, char sign)
{
    static const char *const letters[][4] = {
        {"c", "s", "i", "l"}, {"h", "t", "j", "m"}, {NULL, "Dh", "f", "d"}};
    static const char *const accesses[] = {"ro", "wo", "rw"};
    struct arena *arena = mangler->reader->arena;
    switch (type->kind) {
    case TYPE_INTEGER:
    case TYPE_FLOAT:   {
        const char *letter =
            letters[type->kind == TYPE_FLOAT ? 2 : sign == 'u'][__builtin_ctz(type->bits / 8)];
        return (struct spelling){letter, letter};
    }
    case TYPE_VECTOR:
        return wrap(mangler, arena_print(arena, "Dv%u_", spirv_lanes(type)),
                    spell_data(mangler, type->element, sign));
    case TYPE_IMAGE:
        return spell_handle(mangler, arena_print(arena, "%s_%s", type->name, accesses[type->access]));
    case TYPE_SAMPLER:     return spell_handle(mangler, "sampler");
    case TYPE_EVENT:       return spell_handle(mangler, "event");
    case TYPE_RESERVATION: return spell_handle(mangler, "reserveid");
    case TYPE_VOID:        return (struct spelling){"v", "v"};
    default:               spirv_fail(mangler->reader, "an operand has a type that it does not take");
    }
}

static const char *spell(struct mangler *mangler, const struct type *type, char sign)
{
    if (type->kind != TYPE_POINTER)
        return spell_data(mangler, type, sign).brief;
    struct spelling pointee = spell_data(mangler, type->element, sign);
    unsigned space = LLVMGetPointerAddressSpace(type->ir);
    const char *qualifiers =
        arena_print(mangler->reader->arena, "%s%.0u%s", space ? "U3AS" : "", space, sign == 'k' ? "K" : "");
    return wrap(mangler, "P", *qualifiers ? wrap(mangler, qualifiers, pointee) : pointee).brief;
}

struct value spirv_call(struct reader *reader, const struct type *result, const char *name, const char *signs,
                        const struct value *arguments, size_t count)
{
    spirv_require(reader, count <= MAX_ARGUMENTS, "it has too many operands");
    struct mangler mangler = {.reader = reader};
    const char *symbol = arena_print(reader->arena, "_Z%zu%s%s", strlen(name), name, count ? "" : "v");
    for (size_t i = 0; i < count; i++, signs += signs[1] != 0)
        symbol = arena_print(reader->arena, "%s%s", symbol, spell(&mangler, arguments[i].type, *signs));
    if (!library_defines(symbol))
        spirv_fail(reader, "%s is not supported for operands of these types (%s)", name, symbol);
    return spirv_call_plain(reader, result, symbol, arguments, count);
}

struct value spirv_call_plain(struct reader *reader, const struct type *result, const char *symbol,
                              const struct value *arguments, size_t count)
{
    LLVMTypeRef types[MAX_ARGUMENTS];
    LLVMValueRef values[MAX_ARGUMENTS];
    for (size_t i = 0; i < count; i++) {
        types[i] = arguments[i].type->ir;
        values[i] = arguments[i].ir;
    }
    if (result->kind != TYPE_VOID)
        spirv_sized(reader, result);
    LLVMTypeRef type = LLVMFunctionType(result->ir, types, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(reader->ir, symbol);
    if (!function) {
        function = LLVMAddFunction(reader->ir, symbol, type);
        ir_add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
    }
    spirv_require(reader, LLVMGlobalGetValueType(function) == type,
                  "its result type does not fit its operands");
    return (struct value){LLVMBuildCall2(reader->builder, type, function, values, count, ""), result};
}

struct value spirv_to_generic(struct reader *reader, struct value pointer)
{
    const struct type *type = spirv_pointer_type(reader, SpvStorageClassGeneric, pointer.type->element);
    return (struct value){LLVMBuildPointerCast(reader->builder, pointer.ir, type->ir, ""), type};
}
