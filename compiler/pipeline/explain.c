/* Collects remarks and listings for `weft explain`. */
#include "compiler/pipeline/explain.h"

#include "compiler/ir/ir.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static LLVMMetadataRef file_of(LLVMMetadataRef location)
{
    return LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
}

/* Code from an included file counts at the line that calls it from the kernel's own file. A kernel from
 * SPIR-V has no file of its own, so its code counts where it was written. */
static LLVMMetadataRef location_in_kernel_file(LLVMMetadataRef location)
{
    LLVMMetadataRef outermost = location;
    unsigned name_length = 0;

    while (LLVMDILocationGetInlinedAt(outermost))
        outermost = LLVMDILocationGetInlinedAt(outermost);
    LLVMDIFileGetFilename(file_of(outermost), &name_length);
    while (name_length && file_of(location) != file_of(outermost))
        location = LLVMDILocationGetInlinedAt(location);
    return location;
}

static bool is_same_text(const char *kept, const char *text, size_t size)
{
    return strlen(kept) == strnlen(text, size) && !strncmp(kept, text, size);
}

/* Returns the offset of the file's name in `files`, and adds the file if it is new. The parts of a linked
 * program have the same name, so the text counts too. */
static size_t keep_file(struct bytes *files, LLVMMetadataRef file)
{
    unsigned length = 0, size = 0;
    const char *name = LLVMDIFileGetFilename(file, &length), *text = LLVMDIFileGetSource(file, &size);
    size_t at = 0;

    for (; at < files->size; at += strlen(files->data + at) + 1) {
        const char *kept = files->data + at, *kept_text = kept + strlen(kept) + 1;
        if (is_same_text(kept, name, length) && is_same_text(kept_text, text, size))
            return at;
        at += strlen(kept) + 1;
    }
    bytes_print(files, "%.*s%c%.*s%c", (int)length, name, 0, (int)size, text, 0);
    return at;
}

static bool has_stride(enum remark_kind kind)
{
    return kind == REMARK_STRIDED_ACCESS || kind == REMARK_STRIDED_OR_GATHERED_ACCESS;
}

void explain_remark(struct job *job, LLVMValueRef instruction, enum remark_kind kind, int64_t stride)
{
    if (!job->explanation)
        return;
    job->explanation->totals[kind]++;
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    location = location ? location_in_kernel_file(location) : NULL;
    if (!location || !LLVMDILocationGetLine(location))
        return;

    struct remark remark = {kind,
                            LLVMDILocationGetLine(location),
                            LLVMDILocationGetColumn(location),
                            LLVMIsAStoreInst(instruction) != NULL,
                            has_stride(kind) ? stride : 0,
                            keep_file(&job->explanation->files, file_of(location))};
    struct bytes *remarks = &job->explanation->remarks;
    for (size_t at = 0; at < remarks->size; at += sizeof remark)
        if (!memcmp(remarks->data + at, &remark, sizeof remark))
            return;
    bytes_append(remarks, &remark, sizeof remark);
}

void explain_width(struct job *job, const char *format, ...)
{
    if (!job->explanation)
        return;
    va_list arguments;
    va_start(arguments, format);
    job->explanation->width_reason.size = 0;
    bytes_print_list(&job->explanation->width_reason, format, arguments);
    va_end(arguments);
}

const char *explain_place(struct job *job, LLVMValueRef instruction)
{
    for (; job->explanation && instruction; instruction = LLVMGetNextInstruction(instruction)) {
        LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
        unsigned line = location ? LLVMDILocationGetLine(location_in_kernel_file(location)) : 0;
        if (line)
            return arena_print(&job->arena, " at line %u", line);
    }
    return "";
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
    bytes_free(&explanation->width_reason);
    bytes_free(&explanation->ir);
    bytes_free(&explanation->assembly);
}
