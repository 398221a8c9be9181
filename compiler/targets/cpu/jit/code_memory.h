/* The memory that holds loaded code. The JIT's lock guards all of it. */
#pragma once

#include "base/common.h"

/* The pages of one object file, of which the first `used` bytes hold its sections. */
struct code_block {
    struct code_region *region;
    char *start;
    size_t size, used;
};

/* Makes a block that is writable and not executable. Returns false if memory runs out. */
bool code_block_open(struct code_block *block, size_t capacity);

/* Returns room for a section, or NULL if the block is full. */
void *code_block_take(struct code_block *block, size_t size, size_t alignment);

/* Frees the unused pages, and makes the others executable and read-only. */
bool code_block_seal(struct code_block *block);

/* Frees an open or a sealed block. */
void code_block_free(struct code_block *block);
