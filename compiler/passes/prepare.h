/* The part of code generation that all targets share. */
#pragma once

#include "compiler/pipeline/job.h"

#define PREPARED_KERNEL_NAME "weft_work_item"
#define DYNAMIC_LOCAL_NAME "weft_dynamic_local"

/* Links the built-ins, binds the arguments, inlines and specialises. Returns the function that runs one
 * work-item, or NULL with the reason in the log:
 *
 *     define void @weft_work_item(ptr noalias readonly align 128 dereferenceable(N) %block)
 *
 * A target may rely on these postconditions, which pass_verify_prepared checks under WEFT_VERIFY:
 *
 * - The only primitives left are the elementwise ones and those that every target lowers. The latter are
 *   called only in this function, with constant dimensions. Local ids, lanes and sub-group ids have
 *   `range` attributes. Barriers and sub-group primitives are `convergent`.
 * - Local memory is named only by instructions of this function, and never inside constant expressions.
 *   Variables are globals in the local address space, and arguments are offsets from the external
 *   @weft_dynamic_local.
 * - The other functions are internal and have no byval parameter. No call is indirect.
 * - Multiplications and additions were fused, as llvm.fma, before specialisation. No llvm.fmuladd is left,
 *   and no fast-math flag.
 * - No function has the attribute target-cpu, target-features, min-legal-vector-width or optnone.
 *
 * The following also holds:
 *
 * - Arguments and header fields are constants, or are read from %block, which nothing writes.
 * - The other functions get the ids and header fields that they use as parameters, and %block if they
 *   use images.
 * - No function is recursive; pass_inline refuses a kernel that has one.
 * - Accesses through exclusive arguments and local arguments have scoped alias metadata.
 * - Floating-point values that depend on the variant are opaque values, which the target must lower.
 * - Unless the kernel is for a debugger, sroa and early-cse have run. The target optimises further. */
LLVMValueRef prepare_kernel(struct job *job);
