/* Keeps the time of LLVM's code generator in proportion to the size of the code. */
#pragma once

#include "compiler/pipeline/job.h"

#include <llvm-c/TargetMachine.h>

/* Splits very long blocks in a way that the code generator cannot undo. Expects finished IR. */
void cpu_split_long_blocks(struct job *job);

/* Returns the highest level of the code generator that the IR's size affords. */
LLVMCodeGenOptLevel cpu_code_generator_level(const struct job *job);
