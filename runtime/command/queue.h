/* Command queues. */
#pragma once

#include "runtime/command/operation.h"

struct event_list {
    const cl_event *events;
    cl_uint count;
};

enum { MAX_QUEUE_PROPERTIES = 7 };

#define QUEUE_MODES (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)

struct queue_settings {
    cl_command_queue_properties modes;
    enum stream_priority priority;
    cl_queue_properties properties[MAX_QUEUE_PROPERTIES]; /* The list as the application gave it. */
    size_t property_count;                                /* It counts the final 0. */
    cl_uint size;                                         /* Only a device queue has a size. */
};

struct _cl_command_queue {
    struct object object;
    cl_context context;
    cl_device_id device;
    _Atomic cl_command_queue_properties properties;
    cl_queue_properties property_list[MAX_QUEUE_PROPERTIES];
    size_t property_count; /* It counts the final 0. */
    cl_uint size;          /* Only a device queue has a size. */

    struct device_stream *stream; /* NULL on a device without streams */
    _Atomic cl_int fault;         /* The error of a command that has failed since the last queue_finish. */
    _Atomic cl_int compile_error; /* Why a deferred launch has failed, until a call has returned that. */

    /* The context's lock guards these three fields. */
    struct list in_context;
    bool is_default;        /* It is the default queue for device-side enqueue. */
    uint64_t awaited_count; /* How many of its first commands queue_finish_all waits for. */

    /* The graph's lock guards the remaining fields. A command leaves the first three when it ends. */
    struct list commands;      /* The commands that have not ended, oldest first. */
    struct list leaves;        /* The commands that no later command of the queue is known to wait for. */
    cl_event barrier;          /* The command that the next one must follow, or NULL. */
    _Atomic uint64_t enqueued; /* The number of commands so far. It may be read without the lock. */
};

cl_int queue_create(cl_context context, cl_device_id device, const struct queue_settings *settings,
                    cl_command_queue *queue);

/* Enqueues a chain of operations, which may be empty, as one command. It takes ownership of the chain even
 * when it fails. */
cl_int queue_submit(cl_command_queue queue, cl_command_type type, struct operation *operations,
                    struct event_list waits, bool blocking, cl_event *event);

void queue_flush(cl_command_queue queue);

/* Waits for every command enqueued so far. Returns an error if the device failed one of them. */
cl_int queue_finish(cl_command_queue queue);

/* Waits for all that has been enqueued to any queue of the context. */
void queue_finish_all(cl_context context);

/* Returns, once, the error of a launch whose compilation failed after its enqueue had returned. */
cl_int queue_take_compile_error(cl_command_queue queue);
