/* A build tool: tidies the bitcode of one source file of the built-in library and writes it as a pack. */
#include "compiler/builtins/pack.h"
#include "compiler/ir/ir.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Only helpers are inlined, so that a vector form stays a few calls to its scalar form. */
#define PIPELINE                                                                                          \
    "always-inline,function(lower-expect,sroa,simplifycfg,loop(loop-rotate,loop-unroll-full),sroa,early-" \
    "cse,"                                                                                                \
    "instcombine<no-verify-fixpoint>,simplifycfg),globaldce"

static void require(bool condition, const char *action)
{
    if (condition)
        return;
    (void)fprintf(stderr, "packer: cannot %s\n", action);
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

/* Leaves no attribute that would keep the function from being inlined into a caller on any target. */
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

static LLVMModuleRef read_and_tidy(LLVMContextRef context, const char *path)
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

    /* The linker copies such a function only if it is asked for. */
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

/* Writes a module of `members` and of all that they reach in `whole`, the bitcode of their module. */
static void write_family(FILE *out, LLVMMemoryBufferRef whole, const LLVMValueRef *members, uint32_t count)
{
    LLVMContextRef context = LLVMGetValueContext(members[0]);
    LLVMModuleRef family = LLVMModuleCreateWithNameInContext("", context);
    for (uint32_t i = 0; i < count; i++)
        LLVMAddFunction(family, name_of(members[i]), LLVMGlobalGetValueType(members[i]));

    LLVMMemoryBufferRef view =
        LLVMCreateMemoryBufferWithMemoryRange(LLVMGetBufferStart(whole), LLVMGetBufferSize(whole), "", false);
    LLVMModuleRef source = NULL;
    require(!LLVMGetBitcodeModuleInContext2(context, view, &source), "reopen the input");
    require(!LLVMLinkModules2(family, source), "extract a family");

    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(family);
    require(fwrite(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode), 1, out), "write a family");
    LLVMDisposeMemoryBuffer(bitcode);
    LLVMDisposeModule(family);
}

static void write_pack(FILE *out, LLVMModuleRef ir)
{
    uint32_t count = 0;
    LLVMValueRef *exports = sorted_exports(ir, &count);
    size_t header_size = sizeof(struct pack) + ((count + pack_family_count(count) + 1) * sizeof(uint32_t));
    struct pack *pack = calloc(1, header_size);
    require(pack && !fseek(out, (long)header_size, SEEK_SET), "start the pack");

    uint32_t *offset = pack->offsets;
    for (uint32_t i = 0; i < count; i++) {
        *offset++ = ftell(out);
        require(fwrite(name_of(exports[i]), strlen(name_of(exports[i])) + 1, 1, out), "write a name");
    }
    require(!fseek(out, (long)round_up(ftell(out), 4), SEEK_SET), "align the families");

    LLVMMemoryBufferRef whole = LLVMWriteBitcodeToMemoryBuffer(ir);
    for (uint32_t first = 0; first < count; first += PACK_FAMILY_SIZE) {
        *offset++ = ftell(out);
        write_family(out, whole, exports + first, MIN(count - first, PACK_FAMILY_SIZE));
    }
    pack->size = *offset = ftell(out);
    pack->name_count = count;
    require(!fseek(out, 0, SEEK_SET) && fwrite(pack, header_size, 1, out), "write the index");
    LLVMDisposeMemoryBuffer(whole);
    free(pack);
    free((void *)exports);
}

int main(int argument_count, char **arguments)
{
    require(argument_count == 3, "run without two arguments: INPUT.bc OUTPUT.pack");
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(context, true);
    LLVMModuleRef ir = read_and_tidy(context, arguments[1]);

    FILE *out = fopen(arguments[2], "wb");
    require(out, "create the output");
    write_pack(out, ir);
    require(!fclose(out), "close the output");
    LLVMContextDispose(context);
    return EXIT_SUCCESS;
}
