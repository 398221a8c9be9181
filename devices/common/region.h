/* Boxes of bytes: their shapes, and the copies and fills that the host makes for every back end. */
#pragma once

#include "devices/device.h"

static inline uint64_t region_bytes(const uint64_t size[3])
{
    return size[0] * size[1] * size[2];
}

/* The same bytes, with contiguous rows and slices joined. */
struct copy_op region_join(const struct copy_op *copy);

/* A copy cut into cells, in the order of their addresses. */
struct region_grid {
    struct copy_op whole;
    uint64_t cell[3], counts[3], count;
};

/* The copy is not empty. No cell has more than `most_bytes`. */
struct region_grid region_cut(const struct copy_op *copy, uint64_t most_bytes);
struct copy_op region_cell(const struct region_grid *grid, uint64_t index);

/* The calling thread writes the bytes [start, end), counted row after row. `end` may lie past the box. A
 * fill's `start` is a multiple of its pattern. */
void region_copy(const struct copy_op *copy, uint64_t start, uint64_t end, bool bypass_cache);
void region_fill(const struct fill_op *fill, uint64_t start, uint64_t end, bool bypass_cache);
