/* Loads object files with ORC, and registers them with gdb. All entries have the same name, so each object
 * gets a library to itself. ORC's C interface cannot remove a library: emptied ones are used again. */
#include "base/log.h"
#include "base/mutex.h"
#include "compiler/pipeline/compile_thread.h"
#include "compiler/targets/cpu/cpu.h"
#include "compiler/targets/cpu/jit/library_calls.h"
#include "compiler/targets/cpu/jit/perf_map.h"

#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/OrcEE.h>
#include <stdio.h>
#include <stdlib.h>

struct jit_code {
    LLVMOrcLLJITRef jit;
    LLVMOrcJITDylibRef library;
    LLVMOrcExecutorAddress entry;
    struct jit_code *next_unused;
};

/* Guards all that follows. It is only taken inside tasks, so no fork finds it held. */
static struct mutex lock = MUTEX_INITIALIZER(LOCK_JIT);
static LLVMOrcLLJITRef jit;
static struct jit_code *unused;
static size_t library_count;
static struct bytes *current_log;
static bool has_abandoned_jit;

/* The session, and the listener that all sessions share, may be locked or half changed, so neither is touched
 * again. The code that is loaded stays. */
static void abandon_jit(void)
{
    jit = NULL;
    unused = NULL;
    has_abandoned_jit = true;
    mutex_unlock(&lock);
}

static void enter(struct compile_thread *thread)
{
    mutex_lock(&lock);
    thread->on_abandon = abandon_jit;
    current_log = thread->log;
}

static void leave(struct compile_thread *thread)
{
    thread->on_abandon = NULL;
    mutex_unlock(&lock);
}

/* Consumes the error. Returns whether there was one. */
static bool failed(LLVMErrorRef error)
{
    if (!error)
        return false;
    char *message = LLVMGetErrorMessage(error);
    bytes_print(current_log, "error: the kernel's code cannot be loaded: %s\n", message);
    LLVMDisposeErrorMessage(message);
    return true;
}

static void report_error(void *context, LLVMErrorRef error)
{
    (void)context;
    failed(error);
}

/* Unlike JITLink's plugin, this layer also tells gdb when code goes away. */
static LLVMOrcObjectLayerRef create_layer(void *context, LLVMOrcExecutionSessionRef session,
                                          const char *triple)
{
    (void)context, (void)triple;
    LLVMOrcObjectLayerRef layer =
        LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManagerReserveAlloc(session, true);
    if (!has_abandoned_jit)
        LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(layer, LLVMCreateGDBRegistrationListener());
    return layer;
}

static bool start_jit(const struct compiler_target *target)
{
    target->isa->initialize_llvm();
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, create_layer, NULL);
    if (failed(LLVMOrcCreateLLJIT(&jit, builder)))
        return false;
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), report_error, NULL);
    return true;
}

static struct jit_code *take_library(void)
{
    struct jit_code *code = unused;
    if (code) {
        unused = code->next_unused;
        return code;
    }
    code = calloc(1, sizeof *code);
    if (!code)
        return NULL;
    char name[32];
    code->jit = jit;
    snprintf(name, sizeof name, "kernel %zu", library_count++);
    code->library = LLVMOrcExecutionSessionCreateBareJITDylib(LLVMOrcLLJITGetExecutionSession(jit), name);
    return code;
}

static void return_library(struct jit_code *code)
{
    failed(LLVMOrcJITDylibClear(code->library));
    code->next_unused = unused;
    unused = code;
}

static void note_entry(LLVMErrorRef error, LLVMOrcCSymbolMapPairs symbols, size_t count, void *context)
{
    struct jit_code *code = context;
    code->entry = !failed(error) && count ? symbols[0].Sym.Address : 0;
}

/* The session has no threads, so the lookup links the object before it returns. */
static bool link_object(struct jit_code *code, const struct compiler_target *target,
                        const struct bytes *object, const char *name)
{
    LLVMOrcExecutionSessionRef session = LLVMOrcLLJITGetExecutionSession(jit);
    if (failed(library_calls_define(session, code->library, target->enqueue_functions)) ||
        failed(LLVMOrcLLJITAddObjectFile(
            jit, code->library, LLVMCreateMemoryBufferWithMemoryRangeCopy(object->data, object->size, name))))
        return false;

    LLVMOrcCJITDylibSearchOrderElement where = {code->library, LLVMOrcJITDylibLookupFlagsMatchAllSymbols};
    LLVMOrcCLookupSetElement what = {LLVMOrcExecutionSessionIntern(session, KERNEL_ENTRY_NAME),
                                     LLVMOrcSymbolLookupFlagsRequiredSymbol};
    code->entry = 0;
    LLVMOrcExecutionSessionLookup(session, LLVMOrcLookupKindStatic, &where, 1, &what, 1, note_entry, code);
    LLVMOrcReleaseSymbolStringPoolEntry(what.Name);
    return code->entry;
}

struct load {
    const struct compiler_target *target;
    const struct bytes *object;
    const char *name;
    struct jit_code *code;
};

static enum compiler_status load_object(struct load *load)
{
    if (!jit && !start_jit(load->target))
        return COMPILER_FAILED;
    struct jit_code *code = take_library();
    if (!code)
        return COMPILER_NO_MEMORY;
    if (!link_object(code, load->target, load->object, load->name)) {
        return_library(code);
        return COMPILER_FAILED;
    }
    perf_map_add(load->object, code->entry, load->name);
    load->code = code;
    return COMPILER_OK;
}

static enum compiler_status load_task(struct compile_thread *thread, void *load)
{
    enter(thread);
    enum compiler_status status = load_object(load);
    leave(thread);
    return status;
}

enum compiler_status jit_load(const struct compiler_target *target, const struct kernel_code *code,
                              const char *name, struct jit_code **loaded, struct bytes *log)
{
    struct load load = {target, &code->image, name, NULL};
    enum compiler_status status = compile_thread_run(load_task, &load, log);
    *loaded = load.code;
    return status;
}

cpu_entry *jit_entry(const struct jit_code *code)
{
    return (cpu_entry *)(uintptr_t)code->entry; /* NOLINT(performance-no-int-to-ptr) */
}

static enum compiler_status unload_task(struct compile_thread *thread, void *argument)
{
    struct jit_code *code = argument;
    enter(thread);
    if (code->jit == jit)
        return_library(code);
    else
        free(code);
    leave(thread);
    return COMPILER_OK;
}

void jit_unload(struct jit_code *code)
{
    struct bytes log = {0};
    compile_thread_run(unload_task, code, &log);
    if (log.size)
        log_print(LOG_ERROR, "%s", bytes_text(&log));
    bytes_free(&log);
}
