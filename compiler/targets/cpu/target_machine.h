/* LLVM's target machines, which compilations take in turn. */
#pragma once

#include "compiler/targets/cpu/generate.h"

/* Sets job->machine to a machine that no other job is using. */
void target_machine_take(struct job *job, const struct cpu_isa *isa, LLVMCodeGenOptLevel level);

/* Ends the job's use of its machine. */
void target_machine_return(struct job *job);
