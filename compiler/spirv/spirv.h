/* From a SPIR-V module of the kernel flavour to portable IR. */
#pragma once

#include "compiler/pipeline/compile_thread.h"
#include "compiler/pipeline/options.h"

/* Returns NULL with the cause in the log. */
LLVMModuleRef spirv_compile(struct compile_thread *thread, const struct compiler_target *target,
                            const struct compiler_input *input, const struct options *options);
