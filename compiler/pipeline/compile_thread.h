/* Compile threads, on which all use of LLVM happens. Each call of compile_thread_run gets a new thread
 * with a large stack, and an LLVM context of its own. */
#pragma once

#include "base/arena.h"
#include "compiler/compiler.h"

#include <llvm-c/Types.h>

enum { COMPILE_THREAD_STACK_SIZE = 256 << 20 };

/* Everything that is made in the context or the arena is freed when the thread ends. */
struct compile_thread {
    LLVMContextRef context;
    struct arena arena; /* abandons the function if memory runs out */
    struct bytes *log;
    bool has_error;           /* LLVM has written an error to the log. */
    void (*on_abandon)(void); /* releases the lock that the function holds, if it holds one */
};

typedef enum compiler_status compile_function(struct compile_thread *thread, void *argument);

/* Runs the function on a compile thread and waits for it. An error from LLVM, even a fatal one, only fails
 * this call: the function is then abandoned by longjmp. */
enum compiler_status compile_thread_run(compile_function *function, void *argument, struct bytes *log);

/* If the caller is a compile thread, abandons its function with COMPILER_NO_MEMORY. */
void compile_thread_out_of_memory(void);
