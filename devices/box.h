/* Boxes of bytes: their shapes, and the copies and fills that the host makes for every back end. */
#pragma once

#include "devices/device.h"

static inline uint64_t box_bytes(const uint64_t size[3])
{
    return size[0] * size[1] * size[2];
}

/* The same bytes, with contiguous rows and slices joined. */
struct work_copy box_join(const struct work_copy *copy);

/* A copy cut into cells, in the order of their addresses. */
struct box_grid {
    struct work_copy whole;
    uint64_t cell[3], counts[3], count;
};

/* The copy is not empty. No cell has more than `most_bytes`. */
struct box_grid box_cut(const struct work_copy *copy, uint64_t most_bytes);
struct work_copy box_cell(const struct box_grid *grid, uint64_t index);

/* The calling thread writes the bytes [start, end), counted row after row. `end` may lie past the box. A
 * fill's `start` is a multiple of its pattern. */
void box_copy(const struct work_copy *copy, uint64_t start, uint64_t end, bool bypass_cache);
void box_fill(const struct work_fill *fill, uint64_t start, uint64_t end, bool bypass_cache);
