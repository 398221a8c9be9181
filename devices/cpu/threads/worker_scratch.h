/* The memory that kernels use while they run in a worker slot. It grows as launches need it, and is freed
 * if it is large and no launch has needed it for a while. */
#pragma once

#include "base/common.h"

#include <stdatomic.h>

enum { SCRATCH_KEEP_NANOSECONDS = 500000000 };

struct scratch_area {
    char *start;
    uint64_t size;
    bool is_needed; /* The area is large, and a launch has used most of it since the last trim. */
};

/* The areas hold a group's local memory, its work-items' state, a copy of the argument block, and a
 * separate stack. The structure starts zeroed. */
struct worker_scratch {
    struct scratch_area local, state, block, stack;
    struct cpu_copy_area *copies;
    _Atomic uint64_t expiry; /* When to free the areas, or 0 if none is large. Any thread may read it. */
};

/* Returns at least `size` bytes, with CPU_WORKSPACE_SLACK more on both sides, or NULL. Growing loses the
 * contents. */
char *worker_scratch_reserve(struct scratch_area *area, uint64_t size);

/* Returns the areas for CPU_MOST_THREAD_COPIES copies, or NULL. They hold zeros, and must be left so. */
struct cpu_copy_area *worker_scratch_copies(struct worker_scratch *scratch);
void worker_scratch_free(struct worker_scratch *scratch);

/* Returns a stack of at least `size` bytes with inaccessible pages below it, or NULL. */
char *worker_scratch_reserve_stack(struct worker_scratch *scratch, uint64_t size);

/* Extends the life of memory that has been needed since the last call, and frees memory that has expired. */
void worker_scratch_trim(struct worker_scratch *scratch, uint64_t now);
bool worker_scratch_has_expired(const struct worker_scratch *scratch, uint64_t now);
