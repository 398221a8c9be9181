/* Merges a thread's copies of the buffers that a kernel only updates atomically. */
#pragma once

#include "devices/cpu/threads/task.h"

/* Applies what the thread's groups have left in its copies to the launch's buffers, and empties the copies.
 */
void cpu_merge_thread_copies(struct device_op *op, struct worker_scratch *scratch);
