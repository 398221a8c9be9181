/* Records which memory nodes hold the newest value of each byte of a storage, as runs of bytes with the same
 * set of nodes. */
#pragma once

#include "base/common.h"

/* `memory_nodes` is a bit mask, which is empty for bytes that were never written. */
struct residency_run {
    size_t start, end;
    uint64_t memory_nodes;
};

/* The runs are sorted and cover the storage without gaps, and neighbouring runs have different sets. `runs`
 * may point to `first_runs`, so the structure must not be moved. */
struct residency {
    struct residency_run *runs;
    size_t count, capacity;
    struct residency_run first_runs[3];
};

void residency_init(struct residency *residency, size_t size, uint64_t memory_nodes);
void residency_free(struct residency *residency);

/* Finds the first run of written bytes in [start, end) that none of `memory_nodes` holds, clipped to that
 * range. */
bool residency_find_missing(const struct residency *residency, size_t start, size_t end,
                            uint64_t memory_nodes, struct residency_run *missing);

/* Changes the set of each byte in [start, end) to (old & kept) | added. Returns false, and changes nothing,
 * when the host is out of memory. */
bool residency_change(struct residency *residency, size_t start, size_t end, uint64_t kept, uint64_t added);
