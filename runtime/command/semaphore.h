/* Binary semaphores. A wait is a command that has the event of its signal in its wait list. */
#pragma once

#include "runtime/command/queue.h"

enum { MAX_SEMAPHORE_PROPERTIES = 6 };

struct _cl_semaphore_khr {
    struct object object;
    cl_context context;
    cl_device_id device;
    cl_semaphore_properties_khr properties[MAX_SEMAPHORE_PROPERTIES];
    size_t property_count; /* It counts the final 0. */

    /* The context's lock guards these internal references, of which at most one is set. */
    cl_event signal;   /* The last signal, until a wait takes it. */
    cl_event stand_in; /* A user event for a wait that came before its signal. */
};

struct semaphore_list {
    const cl_semaphore_khr *semaphores;
    cl_uint count;
};

cl_int semaphore_create(cl_context context, cl_device_id device,
                        const cl_semaphore_properties_khr *properties, size_t property_count,
                        cl_semaphore_khr *semaphore);

cl_int semaphore_enqueue_signal(cl_command_queue queue, struct semaphore_list list, struct event_list waits,
                                cl_event *event);
cl_int semaphore_enqueue_wait(cl_command_queue queue, struct semaphore_list list, struct event_list waits,
                              cl_event *event);

/* Whether a signal has completed, and no wait has been enqueued for it. */
bool semaphore_is_signalled(cl_semaphore_khr semaphore);
