/* Keeps track of the default device queues of a context. */
#include "runtime/command/device_queue.h"

static cl_command_queue find_default(cl_context context, cl_device_id device)
{
    WEFT_ASSERT(mutex_is_held(&context->lock));
    LIST_FOR_EACH (node, &context->queues) {
        cl_command_queue queue = CONTAINER_OF(node, struct _cl_command_queue, in_context);
        if (queue->is_default && queue->device == device && object_references(queue))
            return queue;
    }
    return NULL;
}

cl_command_queue device_queue_default(cl_context context, cl_device_id device)
{
    mutex_lock(&context->lock);
    cl_command_queue queue = find_default(context, device);
    mutex_unlock(&context->lock);
    return queue;
}

void device_queue_make_default(cl_command_queue queue)
{
    cl_context context = queue->context;
    mutex_lock(&context->lock);
    cl_command_queue old = find_default(context, queue->device);
    if (old)
        old->is_default = false;
    queue->is_default = true;
    mutex_unlock(&context->lock);
}

cl_int device_queue_create(cl_context context, cl_device_id device, const struct queue_settings *settings,
                           cl_command_queue *queue)
{
    TRY(queue_create(context, device, settings, queue));
    if (!(settings->modes & CL_QUEUE_ON_DEVICE_DEFAULT))
        return CL_SUCCESS;

    mutex_lock(&context->lock);
    cl_command_queue existing = find_default(context, device);
    bool is_shared = existing && object_retain_if_referenced(existing);
    (*queue)->is_default = !is_shared;
    mutex_unlock(&context->lock);
    if (is_shared) {
        object_release(*queue);
        *queue = existing;
    }
    return CL_SUCCESS;
}
