/* The memory that a seat of the pool lends to kernels. It only grows, so launches soon stop allocating. */
#pragma once

#include "base/common.h"

struct area {
    char *start;
    uint64_t size;
};

/* Starts zeroed. */
struct bench {
    struct area local, state, block;
};

/* Returns at least `size` bytes, with CPU_WORKSPACE_SLACK more on both sides, or NULL. Growing loses the
 * contents. */
char *bench_reserve(struct area *area, uint64_t size);
void bench_free(struct bench *bench);
