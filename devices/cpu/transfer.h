/* Copies and fills, cut into units for the pool. */
#pragma once

#include "devices/cpu/chore.h"

/* Fills in the chore of a WORK_COPY or a WORK_FILL. Its units need no seat. */
void transfer_plan(struct work *work, uint64_t cache_size);
