/* Recycles the memory of events and actions, so that a steady stream of commands allocates nothing. */
#pragma once

#include "base/common.h"

enum { POOL_ALIGNMENT = 128 };

/* Not zeroed. Returns NULL when the host is out of memory. */
void *pool_take(size_t size);
void pool_give(void *block, size_t size);

void pool_reset_after_fork(void);
