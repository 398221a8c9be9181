/* The portable IR of an executable. Program binaries hold it, so its conventions are part of their format:
 *
 * - The body of kernel NAME is the external function __kernel_NAME, with Clang's kernel metadata. If the
 *   program-scope variables need more than zeros, the external function __initializer sets them up.
 * - Each block that it enqueues is an external function __block_N, numbered in order.
 * - Everything else that the program defines is internal, named __user_*, and reached by one of those.
 * - The variables lie at constant offsets from the address that __program_globals() returns, rounded up if
 *   one is aligned beyond COMPILER_BLOCK_ALIGNMENT. The named metadata weft.globals_size holds their size. */
#pragma once

#include "compiler/pipeline/compile_thread.h"

#define KERNEL_PREFIX "__kernel_"
#define BLOCK_PREFIX "__block_"
#define USER_PREFIX "__user_"
#define INITIALIZER_NAME "__initializer"
#define GLOBALS_FUNCTION_NAME "__program_globals"
#define GLOBALS_SIZE_NAME "weft.globals_size"

/* Brings a linked program into that form. */
bool executable_finish(struct compile_thread *thread, LLVMModuleRef ir);

/* Part of executable_finish. Puts the variables' first values before the code in `initializer`. */
void executable_lower_globals(struct compile_thread *thread, LLVMModuleRef ir, LLVMValueRef initializer);

/* Parts of executable_finish. */
void executable_lower_library_calls(struct compile_thread *thread, LLVMModuleRef ir);
void executable_drop_dead_queries(LLVMModuleRef ir);
bool executable_lower_blocks(struct compile_thread *thread, LLVMModuleRef ir);

/* Fills in the kernels and the globals, in the task's arena. Returns false, with the reasons in the log, if
 * the target cannot run the program. */
bool executable_describe(struct compile_thread *thread, const struct compiler_target *target,
                         LLVMModuleRef ir, struct module_description *description);

/* Consumes `whole`, which may be lazy, and returns one kernel with what it reaches, or NULL. */
LLVMModuleRef executable_extract(LLVMModuleRef whole, const char *symbol);
