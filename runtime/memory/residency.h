/* Which domains hold the newest value of each byte of a storage, as runs of bytes with the same answer. */
#pragma once

#include "base/common.h"

/* A set of domains is a bit mask. It is empty for bytes that were never written. */
struct residency_run {
    size_t start, end;
    uint64_t memory_nodes;
};

/* Neighbouring runs differ. It points into itself, so it does not move. */
struct residency {
    struct residency_run *runs;
    size_t count, capacity;
    struct residency_run first_runs[3];
};

void residency_init(struct residency *residency, size_t size, uint64_t memory_nodes);
void residency_free(struct residency *residency);

/* Finds the first run of written bytes in [start, end) that is in none of `memory_nodes`, cut to that range.
 */
bool residency_find_missing(const struct residency *residency, size_t start, size_t end,
                            uint64_t memory_nodes, struct residency_run *missing);

/* Gives the bytes in [start, end) the set (old & kept) | added. Returns false, with no byte's answer changed,
 * when the host is out of memory. */
bool residency_change(struct residency *residency, size_t start, size_t end, uint64_t kept, uint64_t added);
