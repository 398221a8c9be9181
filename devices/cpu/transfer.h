/* Copies and fills on the CPU, as tasks for the thread pool. */
#pragma once

#include "devices/cpu/threads/task.h"

/* Fills in the task of an OP_COPY or an OP_FILL. The task uses no scratch memory, so it can also run
 * outside the pool. */
void transfer_plan(struct device_op *op, uint64_t cache_size);
