/* Cuts an ND-range into work-groups, and the groups into sub-ranges. All groups of a sub-range have the
 * same size, so it can be one call of a kernel or one grid. See struct launch_header. */
#pragma once

#include "base/common.h"
#include "compiler/abi/abi.h"

uint64_t range_item_count(const struct launch_header *header);

/* Whether enqueued_local_size divides global_size. */
bool range_is_uniform(const struct launch_header *header);

/* Sets group_count from global_size and enqueued_local_size, and returns the number of sub-ranges. A
 * sub-range has at most `max_groups` in each dimension. */
uint64_t range_cut(struct launch_header *header, const uint64_t max_groups[3]);

/* Sets sub_range_first_group, sub_range_group_count and local_size for one sub-range. Sub-range 0 is the
 * largest. */
void range_select_sub_range(struct launch_header *header, const uint64_t max_groups[3], uint64_t index);

/* Returns the largest divisor of `size` that is at most `limit` and a multiple of `step`; failing that,
 * the largest that is at most `limit`. No argument may be zero. */
uint32_t range_divisor(uint64_t size, uint32_t limit, uint32_t step);
