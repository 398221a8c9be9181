/* The part of code generation that all targets share. */
#pragma once

#include "compiler/pipeline/job.h"

#define PREPARED_KERNEL_NAME "weft_work_item"
#define DYNAMIC_LOCAL_NAME "weft_dynamic_local"

/* Links the built-ins, binds the arguments, specialises and inlines. Returns the function that runs one
 * work-item, or NULL with the reason in the log:
 *
 *     define void @weft_work_item(ptr noalias readonly align 128 dereferenceable(N) %block)
 *
 * - Arguments and header fields are constants, or !invariant.load from %block at constant offsets.
 * - Of builtins/primitives.h only the target's half is left, and only in this function, with constant
 *   dimensions. Ids carry `range` attributes. Barriers and sub-group primitives are `convergent`.
 * - Local memory is named only in this function, by instructions and never inside constant expressions:
 *   variables as globals in address space 3, arguments as offsets from the external @weft_dynamic_local.
 * - Other functions that remain are internal, large, called more than once and not recursive. They have no
 *   byval parameter. No call is indirect.
 * - Accesses through exclusive arguments and local arguments carry scoped alias metadata.
 * - Fusions are settled, as llvm.fma, before anything is specialised: no llvm.fmuladd is left,
 *   and no fast-math flag.
 * - Floating-point values that depend on the variant pass through fences, which the target must remove.
 * - sroa and early-cse have run and dead built-in paths are gone; the target optimises further.
 * - No function has a target-cpu, target-features or min-legal-vector-width attribute, or optnone. */
LLVMValueRef prepare_kernel(struct job *job);
