/* The command graph. An edge always leads from an older command to a younger one, so there are no cycles. */
#pragma once

#include "runtime/command/event.h"

/* One lock guards the whole graph. A thread that holds it does not allocate, release an object, call a back
 * end or the application, or take another lock. */
void graph_lock(void);
void graph_unlock(void);
bool graph_is_locked(void); /* Tells WEFT_ASSERT whether the calling thread holds the lock. */
void graph_reset_after_fork(void);

/* Adds a command to its queue, with an edge from each command that it must wait for. Returns whether it is
 * ready now; otherwise graph_note_submitted or graph_end will put it on a ready list. */
bool graph_add(cl_event command, struct event_list waits);

/* The commands that one thread has yet to advance, in order. It starts zeroed. */
struct ready_list {
    cl_event first, last;
};

static inline void ready_list_push(struct ready_list *ready_list, cl_event command)
{
    command->next_in_ready_list = NULL;
    *(ready_list->first ? &ready_list->last->next_in_ready_list : &ready_list->first) = command;
    ready_list->last = command;
}

/* Subtracts 1 from a command's `unready` or `unfinished`. Returns true to the one thread that reaches 0. */
static inline bool count_down(atomic_uint *count)
{
    unsigned before = atomic_fetch_sub(count, 1);
    WEFT_ASSERT(before > 0);
    return before == 1;
}

/* These record that a command is wholly in its stream, and that an event has ended. Both add to `ready_list`
 * the successors that can now be dispatched or ended. */
void graph_note_submitted(cl_event command, struct ready_list *ready_list);
void graph_end(cl_event event, cl_int status, struct ready_list *ready_list);

/* Returns an internal reference to one of the queue's first `count` commands that has not ended, or NULL if
 * all have. */
cl_event graph_ref_unfinished(cl_command_queue queue, uint64_t count);
