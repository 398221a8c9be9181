/* The memory that a seat of the pool lends to kernels. It only grows, so launches soon stop allocating. */
#pragma once

#include "base/common.h"

struct area {
    char *start;
    uint64_t size;
};

/* Starts zeroed. */
struct seat_memory {
    struct area local, state, block;
};

/* Returns at least `size` bytes, with CPU_WORKSPACE_SLACK more on both sides, or NULL. Growing loses the
 * contents. */
char *seat_memory_reserve(struct area *area, uint64_t size);
void seat_memory_free(struct seat_memory *memory);
