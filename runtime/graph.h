/* The command graph: edges always lead from an older command to a younger one, so there are no cycles. */
#pragma once

#include "runtime/event.h"

/* One lock guards the whole graph. Under it there is no allocation, release, back-end call, application code
 * or other lock. */
void graph_lock(void);
void graph_unlock(void);
void graph_reset_after_fork(void);

/* Puts a command in its queue, after all that it must wait for. Returns whether it can be dispatched at once;
 * otherwise graph_note_submitted or graph_end will hand it out. */
bool graph_add(cl_event command, struct event_list waits);

/* Commands that a thread has to move on, in order. Starts zeroed. */
struct backlog {
    cl_event first, last;
};

static inline void backlog_push(struct backlog *backlog, cl_event command)
{
    command->next_in_backlog = NULL;
    *(backlog->first ? &backlog->last->next_in_backlog : &backlog->first) = command;
    backlog->last = command;
}

/* Both add to `backlog` the successors that can now be dispatched, or that have nothing left to do but end.
 */
void graph_note_submitted(cl_event command, struct backlog *backlog);
void graph_end(cl_event event, cl_int status, struct backlog *backlog);

/* A command among the first `count` of the queue that has not ended, with a hold on it; or NULL. */
cl_event graph_hold_unfinished(cl_command_queue queue, uint64_t count);
