/* The candidates that suit all GPUs. */
#include "devices/common/proposals.h"

#include "devices/common/grid.h"
#include "devices/common/range.h"

#include <string.h>

/* A wide variant needs this many work-items for each thread that the GPU holds, or it would leave the GPU
 * half empty. */
enum { WIDE_ITEMS_PER_THREAD = 2 };

void proposals_add_wide(struct proposals *proposals, const struct launch_header *header,
                        uint64_t resident_threads)
{
    for (uint32_t width = 4; width >= 2; width /= 2)
        if (header->global_size[0] >= (uint64_t)GRID_ROW_THREADS * width &&
            range_item_count(header) >= resident_threads * WIDE_ITEMS_PER_THREAD)
            proposals_add(proposals, &proposals->items[0])->width = width;
}

bool proposals_other_block(const struct launch_header *header, uint16_t shape[3])
{
    static const uint16_t line[] = {512, 1, 1}, wide[] = {32, 8, 1}, tall[] = {8, 32, 1};
    memcpy(shape,
           header->global_size[1] < 32           ? line
           : header->enqueued_local_size[0] < 32 ? wide
                                                 : tall,
           sizeof line);
    return header->global_size[0] >= shape[0];
}
