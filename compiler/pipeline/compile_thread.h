/* Work that touches LLVM. Each task has a thread with a large stack, and an LLVM context, to itself. */
#pragma once

#include "base/arena.h"
#include "compiler/compiler.h"

#include <llvm-c/Types.h>

enum { COMPILE_THREAD_STACK_SIZE = 256 << 20 };

/* All that is made in the context or the arena is freed when the task ends. */
struct compile_thread {
    LLVMContextRef context;
    struct arena arena; /* has on_failure */
    struct bytes *log;
    bool has_error;           /* LLVM has reported one, to the log */
    void (*on_abandon)(void); /* set while the task holds a lock */
};

typedef enum compiler_status compile_function(struct compile_thread *thread, void *argument);

/* Runs the function and waits for it. An error from LLVM, even a fatal one, only fails the task. */
enum compiler_status compile_thread_run(compile_function *function, void *argument, struct bytes *log);

/* Abandons the calling thread's task, if it has one, with COMPILER_NO_MEMORY. */
void compile_thread_out_of_memory(void);
