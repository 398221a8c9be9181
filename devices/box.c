/* Copies and fills of boxes of host memory. */
#include "devices/box.h"

#include "devices/streaming.h"

#include <string.h>

enum { FILL_RUN = 4096 }; /* a multiple of every pattern */

struct work_copy box_join(const struct work_copy *copy)
{
    struct work_copy joined = *copy;
    uint64_t *size = joined.size;
    for (int round = 0; round < 2; round++) {
        if (size[1] > 1 && (joined.from.row_pitch != size[0] || joined.to.row_pitch != size[0]))
            break;
        size[0] *= size[1];
        size[1] = size[2];
        size[2] = 1;
        joined.from.row_pitch = joined.from.slice_pitch;
        joined.to.row_pitch = joined.to.slice_pitch;
    }
    return joined;
}

struct box_grid box_cut(const struct work_copy *copy, uint64_t most_bytes)
{
    struct box_grid grid = {box_join(copy), .count = 1};
    for (unsigned d = 0; d < 3; d++) {
        grid.cell[d] = MIN(grid.whole.size[d], most_bytes);
        grid.counts[d] = divide_up(grid.whole.size[d], grid.cell[d]);
        grid.count *= grid.counts[d];
        most_bytes /= grid.cell[d];
    }
    return grid;
}

struct work_copy box_cell(const struct box_grid *grid, uint64_t index)
{
    struct work_copy cell = grid->whole;
    const uint64_t from_steps[] = {1, cell.from.row_pitch, cell.from.slice_pitch};
    const uint64_t to_steps[] = {1, cell.to.row_pitch, cell.to.slice_pitch};
    for (unsigned d = 0; d < 3; d++) {
        uint64_t start = index % grid->counts[d] * grid->cell[d];
        index /= grid->counts[d];
        cell.size[d] = MIN(grid->cell[d], cell.size[d] - start);
        cell.from.address += start * from_steps[d];
        cell.to.address += start * to_steps[d];
    }
    return cell;
}

static char *row_at(const struct memory_box *box, uint64_t y, uint64_t z)
{
    return (char *)(box->address + z * box->slice_pitch + y * box->row_pitch);
}

void box_copy(const struct work_copy *copy, bool bypass_cache)
{
    struct work_copy joined = box_join(copy);
    for (uint64_t z = 0; z < joined.size[2]; z++)
        for (uint64_t y = 0; y < joined.size[1]; y++)
            streaming_copy(row_at(&joined.to, y, z), row_at(&joined.from, y, z), joined.size[0],
                           bypass_cache);
    if (bypass_cache)
        streaming_fence();
}

void box_fill(const struct work_fill *fill)
{
    char run[FILL_RUN];
    for (uint64_t at = 0; at < MIN(fill->size[0], sizeof run); at += fill->pattern_size)
        memcpy(run + at, fill->pattern, fill->pattern_size);
    for (uint64_t z = 0; z < fill->size[2]; z++)
        for (uint64_t y = 0; y < fill->size[1]; y++)
            for (uint64_t x = 0; x < fill->size[0]; x += sizeof run)
                memcpy(row_at(&fill->to, y, z) + x, run, MIN(fill->size[0] - x, sizeof run));
}
