/* Loads object files with ORC, LLVM's JIT linker, and registers them with gdb. All entries have the same
 * name, so each object gets a JITDylib, here called a library, to itself. ORC's C interface cannot remove
 * a library, so emptied ones are kept in a free list. */
#include "base/log.h"
#include "base/mutex.h"
#include "compiler/pipeline/compile_thread.h"
#include "compiler/targets/cpu/cpu.h"
#include "compiler/targets/cpu/jit/code_memory.h"
#include "compiler/targets/cpu/jit/library_calls.h"
#include "compiler/targets/cpu/jit/perf_map.h"

#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/OrcEE.h>
#include <stdio.h>
#include <stdlib.h>

/* An object's sections take less room than its file. The linker's stubs and table of addresses take less than
 * twice the room of the relocations that ask for them, and this margin is for alignment. */
enum { LINKED_SIZE_FACTOR = 2, LINKED_SIZE_MARGIN = 4096 };

struct jit_code {
    LLVMOrcLLJITRef jit;
    LLVMOrcJITDylibRef library;
    LLVMOrcExecutorAddress entry;
    struct code_block block;
    struct jit_code *next_free;
};

/* Guards the variables below. Only compile threads take it, so a fork never finds it held (see
 * pipeline/fork.c). */
static struct mutex lock = MUTEX_INITIALIZER(LOCK_JIT);
static LLVMOrcLLJITRef jit;
static struct jit_code *free_libraries;
static size_t library_count;
static struct bytes *current_log;
static struct code_block *current_block;
static bool has_abandoned_jit;

/* Runs after a fatal error inside the JIT. The session, and the gdb listener that all sessions share, may
 * then be locked or half changed, so neither is used again. Code that is already loaded stays valid. */
static void abandon_jit(void)
{
    jit = NULL;
    free_libraries = NULL;
    has_abandoned_jit = true;
    mutex_unlock(&lock);
}

static void lock_jit(struct compile_thread *thread)
{
    mutex_lock(&lock);
    thread->on_abandon = abandon_jit;
    current_log = thread->log;
}

static void unlock_jit(struct compile_thread *thread)
{
    thread->on_abandon = NULL;
    mutex_unlock(&lock);
}

/* Logs and consumes an error. Returns whether there was one. */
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

/* The next five functions are the linker's memory manager. It only divides the current block, which
 * load_object opens and seals. Generated code writes no data section, since a program's variables are in
 * buffers. */
static void *begin_object(void *context)
{
    (void)context;
    return current_block;
}

static uint8_t *allocate_code(void *block, uintptr_t size, unsigned alignment, unsigned id, const char *name)
{
    (void)id, (void)name;
    return code_block_take(block, size, alignment);
}

static uint8_t *allocate_data(void *block, uintptr_t size, unsigned alignment, unsigned id, const char *name,
                              LLVMBool is_read_only)
{
    (void)is_read_only;
    return allocate_code(block, size, alignment, id, name);
}

static LLVMBool finalize_object(void *block, char **error)
{
    (void)block, (void)error;
    return false;
}

static void ignore_end(void *context)
{
    (void)context;
}

/* Creates the RuntimeDyld linking layer which, unlike JITLink's plugin, also tells gdb when code is
 * unloaded. */
static LLVMOrcObjectLayerRef create_layer(void *context, LLVMOrcExecutionSessionRef session,
                                          const char *triple)
{
    (void)context, (void)triple;
    LLVMOrcObjectLayerRef layer = LLVMOrcCreateRTDyldObjectLinkingLayerWithMCJITMemoryManagerLikeCallbacks(
        session, NULL, begin_object, ignore_end, allocate_code, allocate_data, finalize_object, ignore_end);
    if (!has_abandoned_jit)
        LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(layer, LLVMCreateGDBRegistrationListener());
    return layer;
}

/* The JIT only links, so it needs no more than the triple. Left to itself, it would detect the processor, for
 * which LLVM may read the environment while the application changes that. */
static LLVMOrcJITTargetMachineBuilderRef describe_machine(void)
{
    char *triple = LLVMGetDefaultTargetTriple();
    LLVMTargetRef target = NULL;
    LLVMGetTargetFromTriple(triple, &target, NULL);
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(target, triple, "", "", LLVMCodeGenLevelDefault,
                                                           LLVMRelocDefault, LLVMCodeModelJITDefault);
    LLVMDisposeMessage(triple);
    return LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(machine);
}

static bool start_jit(const struct compiler_target *target)
{
    target->isa->initialize_llvm();
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder, describe_machine());
    LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, create_layer, NULL);
    if (failed(LLVMOrcCreateLLJIT(&jit, builder)))
        return false;
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), report_error, NULL);
    return true;
}

static struct jit_code *take_library(void)
{
    struct jit_code *code = free_libraries;
    if (code) {
        free_libraries = code->next_free;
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
    code_block_free(&code->block);
    code->next_free = free_libraries;
    free_libraries = code;
}

static void note_entry(LLVMErrorRef error, LLVMOrcCSymbolMapPairs symbols, size_t count, void *context)
{
    struct jit_code *code = context;
    code->entry = !failed(error) && count ? symbols[0].Sym.Address : 0;
}

/* Links an object and finds its entry. The session has no threads, so the lookup is done when it returns. */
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
    struct code_block block;
    if (!code_block_open(&block, LINKED_SIZE_FACTOR * load->object->size + LINKED_SIZE_MARGIN))
        return COMPILER_NO_MEMORY;
    struct jit_code *code = take_library();
    if (!code) {
        code_block_free(&block);
        return COMPILER_NO_MEMORY;
    }
    code->block = block;
    current_block = &code->block;
    bool is_linked = link_object(code, load->target, load->object, load->name);
    if (!is_linked || !code_block_seal(&code->block)) {
        return_library(code);
        return is_linked ? COMPILER_NO_MEMORY : COMPILER_FAILED;
    }
    perf_map_add(load->object, code->entry, load->name);
    load->code = code;
    return COMPILER_OK;
}

static enum compiler_status load_on_thread(struct compile_thread *thread, void *load)
{
    lock_jit(thread);
    enum compiler_status status = load_object(load);
    unlock_jit(thread);
    return status;
}

enum compiler_status jit_load(const struct compiler_target *target, const struct kernel_code *code,
                              const char *name, struct jit_code **loaded, struct bytes *log)
{
    struct load load = {target, &code->image, name, NULL};
    enum compiler_status status = compile_thread_run(load_on_thread, &load, log);
    *loaded = load.code;
    return status;
}

cpu_entry *jit_entry(const struct jit_code *code)
{
    return (cpu_entry *)(uintptr_t)code->entry; /* NOLINT(performance-no-int-to-ptr) */
}

static enum compiler_status unload_on_thread(struct compile_thread *thread, void *argument)
{
    struct jit_code *code = argument;
    lock_jit(thread);
    if (code->jit == jit)
        return_library(code);
    else
        free(code);
    unlock_jit(thread);
    return COMPILER_OK;
}

void jit_unload(struct jit_code *code)
{
    struct bytes log = {0};
    compile_thread_run(unload_on_thread, code, &log);
    if (log.size)
        log_print(LOG_ERROR, "%s", bytes_text(&log));
    bytes_free(&log);
}
