/* Events. A command and its event are one object, and a node of the command graph. */
#pragma once

#include "runtime/command/queue.h"

/* A dependency from a command to a younger one that waits for it. */
struct edge {
    struct edge *next; /* The next edge from the same command. */
    cl_event successor;
    /* The successor fails if the older command does, as for a wait list. */
    bool passes_failure;
    /* The device keeps the order, so the older command need only have been submitted. */
    bool opens_on_submission;
    bool is_open; /* The edge no longer keeps the successor from being dispatched. */
    /* A queue whose stream must be ordered before the successor's, referenced until then; or NULL. */
    cl_command_queue other_queue;
};

enum event_time { TIME_QUEUED, TIME_SUBMITTED, TIME_STARTED, TIME_ENDED, TIME_COUNT };

typedef void(CL_CALLBACK *event_function)(cl_event, cl_int, void *);

struct _cl_event {
    struct object object;
    cl_context context;
    cl_command_queue queue; /* NULL for a user event */
    cl_command_type type;
    _Atomic cl_int status;
    _Atomic cl_int error;   /* The status that the command will end with. */
    atomic_uint unready;    /* The number of edges to it that are not open. At 0 the command is ready. */
    atomic_uint unfinished; /* What must happen before the command ends; schedule.c gives the rules. */

    /* These fields are fixed when the command is enqueued. */
    bool is_profiled;
    bool is_timed;    /* Its times are needed for the profile or the trace. */
    bool is_streamed; /* Its operations go to the queue's stream together, without waiting for each other. */
    bool is_observed; /* The application has the event, or blocks on it. */
    bool follows_all; /* It ends only after all earlier commands of its queue. */
    cl_uint wait_count;
    struct operation *operations;

    /* These fields belong to the one thread that is advancing the command. */
    struct operation *next_operation;
    cl_event next_in_ready_list;
    struct deferred_call deferred_call;
    uint64_t times[TIME_COUNT];

    /* The graph's lock guards the remaining fields. */
    bool is_submitted; /* All its operations are in the stream. */
    uint64_t number;   /* Its position in its queue, from 0. */
    struct list in_commands, in_leaves;
    struct edge *successors;
    struct event_waiter *waiters;
    _Atomic(struct event_callback *) callbacks;
    struct edge to_next_in_order, from_barrier, from_waits[];
};

/* Creates a command of the queue or, if `queue` is NULL, a user event. */
cl_int event_create(cl_context context, cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                    cl_event *event);

static inline bool event_has_ended(cl_event event)
{
    return atomic_load(&event->status) <= CL_COMPLETE;
}

/* Waits for the event to end, and returns its final status. */
cl_int event_wait(cl_event event);

cl_int event_add_callback(cl_event event, cl_int status, event_function function, void *data);

/* Sets the status to CL_SUBMITTED or CL_RUNNING, and posts the callbacks that are then due. */
void event_progress(cl_event event, cl_int status);

/* The threads to wake and the callbacks to post once the graph's lock has been released. */
struct event_notifications {
    struct event_waiter *waiters;
    struct event_callback *callbacks;
};

/* Sets the final status. The caller holds the graph's lock, and passes the result to event_send after
 * releasing it. */
struct event_notifications event_end(cl_event event, cl_int status);
void event_send(struct event_notifications notifications);
