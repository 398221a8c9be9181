/* Cuts an ND-range into groups and sub-ranges. Each dimension is a row of segments: runs of whole groups,
 * and then the short group if the local size does not divide the global size. A sub-range is one segment
 * of each dimension. */
#include "devices/common/range.h"

uint64_t range_item_count(const struct launch_header *header)
{
    return header->global_size[0] * header->global_size[1] * header->global_size[2];
}

bool range_is_uniform(const struct launch_header *header)
{
    for (unsigned d = 0; d < 3; d++)
        if (header->global_size[d] % header->enqueued_local_size[d])
            return false;
    return true;
}

struct axis {
    uint64_t whole_groups, whole_segments, segments;
    uint32_t short_size;
};

static struct axis measure_axis(const struct launch_header *header, unsigned dimension, uint64_t max_groups)
{
    uint64_t size = header->global_size[dimension];
    uint32_t local_size = header->enqueued_local_size[dimension];
    struct axis axis = {.whole_groups = size, .whole_segments = size >= local_size ? 1 : 0};
    /* Every launch comes here many times, so it pays to leave out the divisions that change nothing. */
    if (local_size > 1) {
        axis.whole_groups = size / local_size;
        axis.short_size = size % local_size;
    }
    if (axis.whole_groups > max_groups)
        axis.whole_segments = divide_up(axis.whole_groups, max_groups);
    axis.segments = axis.whole_segments + (axis.short_size ? 1 : 0);
    return axis;
}

uint64_t range_cut(struct launch_header *header, const uint64_t max_groups[3])
{
    uint64_t count = 1;
    for (unsigned d = 0; d < 3; d++) {
        struct axis axis = measure_axis(header, d, max_groups[d]);
        header->group_count[d] = axis.whole_groups + (axis.short_size ? 1 : 0);
        count *= axis.segments;
    }
    return count;
}

void range_select_sub_range(struct launch_header *header, const uint64_t max_groups[3], uint64_t index)
{
    for (unsigned d = 0; d < 3; d++) {
        struct axis axis = measure_axis(header, d, max_groups[d]);
        uint64_t segment = 0;
        if (axis.segments > 1) {
            segment = index % axis.segments;
            index /= axis.segments;
        }

        bool whole = segment < axis.whole_segments;
        uint64_t first = whole ? segment * max_groups[d] : axis.whole_groups;
        header->sub_range_first_group[d] = first;
        header->sub_range_group_count[d] = whole ? MIN(axis.whole_groups - first, max_groups[d]) : 1;
        header->local_size[d] = whole ? header->enqueued_local_size[d] : axis.short_size;
    }
}

uint32_t range_divisor(uint64_t size, uint32_t limit, uint32_t step)
{
    if (size % step || step > limit)
        step = 1;
    uint32_t divisor = MIN(size, limit) / step * step;
    while (size % divisor)
        divisor -= step;
    return divisor;
}
