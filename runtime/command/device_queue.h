/* Device queues, to which kernels enqueue. The back end keeps the enqueued commands, so the object is only a
 * handle. */
#pragma once

#include "runtime/command/queue.h"

enum {
    DEVICE_QUEUE_PREFERRED_SIZE = 256 << 10,
    DEVICE_QUEUE_MAX_SIZE = 64 << 20,
    DEVICE_QUEUE_MAX_COUNT = 16,
    DEVICE_QUEUE_MAX_EVENTS = 1 << 16,
};

/* Creates a device queue. A request for a default queue when one exists retains and returns that one. */
cl_int device_queue_create(cl_context context, cl_device_id device, const struct queue_settings *settings,
                           cl_command_queue *queue);

void device_queue_make_default(cl_command_queue queue);

/* Returns the default queue, without a new reference, or NULL if there is none. */
cl_command_queue device_queue_default(cl_context context, cl_device_id device);
