/* Which domains hold the newest value of each byte of a storage, as runs of bytes with the same answer. */
#pragma once

#include "base/common.h"

/* A set of domains is a bit mask. It is empty for bytes that were never written. */
struct validity_run {
    size_t start, end;
    uint64_t domains;
};

/* Neighbouring runs differ. It points into itself, so it does not move. */
struct validity {
    struct validity_run *runs;
    size_t count, capacity;
    struct validity_run first_runs[3];
};

void validity_init(struct validity *validity, size_t size, uint64_t domains);
void validity_free(struct validity *validity);

/* Finds the first run of written bytes in [start, end) that is in none of `domains`, cut to that range. */
bool validity_find_missing(const struct validity *validity, size_t start, size_t end, uint64_t domains,
                           struct validity_run *missing);

/* Gives the bytes in [start, end) the set (old & kept) | added. Returns false, with no byte's answer changed,
 * when the host is out of memory. */
bool validity_change(struct validity *validity, size_t start, size_t end, uint64_t kept, uint64_t added);
