/* Copies and fills of boxes of host memory, by the calling thread. */
#pragma once

#include "devices/device.h"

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

void box_copy(const struct work_copy *copy, bool bypass_cache);
void box_fill(const struct work_fill *fill);
