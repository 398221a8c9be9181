/* A build tool: simplifies the bitcode of one source file of a built-in library and writes it as an archive.
 */
#include "compiler/builtins/archive.h"
#include "compiler/ir/ir.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The pipeline inlines only HELPER functions, so that a vector form stays a few calls of its scalar form. */
#define PIPELINE                                                                                          \
    "always-inline,function(lower-expect,sroa,simplifycfg,loop(loop-rotate,loop-unroll-full),sroa,early-" \
    "cse,"                                                                                                \
    "instcombine<no-verify-fixpoint>,simplifycfg),globaldce"

static void require(bool condition, const char *action)
{
    if (condition)
        return;
    (void)fprintf(stderr, "archiver: cannot %s\n", action);
    _Exit(EXIT_FAILURE);
}

static const char *name_of(LLVMValueRef value)
{
    size_t length = 0;
    return LLVMGetValueName2(value, &length);
}

static bool is_exported(LLVMValueRef function)
{
    return !LLVMIsDeclaration(function) && LLVMGetLinkage(function) != LLVMInternalLinkage;
}

/* Removes the attributes that would keep the function from being inlined into a caller on some target. */
static void make_portable(LLVMValueRef function)
{
    static const char *const unwanted[] = {"target-cpu", "target-features", "stack-protector-buffer-size",
                                           "no-trapping-math", "uniform-work-group-size"};
    for (size_t i = 0; i < COUNT_OF(unwanted); i++)
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, unwanted[i],
                                         strlen(unwanted[i]));
    if (!LLVMIsDeclaration(function))
        LLVMAddTargetDependentFunctionAttr(function, "denormal-fp-math", "dynamic,dynamic");
}

/* Marks the callers of a convergent function as convergent, and theirs in turn. */
static void spread_convergence(LLVMModuleRef ir)
{
    unsigned kind = LLVMGetEnumAttributeKindForName("convergent", strlen("convergent"));
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH_FUNCTION (callee, ir) {
            LLVMAttributeRef convergent =
                LLVMGetEnumAttributeAtIndex(callee, LLVMAttributeFunctionIndex, kind);
            if (!convergent)
                continue;
            FOR_EACH_USE (use, callee) {
                LLVMValueRef caller = LLVMGetBasicBlockParent(LLVMGetInstructionParent(LLVMGetUser(use)));
                changed |= !LLVMGetEnumAttributeAtIndex(caller, LLVMAttributeFunctionIndex, kind);
                LLVMAddAttributeAtIndex(caller, LLVMAttributeFunctionIndex, convergent);
            }
        }
    }
}

static LLVMModuleRef read_and_simplify(LLVMContextRef context, const char *path)
{
    LLVMMemoryBufferRef bitcode = NULL;
    LLVMModuleRef ir = NULL;
    char *message = NULL;
    require(!LLVMCreateMemoryBufferWithContentsOfFile(path, &bitcode, &message), "read the input");
    require(!LLVMParseBitcodeInContext2(context, bitcode, &ir), "parse the input");
    LLVMDisposeMemoryBuffer(bitcode);

    FOR_EACH_FUNCTION (function, ir)
        make_portable(function);
    spread_convergence(ir);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    require(!LLVMRunPasses(ir, PIPELINE, NULL, options), "run the passes");
    LLVMDisposePassBuilderOptions(options);

    /* The linker copies a linkonce_odr function only into a module that refers to it. */
    FOR_EACH_FUNCTION (function, ir) {
        if (is_exported(function))
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    }
    return ir;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(name_of(*(const LLVMValueRef *)left), name_of(*(const LLVMValueRef *)right));
}

static LLVMValueRef *sorted_exports(LLVMModuleRef ir, uint32_t *count)
{
    size_t capacity = 1;
    FOR_EACH_FUNCTION (function, ir)
        capacity++;
    LLVMValueRef *exports = (LLVMValueRef *)calloc(capacity, sizeof(LLVMValueRef));
    require(exports, "allocate memory");
    FOR_EACH_FUNCTION (function, ir) {
        if (is_exported(function))
            exports[(*count)++] = function;
    }
    qsort((void *)exports, *count, sizeof(LLVMValueRef), compare_names);
    return exports;
}

/* Writes a module with `members` and all that they refer to. `whole` is the bitcode of their module. */
static void write_shard(FILE *out, LLVMMemoryBufferRef whole, const LLVMValueRef *members, uint32_t count)
{
    LLVMContextRef context = LLVMGetValueContext(members[0]);
    LLVMModuleRef shard = LLVMModuleCreateWithNameInContext("", context);
    for (uint32_t i = 0; i < count; i++)
        LLVMAddFunction(shard, name_of(members[i]), LLVMGlobalGetValueType(members[i]));

    LLVMMemoryBufferRef view =
        LLVMCreateMemoryBufferWithMemoryRange(LLVMGetBufferStart(whole), LLVMGetBufferSize(whole), "", false);
    LLVMModuleRef source = NULL;
    require(!LLVMGetBitcodeModuleInContext2(context, view, &source), "reopen the input");
    require(!LLVMLinkModules2(shard, source), "extract a shard");

    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(shard);
    require(fwrite(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode), 1, out), "write a shard");
    LLVMDisposeMemoryBuffer(bitcode);
    LLVMDisposeModule(shard);
}

static void write_archive(FILE *out, LLVMModuleRef ir)
{
    uint32_t count = 0;
    LLVMValueRef *exports = sorted_exports(ir, &count);
    size_t header_size =
        sizeof(struct builtin_archive) + ((count + archive_shard_count(count) + 1) * sizeof(uint32_t));
    struct builtin_archive *archive = calloc(1, header_size);
    require(archive && !fseek(out, (long)header_size, SEEK_SET), "start the archive");

    uint32_t *offset = archive->offsets;
    for (uint32_t i = 0; i < count; i++) {
        *offset++ = ftell(out);
        require(fwrite(name_of(exports[i]), strlen(name_of(exports[i])) + 1, 1, out), "write a name");
    }
    require(!fseek(out, (long)round_up(ftell(out), 4), SEEK_SET), "align the shards");

    LLVMMemoryBufferRef whole = LLVMWriteBitcodeToMemoryBuffer(ir);
    for (uint32_t first = 0; first < count; first += ARCHIVE_NAMES_PER_SHARD) {
        *offset++ = ftell(out);
        write_shard(out, whole, exports + first, MIN(count - first, ARCHIVE_NAMES_PER_SHARD));
    }
    archive->size = *offset = ftell(out);
    archive->name_count = count;
    require(!fseek(out, 0, SEEK_SET) && fwrite(archive, header_size, 1, out), "write the index");
    LLVMDisposeMemoryBuffer(whole);
    free(archive);
    free((void *)exports);
}

int main(int argument_count, char **arguments)
{
    require(argument_count == 3, "run without two arguments: INPUT.bc OUTPUT.archive");
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(context, true);
    LLVMModuleRef ir = read_and_simplify(context, arguments[1]);

    FILE *out = fopen(arguments[2], "wb");
    require(out, "create the output");
    write_archive(out, ir);
    require(!fclose(out), "close the output");
    LLVMContextDispose(context);
    return EXIT_SUCCESS;
}
