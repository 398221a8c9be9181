/* Takes commands from ready to ended: fetches their bytes, hands their steps to the device, and goes on to
 * their successors. There is no scheduler thread; whichever thread makes a command ready does this. */
#pragma once

#include "runtime/command/event.h"

/* Dispatches a command that was ready when it was enqueued. `is_blocking` says that the caller will block on
 * it.
 */
void schedule_new(cl_event command, bool is_blocking);

/* Returns false if its status had been set before. */
bool schedule_end_user_event(cl_event event, cl_int status);
