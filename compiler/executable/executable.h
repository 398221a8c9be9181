/* Turns a linked program into an executable, describes its kernels, and extracts one of them.
 *
 * Program binaries hold the portable IR of an executable, so these conventions are part of their format:
 *
 * - The body of kernel NAME is the external function __kernel_NAME, with Clang's kernel metadata.
 * - Each block that a kernel enqueues is an external function __block_N, numbered from 0.
 * - Everything else that the program defines is internal, is named __user_*, and is reachable from an
 *   external function.
 * - The program-scope variables lie at constant offsets from the address that __program_globals() returns.
 *   That address is first rounded up if a variable is aligned beyond COMPILER_BLOCK_ALIGNMENT. The named
 *   metadata weft.globals_size holds their total size.
 * - If those variables are not all zero at first, the external function __initializer sets them up. */
#pragma once

#include "compiler/pipeline/compile_thread.h"

#define KERNEL_PREFIX "__kernel_"
#define BLOCK_PREFIX "__block_"
#define USER_PREFIX "__user_"
#define INITIALIZER_NAME "__initializer"
#define GLOBALS_FUNCTION_NAME "__program_globals"
#define GLOBALS_SIZE_NAME "weft.globals_size"

/* Brings a linked program into the form described above. Returns false, with the reason in the log, if one of
 * LLVM's passes or the verifier fails. */
bool executable_finish(struct compile_thread *thread, LLVMModuleRef ir);

/* The steps of executable_finish, in their order. The file of each describes it. */
void executable_lower_library_calls(struct compile_thread *thread, LLVMModuleRef ir);
void executable_drop_dead_queries(LLVMModuleRef ir);
void executable_lower_globals(struct compile_thread *thread, LLVMModuleRef ir, LLVMValueRef initializer);
bool executable_lower_blocks(struct compile_thread *thread, LLVMModuleRef ir);

/* Fills in the description's kernels and the size of its program-scope variables, allocating from the
 * thread's arena. Returns false, with the reasons in the log, if the target cannot run the program. */
bool executable_describe(struct compile_thread *thread, const struct compiler_target *target,
                         LLVMModuleRef ir, struct module_description *description);

/* Returns a module with the kernel `symbol` and everything that it reaches, or NULL. Consumes `whole`, which
 * may be lazily loaded. */
LLVMModuleRef executable_extract(LLVMModuleRef whole, const char *symbol);
