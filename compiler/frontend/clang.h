/* The C face of Clang. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "compiler/frontend/includes.h"

#include <llvm-c/Types.h>

struct clang_input {
    const char *const *arguments; /* as for `clang -cc1`, without a file */
    size_t argument_count;
    const char *name; /* of the source, in messages and debug information */
    struct span source;
    struct includes *includes;
    size_t stack_size;                                                /* of the calling thread */
    bool (*accepts_builtin)(const char *name, const char *signature); /* as in struct target_class */
};

/* Runs none of LLVM's passes. Returns NULL if there were errors; they go to the log, with the warnings. */
LLVMModuleRef clang_compile(const struct clang_input *input, LLVMContextRef context, struct bytes *log);

/* Names what to call when Clang or LLVM cannot allocate. */
void clang_on_out_of_memory(void (*handler)(void));

#ifdef __cplusplus
}
#endif
