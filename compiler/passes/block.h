/* Builds and recognises reads of the argument block, which is the only parameter of the work-item
 * function. */
#pragma once

#include "compiler/pipeline/job.h"

/* These three need the builder to be in a function whose first parameter is the block. The loads are marked
 * invariant. The offset of block_load_at is an i64 and a multiple of `alignment`. */
LLVMValueRef block_load_at(LLVMBuilderRef builder, LLVMTypeRef type, LLVMValueRef offset, unsigned alignment);
LLVMValueRef block_load(LLVMBuilderRef builder, LLVMTypeRef type, uint32_t offset);
LLVMValueRef block_address(LLVMBuilderRef builder, uint32_t offset);

/* Whether a value is a load from the block at a constant offset. */
bool block_is_load(LLVMValueRef value, uint32_t *offset);

/* Returns the index of the pointer argument that `object` loads from the block, or -1 if it loads none. */
int block_pointer_argument(const struct job *job, LLVMValueRef object);

/* Returns the variable that marks the start of dynamic local memory. The slot of a local argument holds an
 * offset from it. */
LLVMValueRef block_dynamic_local_memory(struct job *job);

/* These return the largest size that a work-group of this variant can have, in one dimension and in total. */
uint32_t block_local_size_bound(const struct job *job, unsigned dimension);
uint32_t block_group_size_bound(const struct job *job);
