/* The passes that the GPU targets share. `item` is the function that runs one work-item, whose first
 * parameter is the argument block. */
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/pipeline/job.h"

/* A target_class.initialize_llvm, which gpu_create_cost_model needs. */
void gpu_register_portable_back_end(void);

/* Returns a job's machine for a target that has no LLVM back end. It only steers the optimiser. */
LLVMTargetMachineRef gpu_create_cost_model(void);

/* Runs prepare_kernel without the sizes and the integer arguments that the variant assumes.
 * gpu_bind_constants binds those later, where that cannot change how the kernel rounds. */
LLVMValueRef gpu_prepare_kernel(struct job *job);

void gpu_bind_constants(struct job *job, LLVMValueRef item);
void gpu_describe_pointers(struct job *job, LLVMValueRef item);
void gpu_limit_alignments(struct job *job);

/* Inlines the functions that are marked alwaysinline, unrolls loops, and runs LLVM's optimiser. */
bool gpu_optimize(struct job *job);

/* The last step of gpu_optimize. */
bool gpu_merge_stores(struct job *job);

/* A target must put an instruction before each that gpu_find_shared_loop_starts returns. That finds only
 * loops with a header of their own, which gpu_separate_nested_loops gives them. */
bool gpu_separate_nested_loops(struct job *job);
value_list gpu_find_shared_loop_starts(struct job *job);
