/* A context: a set of devices, and the queues and allocations that belong to it. */
#pragma once

#include "base/mutex.h"
#include "runtime/core/destructor.h"
#include "runtime/core/platform.h"
#include "runtime/memory/allocations.h"

typedef void(CL_CALLBACK *context_notify)(const char *, const void *, size_t, void *);

struct _cl_context {
    struct object object;
    cl_device_id *devices; /* Internal references, each device once. */
    cl_uint device_count;
    uint64_t memory_nodes; /* A bit for the memory node of each device. */
    cl_context_properties *properties;
    size_t property_count; /* It counts the final 0. */
    context_notify notify;
    void *notify_data;
    struct gl_share *gl_share; /* NULL unless it shares objects with OpenGL */
    destructor_stack destructors;
    struct allocation_table allocations;
    atomic_uint unset_user_events;

    struct mutex lock; /* Guards the list of queues, and the state of semaphores. */
    struct list queues;
};

cl_int context_create(const cl_device_id *devices, cl_uint device_count,
                      const cl_context_properties *properties, size_t property_count, context_notify notify,
                      void *notify_data, cl_context *context);

/* Whether the context lists the device, or a device that it is a sub-device of. */
bool context_has_device(cl_context context, cl_device_id device);

/* Whether any device of the context has all of `features`, a set of enum device_feature. */
bool context_has(cl_context context, uint32_t features);

/* The largest allocation that any device of the context allows. */
uint64_t context_max_allocation(cl_context context);

/* The SVM capabilities that all devices of the context share. */
cl_device_svm_capabilities context_svm(cl_context context);

/* Returns a root device whose MEMORY_HOST and MEMORY_SHARED every device of the context with SVM can address,
 * or NULL if there is none. */
cl_device_id context_allocator(cl_context context);
