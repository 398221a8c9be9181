/* Three-dimensional regions of bytes: merges and splits them, and copies and fills those in host memory,
 * for every back end. */
#pragma once

#include "devices/device.h"

static inline uint64_t region_bytes(const uint64_t size[3])
{
    return size[0] * size[1] * size[2];
}

/* Returns a copy of the same bytes, with contiguous rows and slices merged. */
struct copy_op region_join(const struct copy_op *copy);

/* A copy that is split into `count` chunks, in the order of their addresses. `chunk` is the size of a full
 * one, and `counts` is their number along each dimension. */
struct region_chunks {
    struct copy_op whole;
    uint64_t chunk[3], counts[3], count;
};

/* Splits a copy, which must not be empty, into chunks of at most `max_bytes`. */
struct region_chunks region_split(const struct copy_op *copy, uint64_t max_bytes);
struct copy_op region_chunk(const struct region_chunks *chunks, uint64_t index);

/* These write the bytes [start, end) of the destination, counted row after row, on the calling thread.
 * `end` may lie past the region. A fill's `start` is a multiple of the size of its pattern. */
void region_copy(const struct copy_op *copy, uint64_t start, uint64_t end, bool bypass_cache);
void region_fill(const struct fill_op *fill, uint64_t start, uint64_t end, bool bypass_cache);
