/* Fences, which keep the constants of one variant out of floating-point arithmetic. */
#pragma once

#include "compiler/pipeline/job.h"

/* Runs just before the kernel is specialised. */
void opaque_values_insert(struct job *job);

/* Each target runs this once it has unrolled loops and folded constants. */
void opaque_values_remove_unneeded(struct job *job);

/* Leaves the remaining fences to LLVM's back end, which makes no instruction of them. */
void opaque_values_lower_to_intrinsics(struct job *job);

LLVMValueRef opaque_value_build(struct job *job, LLVMBuilderRef builder, LLVMValueRef value);
bool is_opaque_value(LLVMValueRef instruction);
