/* Builds calls of builtins/checks.cl, and the constants that give them a source location or a name. */
#include "compiler/checks/checks.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { MAX_ARGUMENTS = 16 };

struct text {
    const char *start;
    size_t length;
};

struct file {
    struct text name;
    ARRAY(struct text) lines;
};

void checks_call(struct checks *checks, const char *name, LLVMValueRef *arguments, unsigned count)
{
    LLVMTypeRef types[MAX_ARGUMENTS];
    for (unsigned index = 0; index < count; index++)
        types[index] = LLVMTypeOf(arguments[index]);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(checks->job->context), types, count, false);
    LLVMBuildCall2(checks->builder, type, LLVMGetOrInsertFunction(checks->job->ir, name, strlen(name), type),
                   arguments, count, "");
}

static LLVMValueRef constant_bytes(struct checks *checks, const char *bytes, size_t size, unsigned alignment)
{
    LLVMValueRef contents = LLVMConstStringInContext2(checks->job->context, bytes, size, false);
    LLVMValueRef global =
        LLVMAddGlobalInAddressSpace(checks->job->ir, LLVMTypeOf(contents), "weft_check", SPACE_CONSTANT);
    LLVMSetInitializer(global, contents);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetAlignment(global, alignment);
    return global;
}

LLVMValueRef checks_name(struct checks *checks, const char *name, size_t length)
{
    return constant_bytes(checks, name, MIN(length, CHECK_NAME_SIZE - 1), 1);
}

/* Splits source text into lines as Clang does, at LF, CRLF or CR. */
static void split_lines(struct arena *arena, struct file *file, const char *next, const char *end)
{
    while (next < end) {
        const char *start = next;
        while (next < end && *next != '\n' && *next != '\r')
            next++;
        ARRAY_PUSH(arena, file->lines, (struct text){start, (size_t)(next - start)});
        next += next + 1 < end && next[0] == '\r' && next[1] == '\n' ? 2 : 1;
    }
}

static const struct file *file_of(struct checks *checks, LLVMMetadataRef metadata)
{
    struct file *file = map_get(&checks->files, metadata);
    if (file)
        return file;

    unsigned name_length = 0, size = 0;
    file = ARENA_NEW(&checks->job->arena, struct file, 1);
    file->name.start = LLVMDIFileGetFilename(metadata, &name_length);
    file->name.length = name_length;
    const char *source = LLVMDIFileGetSource(metadata, &size);
    split_lines(&checks->job->arena, file, source, source + size);
    map_put(&checks->files, metadata, file);
    return file;
}

static char *put_text(char *to, struct text text, size_t room)
{
    size_t length = MIN(text.length, room - 1);
    memcpy(to, text.start, length);
    return to + length + 1;
}

LLVMValueRef checks_site(struct checks *checks, LLVMValueRef instruction, unsigned access)
{
    struct {
        struct check_site head;
        char text[CHECK_FILE_SIZE + CHECK_LINE_SIZE];
    } site = {.head = {++checks->site_count, LLVMGetDebugLocLine(instruction), access, 0}};
    struct text name = {"", 0}, line = {"", 0};

    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    LLVMMetadataRef metadata = site.head.line ? LLVMDIScopeGetFile(LLVMDILocationGetScope(location)) : NULL;
    if (metadata) {
        const struct file *file = file_of(checks, metadata);
        name = file->name;
        if (site.head.line <= file->lines.count)
            line = file->lines.items[site.head.line - 1];
    }
    char *end = put_text(put_text(site.text, name, CHECK_FILE_SIZE), line, CHECK_LINE_SIZE);
    site.head.text_size = (uint32_t)(end - site.text);
    return constant_bytes(checks, (const char *)&site, sizeof site.head + site.head.text_size,
                          sizeof(uint32_t));
}
