/* The memory that a seat of the pool lends to kernels. It grows as launches need it, and large areas are
 * given back once no launch has needed them for a while. */
#pragma once

#include "base/common.h"

#include <stdatomic.h>

enum { SEAT_MEMORY_KEEP_NANOSECONDS = 500000000 };

struct area {
    char *start;
    uint64_t size;
    bool is_needed; /* It is large, and a launch has needed most of it since the last seat_memory_trim. */
};

/* Starts zeroed. */
struct seat_memory {
    struct area local, state, block, stack;
    _Atomic uint64_t expiry; /* This is 0 unless an area is large. Any thread may read it. */
};

/* Returns at least `size` bytes, with CPU_WORKSPACE_SLACK more on both sides, or NULL. Growing loses the
 * contents. */
char *seat_memory_reserve(struct area *area, uint64_t size);
void seat_memory_free(struct seat_memory *memory);

/* Extends the life of memory that has been needed since the last call, and frees memory that has expired. */
void seat_memory_trim(struct seat_memory *memory, uint64_t now);
bool seat_memory_has_expired(const struct seat_memory *memory, uint64_t now);
