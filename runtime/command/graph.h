/* The command graph: edges always lead from an older command to a younger one, so there are no cycles. */
#pragma once

#include "runtime/command/event.h"

/* One lock guards the whole graph. Under it there is no allocation, release, back-end call, application code
 * or other lock. */
void graph_lock(void);
void graph_unlock(void);
bool graph_is_locked(void); /* by the calling thread; only for WEFT_ASSERT */
void graph_reset_after_fork(void);

/* Puts a command in its queue, after all that it must wait for. Returns whether it can be dispatched at once;
 * otherwise graph_note_submitted or graph_end will hand it out. */
bool graph_add(cl_event command, struct event_list waits);

/* Commands that a thread has to move on, in order. Starts zeroed. */
struct ready_list {
    cl_event first, last;
};

static inline void ready_list_push(struct ready_list *ready_list, cl_event command)
{
    command->next_in_ready_list = NULL;
    *(ready_list->first ? &ready_list->last->next_in_ready_list : &ready_list->first) = command;
    ready_list->last = command;
}

/* Both add to `ready_list` the successors that can now be dispatched, or that have nothing left to do but
 * end.
 */
void graph_note_submitted(cl_event command, struct ready_list *ready_list);
void graph_end(cl_event event, cl_int status, struct ready_list *ready_list);

/* A command among the first `count` of the queue that has not ended, with a hold on it; or NULL. */
cl_event graph_ref_unfinished(cl_command_queue queue, uint64_t count);
