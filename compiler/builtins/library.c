/* Finds built-in functions in the embedded archives and links the shards that a program needs. */
#include "compiler/builtins/library.h"

#include "compiler/builtins/archive.h"
#include "compiler/ir/ir.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <string.h>

extern const struct builtin_library weft_builtins;

/* The bitcode of a shard. `start` is NULL if a search found none. */
struct shard {
    const char *start;
    size_t size;
};

static const char *archive_at(const struct builtin_archive *archive, uint32_t offset)
{
    return (const char *)archive + offset;
}

static struct shard find_in_archive(const struct builtin_archive *archive, const char *name)
{
    uint32_t low = 0;
    uint32_t high = archive->name_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        int order = strcmp(name, archive_at(archive, archive->offsets[middle]));
        if (order == 0) {
            const uint32_t *bounds =
                &archive->offsets[archive->name_count + (middle / ARCHIVE_NAMES_PER_SHARD)];
            return (struct shard){archive_at(archive, bounds[0]), bounds[1] - bounds[0]};
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return (struct shard){0};
}

static struct shard find_in_library(const struct builtin_library *library, const char *name)
{
    struct shard shard = {0};
    for (const struct builtin_archive *archive = (const struct builtin_archive *)library;
         archive->size && !shard.start;
         archive = (const struct builtin_archive *)archive_at(archive, archive->size))
        shard = find_in_archive(archive, name);
    return shard;
}

bool library_defines(const char *name)
{
    return find_in_library(&weft_builtins, name).start;
}

/* Returns the shard of the first function that `ir` only declares and that `library` defines. */
static struct shard find_missing_in(LLVMModuleRef ir, const struct builtin_library *library)
{
    FOR_EACH_FUNCTION (function, ir) {
        if (!LLVMIsDeclaration(function) || LLVMGetIntrinsicID(function))
            continue;
        struct shard shard = find_in_library(library, ir_name(function));
        if (shard.start)
            return shard;
    }
    return (struct shard){0};
}

/* The target's library is exhausted first, because linking a shard defines every declared function that
 * the shard holds. */
static struct shard find_missing(LLVMModuleRef ir, const struct builtin_library *target_library)
{
    struct shard shard = target_library ? find_missing_in(ir, target_library) : (struct shard){0};
    return shard.start ? shard : find_missing_in(ir, &weft_builtins);
}

static bool link_shard(LLVMModuleRef ir, struct shard shard)
{
    LLVMMemoryBufferRef bitcode = LLVMCreateMemoryBufferWithMemoryRange(shard.start, shard.size, "", false);
    LLVMModuleRef source = NULL;
    if (LLVMGetBitcodeModuleInContext2(LLVMGetModuleContext(ir), bitcode, &source))
        return false;
    LLVMSetTarget(source, LLVMGetTarget(ir));
    LLVMSetModuleDataLayout(source, LLVMGetModuleDataLayout(ir));
    return !LLVMLinkModules2(ir, source);
}

bool library_link(LLVMModuleRef ir, const struct builtin_library *target_library, struct bytes *log)
{
    for (struct shard shard = find_missing(ir, target_library); shard.start;
         shard = find_missing(ir, target_library)) {
        if (!link_shard(ir, shard)) {
            bytes_print(log, "internal error: cannot link the built-in library\n");
            return false;
        }
    }
    return true;
}
