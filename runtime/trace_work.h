/* Puts the steps of commands on the timeline. */
#pragma once

#include "base/trace.h"
#include "runtime/queue.h"

/* Adds a step that has finished, and that was `timed` because trace_is_on. `type` is its command's, or 0 for
 * a move between devices that Weft itself decided on. */
void trace_work(cl_command_queue queue, cl_command_type type, const struct work *work);
