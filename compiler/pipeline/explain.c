/* Collects remarks and listings for `weft explain`. */
#include "compiler/pipeline/explain.h"

#include "compiler/ir/ir.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static LLVMMetadataRef file_of(LLVMMetadataRef location)
{
    return LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
}

/* Code from an included file counts at the line that calls it from the kernel's own file. */
static LLVMMetadataRef location_in_kernel_file(LLVMMetadataRef location)
{
    LLVMMetadataRef outermost = location;

    while (LLVMDILocationGetInlinedAt(outermost))
        outermost = LLVMDILocationGetInlinedAt(outermost);
    while (file_of(location) != file_of(outermost))
        location = LLVMDILocationGetInlinedAt(location);
    return location;
}

static size_t keep_file_name(struct bytes *files, LLVMMetadataRef file)
{
    unsigned length = 0;
    const char *name = LLVMDIFileGetFilename(file, &length);
    size_t at = 0;

    for (; at < files->size; at += strlen(files->data + at) + 1)
        if (strlen(files->data + at) == length && !memcmp(files->data + at, name, length))
            return at;
    bytes_print(files, "%.*s%c", (int)length, name, 0);
    return at;
}

void explain_remark(struct job *job, LLVMValueRef instruction, enum remark_kind kind, int64_t stride)
{
    LLVMMetadataRef location = job->explanation ? LLVMInstructionGetDebugLoc(instruction) : NULL;
    if (!location)
        return;

    location = location_in_kernel_file(location);
    struct remark remark = {kind,
                            LLVMDILocationGetLine(location),
                            LLVMDILocationGetColumn(location),
                            LLVMIsAStoreInst(instruction) != NULL,
                            kind == REMARK_STRIDED_ACCESS ? stride : 0,
                            keep_file_name(&job->explanation->files, file_of(location))};
    struct bytes *remarks = &job->explanation->remarks;
    for (size_t at = 0; at < remarks->size; at += sizeof remark)
        if (!memcmp(remarks->data + at, &remark, sizeof remark))
            return;
    if (remark.line)
        bytes_append(remarks, &remark, sizeof remark);
}

void explain_code(struct job *job)
{
    if (!job->explanation)
        return;

    LLVMModuleRef copy = LLVMCloneModule(job->ir);
    LLVMStripModuleDebugInfo(copy);
    char *text = LLVMPrintModuleToString(copy);
    job->explanation->ir.size = job->explanation->assembly.size = 0;
    bytes_print(&job->explanation->ir, "%s", text);
    LLVMDisposeMessage(text);

    ir_emit(copy, job->machine, LLVMAssemblyFile, &job->explanation->assembly, job->log);
    LLVMDisposeModule(copy);
}

void explanation_free(struct explanation *explanation)
{
    bytes_free(&explanation->remarks);
    bytes_free(&explanation->files);
    bytes_free(&explanation->ir);
    bytes_free(&explanation->assembly);
}
