/* Binary semaphores. A wait is a command that has the event of its signal in its wait list. For an imported
 * semaphore, both are ops of the device. */
#pragma once

#include "base/list.h"
#include "runtime/command/queue.h"

enum { MAX_SEMAPHORE_PROPERTIES = 8 };

struct _cl_semaphore_khr {
    struct object object;
    cl_context context;
    cl_device_id device;
    cl_semaphore_properties_khr properties[MAX_SEMAPHORE_PROPERTIES];
    size_t property_count;            /* It counts the final 0. */
    struct device_semaphore imported; /* Its handle is NULL unless the semaphore is another API's. */

    /* The context's lock guards these lists of struct unpaired, of which at least one is empty. */
    struct list signals;   /* Those that no wait has taken. */
    struct list stand_ins; /* User events for the waits that came before their signals. */
};

struct semaphore_list {
    const cl_semaphore_khr *semaphores;
    cl_uint count;
};

struct semaphore_request {
    const cl_semaphore_properties_khr *properties;
    size_t property_count; /* It counts the final 0. */
    bool has_type;
    const cl_semaphore_properties_khr *export_types; /* NULL, or a list that ends with 0 */
    cl_device_id device;
    int descriptor; /* What to import, or -1. The semaphore owns it once it has been created. */
};

cl_int semaphore_create(cl_context context, const struct semaphore_request *request,
                        cl_semaphore_khr *semaphore);

cl_int semaphore_enqueue_signal(cl_command_queue queue, struct semaphore_list list, struct event_list waits,
                                cl_event *event);
cl_int semaphore_enqueue_wait(cl_command_queue queue, struct semaphore_list list, struct event_list waits,
                              cl_event *event);

/* Whether a signal has completed, and no wait has been enqueued for it. */
bool semaphore_is_signalled(cl_semaphore_khr semaphore);
