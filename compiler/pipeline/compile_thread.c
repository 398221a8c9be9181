/* Starts compile threads, and recovers from LLVM's fatal errors. A thread runs one function and ends:
 * starting it costs far less than any compilation, its stack goes back to the system, and a forked child
 * has no pool to rebuild. */
#include "compiler/pipeline/compile_thread.h"

#include "base/thread.h"
#include "compiler/frontend/clang.h"
#include "compiler/pipeline/fork.h"

#include <errno.h>
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <pthread.h>
#include <semaphore.h>

struct running_thread {
    struct compile_thread thread;
    compile_function *function;
    void *argument;
    jmp_buf abandon;
    enum compiler_status status;
    sem_t done;
};

static _Thread_local struct running_thread *current;

/* The linker sends every registration of a static destructor here, and none is kept. LLVM's must never
 * run, because the host may exit during a compilation, and the library is never unloaded. Calls of atexit
 * end here too, so Weft's own exit handlers use on_exit. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __wrap___cxa_atexit(void (*destructor)(void *), void *object, void *library)
{
    (void)destructor, (void)object, (void)library;
    return 0;
}

void compile_thread_out_of_memory(void)
{
    if (current)
        longjmp(current->abandon, 1);
}

static void on_fatal_error(const char *reason)
{
    if (!current)
        return;
    bytes_print(current->thread.log, "error: code generation failed: %s\n", reason);
    current->status = COMPILER_FAILED;
    longjmp(current->abandon, 1);
}

static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *argument)
{
    struct compile_thread *thread = argument;
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError)
        return;
    char *message = LLVMGetDiagInfoDescription(diagnostic);
    bytes_print(thread->log, "error: %s\n", message);
    LLVMDisposeMessage(message);
    thread->has_error = true;
}

static void install_handlers(void)
{
    LLVMInstallFatalErrorHandler(on_fatal_error);
    clang_on_out_of_memory(compile_thread_out_of_memory);
}

/* Runs the function in a new LLVM context. If it is abandoned, the context may be in any state, and is
 * leaked. */
static void run_in_context(struct running_thread *running)
{
    struct compile_thread *thread = &running->thread;
    if (setjmp(running->abandon)) {
        if (thread->on_abandon)
            thread->on_abandon();
        return;
    }
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    thread->arena.on_failure = &running->abandon;
    thread->context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(thread->context, on_diagnostic, thread);
    enum compiler_status status = running->function(thread, running->argument);
    LLVMContextDispose(thread->context);
    running->status = status == COMPILER_OK && thread->has_error ? COMPILER_FAILED : status;
}

static void thread_main(void *argument)
{
    current = argument;
    struct fork_guard guard;
    if (fork_guard_begin(&guard)) {
        run_in_context(current);
        fork_guard_end(&guard);
    }
    arena_free(&current->thread.arena);
    sem_post(&current->done);
}

enum compiler_status compile_thread_run(compile_function *function, void *argument, struct bytes *log)
{
    struct running_thread running = {
        .thread.log = log, .function = function, .argument = argument, .status = COMPILER_NO_MEMORY};
    sem_init(&running.done, 0, 0);
    if (thread_start("weft-compiler", COMPILE_THREAD_STACK_SIZE, thread_main, &running))
        while (sem_wait(&running.done) && errno == EINTR)
            continue;
    sem_destroy(&running.done);
    if (running.status == COMPILER_NO_MEMORY)
        bytes_print(log, "error: the compiler ran out of memory\n");
    return running.status;
}
