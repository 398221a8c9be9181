/* Events. A command and its event are one object, and a node of the command graph. */
#pragma once

#include "runtime/command/queue.h"

/* From a command to a younger one that waits for it. */
struct edge {
    struct edge *next; /* among the older one's successors */
    cl_event successor;
    bool passes_failure;
    bool opens_on_submission;     /* the device keeps the order, so the older one need not have ended */
    bool is_open;                 /* it no longer keeps the successor from being dispatched */
    cl_command_queue other_queue; /* whose stream must be put before the successor's; held until then */
};

enum event_time { TIME_QUEUED, TIME_SUBMITTED, TIME_STARTED, TIME_ENDED, TIME_COUNT };

typedef void(CL_CALLBACK *event_function)(cl_event, cl_int, void *);

struct _cl_event {
    struct object object;
    cl_context context;
    cl_command_queue queue; /* NULL for a user event */
    cl_command_type type;
    _Atomic cl_int status;
    _Atomic cl_int error;   /* that it will end with */
    atomic_uint unready;    /* edges that are not open; at 0 it is dispatched */
    atomic_uint unfinished; /* predecessors and steps that have not ended, and 1 until all are submitted */

    /* Fixed at enqueue. */
    bool is_profiled;
    bool is_timed;    /* for the profile or the trace */
    bool is_streamed; /* its steps go to the queue's stream together, without waiting for each other */
    bool is_observed; /* the application has the event */
    bool follows_all; /* It ends only after all earlier commands of its queue. */
    cl_uint wait_count;
    struct operation *operations;

    /* For the one thread that is moving it on. */
    struct operation *next_operation;
    cl_event next_in_ready_list;
    struct deferred_call deferred_call;
    uint64_t times[TIME_COUNT];

    /* Guarded by the graph's lock. */
    bool is_submitted; /* all its steps are in the stream */
    uint64_t number;   /* in its queue */
    struct list in_commands, in_leaves;
    struct edge *successors;
    struct event_waiter *waiters;
    _Atomic(struct event_callback *) callbacks;
    struct edge to_next_in_order, from_barrier, from_waits[];
};

/* A command of the queue or, with no queue, a user event. */
cl_int event_create(cl_context context, cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                    cl_event *event);

static inline bool event_has_ended(cl_event event)
{
    return atomic_load(&event->status) <= CL_COMPLETE;
}

/* Returns the status that it ends with. */
cl_int event_wait(cl_event event);

cl_int event_add_callback(cl_event event, cl_int status, event_function function, void *data);

/* Moves on to CL_SUBMITTED or CL_RUNNING. */
void event_progress(cl_event event, cl_int status);

/* What is owed to the application once the lock has been given up. */
struct event_notices {
    struct event_waiter *waiters;
    struct event_callback *callbacks;
};

/* Sets the last status. The caller has the graph's lock, and sends the notices after giving it up. */
struct event_notices event_end(cl_event event, cl_int status);
void event_send(struct event_notices notices);
