/* Takes commands from ready to ended: fetches their bytes, submits their operations to the device, and goes
 * on to their successors. There is no scheduler thread; the thread that makes a command ready does this. */
#pragma once

#include "runtime/command/event.h"

/* Dispatches a command that was ready when it was enqueued. `is_blocking` says that the caller will wait for
 * it. */
void schedule_new(cl_event command, bool is_blocking);

/* Sets the status of a user event and dispatches the commands that waited for it. Returns false if the status
 * had been set before. */
bool schedule_end_user_event(cl_event event, cl_int status);

/* Lets a deferred launch go on, or fail with `status`, once its compilation has ended. */
void schedule_compiled(cl_event command, cl_int status);
