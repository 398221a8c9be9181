/* Creates contexts, and answers what their devices can do together. */
#include "runtime/core/context.h"

#include "runtime/core/error.h"
#include "runtime/gl/share.h"

#include <stdlib.h>
#include <string.h>

static void destroy_context(struct object *object)
{
    cl_context context = (cl_context)object;
    allocations_destroy(&context->allocations);
    gl_share_destroy(context->gl_share);
    destructor_run_all(&context->destructors, context);
    for (cl_uint i = 0; i < context->device_count; i++)
        object_unref_internal(context->devices[i]);
    mutex_destroy(&context->lock);
    free(context);
}

static bool lists_device(cl_context context, cl_device_id device)
{
    for (cl_uint i = 0; i < context->device_count; i++)
        if (context->devices[i] == device)
            return true;
    return false;
}

cl_int context_create(const cl_device_id *devices, cl_uint device_count,
                      const cl_context_properties *properties, size_t property_count, context_notify notify,
                      void *notify_data, cl_context *context)
{
    size_t properties_size = property_count * sizeof *properties;
    cl_context created = calloc(1, sizeof *created + device_count * sizeof(cl_device_id) + properties_size);
    if (!created)
        return refuse_no_memory(NULL);

    object_init(&created->object, OBJECT_CONTEXT, destroy_context);
    created->devices = (cl_device_id *)(created + 1);
    for (cl_uint i = 0; i < device_count; i++) {
        if (!lists_device(created, devices[i]))
            created->devices[created->device_count++] = object_ref_internal(devices[i]);
        created->memory_nodes |= memory_node_bit(devices[i]->memory_node);
    }
    if (property_count)
        created->properties = memcpy((void *)(created->devices + device_count), properties, properties_size);
    created->property_count = property_count;
    created->notify = notify;
    created->notify_data = notify_data;
    mutex_init(&created->allocations.lock, LOCK_ALLOCATIONS);
    mutex_init(&created->lock, LOCK_CONTEXT);
    list_init(&created->queues);
    *context = created;
    return CL_SUCCESS;
}

bool context_has_device(cl_context context, cl_device_id device)
{
    for (; device; device = device->parent)
        if (lists_device(context, device))
            return true;
    return false;
}

bool context_has(cl_context context, uint32_t features)
{
    for (cl_uint i = 0; i < context->device_count; i++)
        if (device_has(context->devices[i], features))
            return true;
    return false;
}

uint64_t context_max_allocation(cl_context context)
{
    uint64_t largest = 0;
    for (cl_uint i = 0; i < context->device_count; i++)
        largest = MAX(largest, device_capabilities(context->devices[i])->max_allocation);
    return largest;
}

cl_device_svm_capabilities context_svm(cl_context context)
{
    cl_device_svm_capabilities shared = 0;
    for (cl_uint i = 0; i < context->device_count; i++) {
        cl_device_svm_capabilities svm = device_capabilities(context->devices[i])->svm;
        if (svm)
            shared = shared ? shared & svm : svm;
    }
    return shared;
}

static bool can_allocate_for_all(cl_context context, cl_device_id allocator)
{
    for (cl_uint i = 0; i < context->device_count; i++) {
        cl_device_id device = context->devices[i];
        if (device_capabilities(device)->svm && !device_can_access_host_memory_of(device, allocator))
            return false;
    }
    return true;
}

cl_device_id context_allocator(cl_context context)
{
    for (cl_uint i = 0; i < context->device_count; i++) {
        cl_device_id candidate = context->devices[i]->root;
        if (device_capabilities(candidate)->svm && can_allocate_for_all(context, candidate))
            return candidate;
    }
    return NULL;
}
