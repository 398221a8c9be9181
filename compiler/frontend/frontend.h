/* From OpenCL C or C++ for OpenCL to portable IR. */
#pragma once

#include "compiler/frontend/includes.h"
#include "compiler/pipeline/compile_thread.h"
#include "compiler/pipeline/options.h"

/* Returns NULL with the errors in the log. `includes` starts zeroed, and the caller frees its record. */
LLVMModuleRef frontend_compile(struct compile_thread *thread, const struct compiler_target *target,
                               const struct compiler_input *input, const struct options *options,
                               struct includes *includes);
