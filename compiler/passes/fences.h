/* Fences, which keep the constants of one variant out of floating-point arithmetic. */
#pragma once

#include "compiler/pipeline/job.h"

/* Runs just before the kernel is specialised. */
void fences_insert(struct job *job);

/* Each target runs this once it has unrolled loops and folded constants. */
void fences_remove_unneeded(struct job *job);

/* Leaves the remaining fences to LLVM's back end, which makes no instruction of them. */
void fences_lower_to_intrinsics(struct job *job);

LLVMValueRef fence_build(struct job *job, LLVMBuilderRef builder, LLVMValueRef value);
bool is_fence(LLVMValueRef instruction);
