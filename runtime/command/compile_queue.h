/* Compiles the code of enqueued launches on threads of their own. */
#pragma once

#include "runtime/command/queue.h"

/* Takes a command whose operation is a deferred launch, and for which `unready` holds an extra 1. That 1 is
 * dropped when the launch has its code or has failed, after which the command may be freed at any moment. */
void compile_queue_add(cl_event command);

/* Forgets the parent's threads and launches in a forked child. */
void compile_queue_reset_after_fork(void);
