/* Contexts. */
#pragma once

#include "base/mutex.h"
#include "runtime/core/destructor.h"
#include "runtime/core/platform.h"
#include "runtime/memory/allocations.h"

typedef void(CL_CALLBACK *context_notify)(const char *, const void *, size_t, void *);

struct _cl_context {
    struct object object;
    cl_device_id *devices; /* held, and each listed once */
    cl_uint device_count;
    uint64_t memory_nodes; /* a bit for the domain of each device */
    cl_context_properties *properties;
    size_t property_count; /* with the final 0 */
    context_notify notify;
    void *notify_data;
    destructor_stack destructors;
    struct allocation_table pointers;

    struct mutex lock; /* guards what follows */
    struct list queues;
};

cl_int context_create(const cl_device_id *devices, cl_uint device_count,
                      const cl_context_properties *properties, size_t property_count, context_notify notify,
                      void *notify_data, cl_context *context);

/* Whether the context lists the device, or one that it is a part of. */
bool context_has_device(cl_context context, cl_device_id device);

/* Whether any device of the context has all of `features`, a set of enum device_feature. */
bool context_has(cl_context context, uint32_t features);

/* The largest allocation that any of its devices allows. */
uint64_t context_max_allocation(cl_context context);

/* The SVM capabilities that all devices of the context with any SVM share, or 0 if none has SVM. */
cl_device_svm_capabilities context_svm(cl_context context);

/* Returns a root device whose MEMORY_HOST and MEMORY_SHARED every device of the context with SVM can address,
 * or NULL if there is none. */
cl_device_id context_allocator(cl_context context);
