/* Emits calls of the built-in library. Its overloads are compiled by Clang, so this file reproduces the part
 * of the Itanium C++ name mangling that they need. */
#include "base/assert.h"
#include "compiler/builtins/library.h"
#include "compiler/spirv/reader.h"

#include <string.h>

enum { MAX_ARGUMENTS = 12 };

/* The state of mangling one name. `seen` lists the compound types so far, in full, because the mangling
 * replaces each repetition by a substitution: S_, S0_, S1_ and so on. */
struct mangler {
    struct reader *reader;
    const char *seen[3 * MAX_ARGUMENTS];
    size_t count;
};

/* A mangled type, without and with substitutions. */
struct mangled_type {
    const char *full, *compressed;
};

/* Mangles the compound type that `prefix` makes of `inner`. */
static struct mangled_type mangle_compound(struct mangler *mangler, const char *prefix,
                                           struct mangled_type inner)
{
    struct arena *arena = mangler->reader->arena;
    const char *full = arena_print(arena, "%s%s", prefix, inner.full);
    for (size_t i = 0; i < mangler->count; i++)
        if (!strcmp(mangler->seen[i], full))
            return (struct mangled_type){full, i ? arena_print(arena, "S%zu_", i - 1) : "S_"};
    mangler->seen[mangler->count++] = full;
    return (struct mangled_type){full, arena_print(arena, "%s%s", prefix, inner.compressed)};
}

static struct mangled_type mangle_handle(struct mangler *mangler, const char *name)
{
    const char *prefix =
        arena_print(mangler->reader->arena, "%zuocl_%s", strlen(name) + strlen("ocl_"), name);
    return mangle_compound(mangler, prefix, (struct mangled_type){"", ""});
}

static struct mangled_type mangle_data(struct mangler *mangler, const struct type *type, char sign)
{
    static const char *const letters[][4] = {
        {"c", "s", "i", "l"}, {"h", "t", "j", "m"}, {NULL, "Dh", "f", "d"}};
    static const char *const accesses[] = {"ro", "wo", "rw"};
    struct arena *arena = mangler->reader->arena;
    switch (type->kind) {
    case TYPE_INTEGER:
    case TYPE_FLOAT:   {
        const char *letter =
            letters[type->kind == TYPE_FLOAT ? 2 : sign == 'u' || sign == 'c'][__builtin_ctz(type->bits / 8)];
        return (struct mangled_type){letter, letter};
    }
    case TYPE_VECTOR:
        return mangle_compound(mangler, arena_print(arena, "Dv%u_", spirv_components(type)),
                               mangle_data(mangler, type->element, sign));
    case TYPE_IMAGE:
        return mangle_handle(mangler, arena_print(arena, "%s_%s", type->name, accesses[type->access]));
    case TYPE_SAMPLER:     return mangle_handle(mangler, "sampler");
    case TYPE_EVENT:       return mangle_handle(mangler, "event");
    case TYPE_RESERVATION: return mangle_handle(mangler, "reserveid");
    case TYPE_VOID:        return (struct mangled_type){"v", "v"};
    default:               spirv_fail(mangler->reader, "an operand has a type that it does not take");
    }
}

static const char *mangle_parameter(struct mangler *mangler, const struct type *type, char sign)
{
    if (type->kind != TYPE_POINTER)
        return mangle_data(mangler, type, sign).compressed;
    struct mangled_type pointee = mangle_data(mangler, type->element, sign);
    unsigned space = LLVMGetPointerAddressSpace(type->ir);
    const char *qualifiers = arena_print(mangler->reader->arena, "%s%.0u%s", space ? "U3AS" : "", space,
                                         sign == 'k' || sign == 'c' ? "K" : "");
    return mangle_compound(mangler, "P",
                           *qualifiers ? mangle_compound(mangler, qualifiers, pointee) : pointee)
        .compressed;
}

struct value spirv_call(struct reader *reader, const struct type *result, const char *name, const char *signs,
                        const struct value *arguments, size_t count)
{
    spirv_require(reader, count <= MAX_ARGUMENTS, "it has too many operands");
    struct mangler mangler = {.reader = reader};
    const char *symbol = arena_print(reader->arena, "_Z%zu%s%s", strlen(name), name, count ? "" : "v");
    for (size_t i = 0; i < count; i++) {
        char sign = signs[MIN(i, strlen(signs) - 1)];
        symbol =
            arena_print(reader->arena, "%s%s", symbol, mangle_parameter(&mangler, arguments[i].type, sign));
    }
    if (!library_defines(symbol))
        spirv_fail(reader, "%s is not supported for operands of these types (%s)", name, symbol);
    return spirv_call_symbol(reader, result, symbol, arguments, count);
}

struct value spirv_call_symbol(struct reader *reader, const struct type *result, const char *symbol,
                               const struct value *arguments, size_t count)
{
    LLVMTypeRef types[MAX_ARGUMENTS];
    LLVMValueRef values[MAX_ARGUMENTS];
    WEFT_ASSERT(count <= MAX_ARGUMENTS);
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
