/* Finds built-in functions in the embedded packs and links the families that a program needs. */
#include "compiler/builtins/library.h"

#include "compiler/builtins/pack.h"
#include "compiler/ir/ir.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <string.h>

extern const uint32_t library_packs[];

/* The bitcode of a family, or NULL. */
struct family {
    const char *start;
    size_t size;
};

static const char *pack_at(const struct pack *pack, uint32_t offset)
{
    return (const char *)pack + offset;
}

static struct family find_in_pack(const struct pack *pack, const char *name)
{
    uint32_t low = 0;
    uint32_t high = pack->name_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        int order = strcmp(name, pack_at(pack, pack->offsets[middle]));
        if (order == 0) {
            const uint32_t *bounds = &pack->offsets[pack->name_count + (middle / PACK_FAMILY_SIZE)];
            return (struct family){pack_at(pack, bounds[0]), bounds[1] - bounds[0]};
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return (struct family){0};
}

static struct family find_family(const char *name)
{
    struct family family = {0};
    for (const struct pack *pack = (const struct pack *)library_packs; pack->size && !family.start;
         pack = (const struct pack *)pack_at(pack, pack->size))
        family = find_in_pack(pack, name);
    return family;
}

bool library_defines(const char *name)
{
    return find_family(name).start;
}

/* The family of the first library function that `ir` only declares. */
static struct family find_missing(LLVMModuleRef ir)
{
    FOR_EACH_FUNCTION (function, ir) {
        if (!LLVMIsDeclaration(function) || LLVMGetIntrinsicID(function))
            continue;
        struct family family = find_family(ir_name(function));
        if (family.start)
            return family;
    }
    return (struct family){0};
}

static bool link_family(LLVMModuleRef ir, struct family family)
{
    LLVMMemoryBufferRef bitcode = LLVMCreateMemoryBufferWithMemoryRange(family.start, family.size, "", false);
    LLVMModuleRef source = NULL;
    if (LLVMGetBitcodeModuleInContext2(LLVMGetModuleContext(ir), bitcode, &source))
        return false;
    LLVMSetTarget(source, LLVMGetTarget(ir));
    LLVMSetModuleDataLayout(source, LLVMGetModuleDataLayout(ir));
    return !LLVMLinkModules2(ir, source);
}

bool library_link(LLVMModuleRef ir, struct bytes *log)
{
    for (struct family family = find_missing(ir); family.start; family = find_missing(ir)) {
        if (!link_family(ir, family)) {
            bytes_print(log, "internal error: cannot link the built-in library\n");
            return false;
        }
    }
    return true;
}
