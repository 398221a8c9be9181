/* Recycles the memory of events and operations, so that a steady stream of commands allocates nothing. */
#pragma once

#include "base/common.h"

enum { BLOCK_CACHE_ALIGNMENT = 128 };

/* Returns a block that is not zeroed, or NULL when the host is out of memory. block_cache_give must be told
 * the same size. */
void *block_cache_take(size_t size);
void block_cache_give(void *block, size_t size);

void block_cache_reset_after_fork(void);
