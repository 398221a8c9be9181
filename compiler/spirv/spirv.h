/* The SPIR-V front end: translates a module with the Kernel capability into portable IR. */
#pragma once

#include "compiler/pipeline/compile_thread.h"
#include "compiler/pipeline/options.h"

/* Returns NULL, with the reason in the thread's log, if the module is invalid or needs something that the
 * target lacks. */
LLVMModuleRef spirv_compile(struct compile_thread *thread, const struct compiler_target *target,
                            const struct compiler_input *input, const struct options *options);
