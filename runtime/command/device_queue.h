/* Device queues, which kernels enqueue to. The device keeps what is enqueued, so the object is only a name.
 */
#pragma once

#include "runtime/command/queue.h"

enum {
    DEVICE_QUEUE_PREFERRED_SIZE = 256 << 10,
    DEVICE_QUEUE_MAX_SIZE = 64 << 20,
    DEVICE_QUEUE_MAX_COUNT = 16,
    DEVICE_QUEUE_MAX_EVENTS = 1 << 16,
};

/* Asking for a default queue when there is one gives that one, retained. */
cl_int device_queue_create(cl_context context, cl_device_id device, const struct queue_settings *settings,
                           cl_command_queue *queue);

void device_queue_make_default(cl_command_queue queue);

/* NULL if there is none. It is not held. */
cl_command_queue device_queue_default(cl_context context, cl_device_id device);
