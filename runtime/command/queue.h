/* Command queues. */
#pragma once

#include "runtime/command/operation.h"

struct event_list {
    const cl_event *events;
    cl_uint count;
};

enum { MAX_QUEUE_PROPERTIES = 5 };

#define QUEUE_MODES (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)

struct queue_settings {
    cl_command_queue_properties modes;
    cl_queue_properties properties[MAX_QUEUE_PROPERTIES]; /* as the application gave them */
    size_t property_count;                                /* with the final 0 */
    cl_uint size;                                         /* of a device queue */
};

struct _cl_command_queue {
    struct object object;
    cl_context context;
    cl_device_id device;
    _Atomic cl_command_queue_properties properties;
    cl_queue_properties property_list[MAX_QUEUE_PROPERTIES];
    size_t property_count; /* with the final 0 */
    cl_uint size;          /* of a device queue */

    struct device_stream *stream; /* NULL on a device without streams */
    _Atomic cl_int fault;         /* of a command since the last queue_finish */

    /* Guarded by the context's lock. */
    struct list in_context;
    bool is_default;        /* for device-side enqueue */
    uint64_t awaited_count; /* of its first commands, by queue_finish_all */

    /* Guarded by the graph's lock. Commands leave all three when they end. */
    struct list commands;      /* oldest first */
    struct list leaves;        /* those that no later command of the queue is known to wait for */
    cl_event barrier;          /* what the next command must follow */
    _Atomic uint64_t enqueued; /* how many there have been; it may be read without the lock */
};

cl_int queue_create(cl_context context, cl_device_id device, const struct queue_settings *settings,
                    cl_command_queue *queue);

/* Enqueues a chain of operations, which may be empty, as one command. It takes the chain even when it fails.
 */
cl_int queue_submit(cl_command_queue queue, cl_command_type type, struct operation *operations,
                    struct event_list waits, bool blocking, cl_event *event);

void queue_flush(cl_command_queue queue);

/* Waits for all that has been enqueued. Returns an error if the device failed one of those commands. */
cl_int queue_finish(cl_command_queue queue);

/* Waits for all that has been enqueued to any queue of the context. */
void queue_finish_all(cl_context context);
