/* From a SPIR-V module of the kernel flavour to portable IR. */
#pragma once

#include "compiler/options.h"
#include "compiler/task.h"

/* Returns NULL with the cause in the log. */
LLVMModuleRef spirv_compile(struct task *task, const struct compiler_target *target,
                            const struct compiler_input *input, const struct options *options);
