/* Appends to /tmp/perf-PID.map, where `perf` looks up code that belongs to no file. */
#include "compiler/targets/cpu/jit/perf_map.h"

#include "base/log.h"
#include "base/settings.h"
#include "compiler/compiler.h"

#include <fcntl.h>
#include <inttypes.h>
#include <llvm-c/Core.h>
#include <llvm-c/Object.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void write_line(uint64_t start, uint64_t size, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (file < 0 || dprintf(file, "%" PRIx64 " %" PRIx64 " %s\n", start, size, name) < 0)
        log_print(LOG_ERROR, "WEFT_PERF: cannot write %s", path);
    if (file >= 0)
        close(file);
}

/* The whole section gets the kernel's name, so that the functions which it calls count towards it. */
static void name_section(LLVMBinaryRef binary, uint64_t entry, const char *name)
{
    LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(binary);
    while (strcmp(LLVMGetSymbolName(symbol), KERNEL_ENTRY_NAME) != 0)
        LLVMMoveToNextSymbol(symbol);
    LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(binary);
    LLVMMoveToContainingSection(section, symbol);
    write_line(entry - LLVMGetSymbolAddress(symbol), LLVMGetSectionSize(section), name);
    LLVMDisposeSectionIterator(section);
    LLVMDisposeSymbolIterator(symbol);
}

void perf_map_add(const struct bytes *object, uint64_t entry, const char *name)
{
    if (!settings()->perf)
        return;
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(object->data, object->size, name, false);
    char *message = NULL;
    LLVMBinaryRef binary = LLVMCreateBinary(buffer, NULL, &message);
    if (binary) {
        name_section(binary, entry, name);
        LLVMDisposeBinary(binary);
    }
    LLVMDisposeMessage(message);
    LLVMDisposeMemoryBuffer(buffer);
}
