/* Puts the steps of commands on the timeline. */
#pragma once

#include "base/trace.h"
#include "runtime/command/queue.h"

/* Adds a step that has finished, and that was `timed` because trace_is_on. For a move between devices
 * that Weft itself decided on, there is no queue and the command type is 0. */
void trace_op(cl_device_id device, cl_command_queue queue, cl_command_type type, const struct device_op *op);
