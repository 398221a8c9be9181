/* Adds the ops of commands to the timeline of WEFT_TRACE. */
#pragma once

#include "base/trace.h"
#include "runtime/command/queue.h"

/* Adds an op that has finished and was timed, if the trace is on. For a migration that the application did
 * not enqueue, `queue` is NULL and `type` is 0. */
void trace_op(cl_device_id device, cl_command_queue queue, cl_command_type type, const struct device_op *op);
