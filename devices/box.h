/* Copies and fills of boxes of host memory, by the calling thread. */
#pragma once

#include "devices/device.h"

/* The same bytes, with contiguous rows and slices joined. */
struct work_copy box_join(const struct work_copy *copy);

void box_copy(const struct work_copy *copy);
void box_fill(const struct work_fill *fill);
