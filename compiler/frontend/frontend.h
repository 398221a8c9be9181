/* The source front end: compiles OpenCL C or C++ for OpenCL to portable IR. */
#pragma once

#include "compiler/frontend/includes.h"
#include "compiler/pipeline/compile_thread.h"
#include "compiler/pipeline/options.h"

/* Returns NULL, with the errors in the thread's log, if the source does not compile. `includes` must start
 * zeroed. It receives the record of included files, which the caller frees. */
LLVMModuleRef frontend_compile(struct compile_thread *thread, const struct compiler_target *target,
                               const struct compiler_input *input, const struct options *options,
                               struct includes *includes);
