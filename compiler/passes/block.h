/* Reading the argument block, which is the one parameter of the work-item function. */
#pragma once

#include "compiler/pipeline/job.h"

/* `offset` is an i64 that suits `alignment`. */
LLVMValueRef block_load_at(LLVMBuilderRef builder, LLVMTypeRef type, LLVMValueRef offset, unsigned alignment);
LLVMValueRef block_load(LLVMBuilderRef builder, LLVMTypeRef type, uint32_t offset);
LLVMValueRef block_address(LLVMBuilderRef builder, uint32_t offset);

/* Whether a value is a load from the block at a constant offset. */
bool block_is_load(LLVMValueRef value, uint32_t *offset);

/* The index of the pointer argument that `object` is, as the work-item function receives it; or -1. */
int block_pointer_argument(const struct job *job, LLVMValueRef object);

/* What the slots of local arguments are offsets from. */
LLVMValueRef block_dynamic_local_memory(struct job *job);

/* The most work-items that a group of this variant has: in one dimension, and in all. */
uint32_t block_local_size_bound(const struct job *job, unsigned dimension);
uint32_t block_group_size_bound(const struct job *job);
