/* Gives the functions and variables of a SPIR-V module the names by which they link with other programs. */
#include "compiler/builtins/library.h"
#include "compiler/spirv/reader.h"

#include <string.h>

/* Returns the built-in library's name for an import, or `name` if the import is not a built-in function.
 * Producers import the built-ins for which SPIR-V has no instruction, and mangle them with SPIR's address
 * spaces, where 2 is constant and 4 is generic. In portable IR those spaces are 4 and 0. */
static const char *library_name(struct reader *reader, const char *name)
{
    char *changed = arena_print(reader->arena, "%s", name);
    for (char *space = changed; (space = strstr(space, "U3AS"));) {
        if (space[4] == '4') {
            memmove(space, space + 5, strlen(space + 5) + 1);
            continue;
        }
        if (space[4] == '2')
            space[4] = '4';
        space += 4;
    }
    return library_defines(changed) ? changed : name;
}

static bool is_taken(const struct reader *reader, const char *name)
{
    return LLVMGetNamedFunction(reader->ir, name) || LLVMGetNamedGlobal(reader->ir, name);
}

void spirv_link(struct reader *reader, const struct entity *entity, LLVMValueRef global)
{
    const struct decorations *decorations = &entity->decorations;
    const char *name = decorations->linkage_name;
    if (!name || entity->is_kernel) {
        name = arena_print(reader->arena, "spirv.%.200s.%u", entity->name ? entity->name : "",
                           reader->at->result);
        LLVMSetLinkage(global, LLVMInternalLinkage);
    } else if (spirv_is_imported_intrinsic(entity)) {
        name = arena_print(reader->arena, "spirv.intrinsic.%u", reader->at->result); /* No call uses it. */
    } else if (!strncmp(name, "llvm.", strlen("llvm."))) {
        spirv_fail(reader, "the LLVM intrinsic '%.100s' is not supported", name);
    } else if (strlen(name) > UINT16_MAX / 4) {
        spirv_fail(reader, "the linkage name '%.100s' is too long", name);
    } else if (decorations->linkage == SpvLinkageTypeImport) {
        name = library_name(reader, name);
    } else if (decorations->linkage == SpvLinkageTypeLinkOnceODR) {
        LLVMSetLinkage(global, LLVMWeakODRLinkage);
    }
    if (is_taken(reader, name))
        spirv_fail(reader, "the linkage name '%.100s' is used twice", name);
    LLVMSetValueName2(global, name, strlen(name));
}
