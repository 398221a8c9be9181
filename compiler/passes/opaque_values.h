/* Opaque values, which keep the constants of one variant from being folded into floating-point arithmetic. */
#pragma once

#include "compiler/pipeline/job.h"

/* Hides the values that specialisation could make constant. It runs just before pass_specialize. */
void opaque_values_insert(struct job *job);

/* Removes the opaque values that hide no constant. Each target calls this once it has unrolled loops and
 * folded constants. */
void opaque_values_remove_unneeded(struct job *job);

/* Replaces the remaining opaque values by llvm.arithmetic.fence, for which LLVM's back end emits no
 * instruction. */
void opaque_values_lower_to_intrinsics(struct job *job);

/* Returns an opaque copy of a floating-point value. */
LLVMValueRef opaque_value_build(struct job *job, LLVMBuilderRef builder, LLVMValueRef value);
bool is_opaque_value(LLVMValueRef instruction);
