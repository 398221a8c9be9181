/* The C interface to Clang. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "compiler/frontend/includes.h"

#include <llvm-c/Types.h>

struct clang_input {
    const char *const *arguments; /* The arguments of `clang -cc1`, without an input file. */
    size_t argument_count;
    const char *name; /* The source's name in messages and debug information. */
    struct span source;
    struct includes *includes;
    size_t stack_size; /* The stack size of the calling thread. */
    bool (*accepts_builtin)(const char *name, const char *signature); /* as in struct target_class */
};

/* Compiles the source without running any LLVM pass. Errors and warnings go to the log. Returns NULL if there
 * was an error. */
LLVMModuleRef clang_compile(const struct clang_input *input, LLVMContextRef context, struct bytes *log);

/* Sets the function to call when an allocation fails in Clang or LLVM. Only the first call's handler is
 * used. */
void clang_on_out_of_memory(void (*handler)(void));

#ifdef __cplusplus
}
#endif
