/* Copies and fills, cut into units for the pool. */
#pragma once

#include "devices/cpu/threads/task.h"

/* Fills in the task of a OP_COPY or a OP_FILL. Its units need no seat. */
void transfer_plan(struct device_op *op, uint64_t cache_size);
