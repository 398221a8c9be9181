/* The entry points for command queues, and the commands that only order others. */
#include "icd/info.h"
#include "icd/properties.h"
#include "runtime/command/device_queue.h"
#include "runtime/command/event.h"

#include <inttypes.h>

static cl_int validate_modes(cl_context context, cl_command_queue_properties modes,
                             cl_command_queue_properties allowed)
{
    if (modes & ~allowed)
        return refuse(context, CL_INVALID_VALUE, "0x%" PRIx64 " are not queue properties here",
                      modes & ~allowed);
    if (modes & CL_QUEUE_ON_DEVICE && !(modes & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        return refuse(context, CL_INVALID_VALUE, "a device queue is out of order");
    if (modes & CL_QUEUE_ON_DEVICE_DEFAULT && !(modes & CL_QUEUE_ON_DEVICE))
        return refuse(context, CL_INVALID_VALUE, "only a device queue can be the default one");
    return CL_SUCCESS;
}

static cl_int read_priority(cl_context context, cl_device_id device, cl_queue_properties value,
                            struct queue_settings *settings)
{
    switch (value) {
    case CL_QUEUE_PRIORITY_LOW_KHR:  settings->priority = PRIORITY_LOW; break;
    case CL_QUEUE_PRIORITY_MED_KHR:  settings->priority = PRIORITY_MEDIUM; break;
    case CL_QUEUE_PRIORITY_HIGH_KHR: settings->priority = PRIORITY_HIGH; break;
    default:                         return refuse(context, CL_INVALID_VALUE, "0x%" PRIx64 " is not a priority", value);
    }
    if (!device_has(device, FEATURE_PRIORITIES) || settings->modes & CL_QUEUE_ON_DEVICE)
        return refuse(context, CL_INVALID_QUEUE_PROPERTIES,
                      "only host queues of a device with cl_khr_priority_hints have a priority");
    return CL_SUCCESS;
}

static cl_int create_with_properties(cl_context context, cl_device_id device,
                                     const cl_queue_properties *properties, cl_command_queue *queue)
{
    struct property known[] = {
        {CL_QUEUE_PROPERTIES, .bits = QUEUE_MODES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT},
        {CL_QUEUE_SIZE, .bits = UINT32_MAX},
        {CL_QUEUE_PRIORITY_KHR, .bits = UINT32_MAX},
    };
    TRY(validate_object(context, OBJECT_CONTEXT));
    TRY(validate_context_device(context, device));
    TRY(properties_parse(context, properties, known, COUNT_OF(known), CL_INVALID_VALUE));
    TRY(validate_modes(context, known[0].value, known[0].bits));

    struct queue_settings settings = {.modes = known[0].value, .size = known[1].value};
    if (known[2].is_given)
        TRY(read_priority(context, device, known[2].value, &settings));
    settings.property_count = properties_copy(settings.properties, properties);
    if (!(settings.modes & CL_QUEUE_ON_DEVICE))
        return known[1].is_given ? refuse(context, CL_INVALID_VALUE, "only a device queue has a size")
                                 : queue_create(context, device, &settings, queue);
    if (!device_has(device, FEATURE_DEVICE_ENQUEUE))
        return refuse(context, CL_INVALID_QUEUE_PROPERTIES, "the device has no device queues");
    if (settings.size > DEVICE_QUEUE_MAX_SIZE)
        return refuse(context, CL_INVALID_VALUE, "a device queue has at most %d bytes",
                      DEVICE_QUEUE_MAX_SIZE);
    settings.size = settings.size ? settings.size : DEVICE_QUEUE_PREFERRED_SIZE;
    return device_queue_create(context, device, &settings, queue);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *errcode_ret)
{
    API_ENTRY();
    cl_command_queue queue = NULL;
    set_status(errcode_ret, create_with_properties(context, device, properties, &queue));
    return queue;
}

static cl_int create_with_modes(cl_context context, cl_device_id device, cl_command_queue_properties modes,
                                cl_command_queue *queue)
{
    TRY(validate_object(context, OBJECT_CONTEXT));
    TRY(validate_context_device(context, device));
    TRY(validate_modes(context, modes, QUEUE_MODES));
    return queue_create(context, device, &(struct queue_settings){.modes = modes}, queue);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret)
{
    API_ENTRY();
    cl_command_queue queue = NULL;
    set_status(errcode_ret, create_with_modes(context, device, properties, &queue));
    return queue;
}

cl_int clSetCommandQueueProperty(cl_command_queue command_queue, cl_command_queue_properties properties,
                                 cl_bool enable, cl_command_queue_properties *old_properties)
{
    API_ENTRY();
    TRY(validate_queue(command_queue));
    TRY(validate_modes(command_queue->context, properties, QUEUE_MODES));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        TRY(queue_finish(command_queue));

    cl_command_queue_properties old = enable ? atomic_fetch_or(&command_queue->properties, properties)
                                             : atomic_fetch_and(&command_queue->properties, ~properties);
    if (old_properties)
        *old_properties = old;
    return CL_SUCCESS;
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device, cl_command_queue command_queue)
{
    API_ENTRY();
    TRY(validate_object(context, OBJECT_CONTEXT));
    TRY(validate_context_device(context, device));
    if (!device_has(device, FEATURE_DEVICE_ENQUEUE))
        return refuse(context, CL_INVALID_OPERATION, "the device has no device queues");
    TRY(validate_object(command_queue, OBJECT_QUEUE));
    if (!(command_queue->properties & CL_QUEUE_ON_DEVICE) || command_queue->context != context ||
        command_queue->device != device)
        return refuse(context, CL_INVALID_COMMAND_QUEUE,
                      "that is not a device queue of this context and device");
    device_queue_make_default(command_queue);
    return CL_SUCCESS;
}

cl_int clRetainCommandQueue(cl_command_queue command_queue)
{
    API_ENTRY();
    return retain_handle(command_queue, OBJECT_QUEUE);
}

cl_int clReleaseCommandQueue(cl_command_queue command_queue)
{
    API_ENTRY();
    TRY(validate_object(command_queue, OBJECT_QUEUE));
    /* Commands reach their device within a millisecond even without a flush. C++ wrappers retain and release
     * a queue around each launch, and a flush there would keep launches from being batched. */
    if (object_references(command_queue) == 1)
        queue_flush(command_queue);
    return release_handle(command_queue, OBJECT_QUEUE);
}

cl_int clGetCommandQueueInfo(cl_command_queue command_queue, cl_command_queue_info param_name,
                             size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(command_queue, OBJECT_QUEUE));

    cl_command_queue queue = command_queue;
    struct info out = {queue->context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_QUEUE_CONTEXT:         return info_pointer(out, queue->context);
    case CL_QUEUE_DEVICE:          return info_pointer(out, queue->device);
    case CL_QUEUE_REFERENCE_COUNT: return info_uint(out, object_references(queue));
    case CL_QUEUE_PROPERTIES:      return info_ulong(out, queue->properties);
    case CL_QUEUE_DEVICE_DEFAULT:
        return info_pointer(out, device_queue_default(queue->context, queue->device));
    case CL_QUEUE_PROPERTIES_ARRAY:
        return info_bytes(out, queue->property_list, queue->property_count * sizeof *queue->property_list);
    case CL_QUEUE_SIZE:
        return queue->properties & CL_QUEUE_ON_DEVICE
                   ? info_uint(out, queue->size)
                   : refuse(queue->context, CL_INVALID_COMMAND_QUEUE, "only a device queue has a size");
    default: return info_unknown(out, param_name);
    }
}

cl_int clFlush(cl_command_queue command_queue)
{
    API_ENTRY();
    TRY(validate_queue(command_queue));
    queue_flush(command_queue);
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue command_queue)
{
    API_ENTRY();
    TRY(validate_queue(command_queue));
    return queue_finish(command_queue);
}

static cl_int enqueue_ordering(cl_command_queue queue, cl_command_type type, struct event_list waits,
                               cl_event *event)
{
    TRY(validate_enqueue(queue, waits));
    return queue_submit(queue, type, NULL, waits, false, event);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
                                   const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    return enqueue_ordering(command_queue, CL_COMMAND_MARKER,
                            (struct event_list){event_wait_list, num_events_in_wait_list}, event);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
                                    const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    return enqueue_ordering(command_queue, CL_COMMAND_BARRIER,
                            (struct event_list){event_wait_list, num_events_in_wait_list}, event);
}

cl_int clEnqueueMarker(cl_command_queue command_queue, cl_event *event)
{
    API_ENTRY();
    TRY(validate_queue(command_queue));
    if (!event)
        return refuse(command_queue->context, CL_INVALID_VALUE, "event is NULL");
    return enqueue_ordering(command_queue, CL_COMMAND_MARKER, (struct event_list){0}, event);
}

cl_int clEnqueueBarrier(cl_command_queue command_queue)
{
    API_ENTRY();
    return enqueue_ordering(command_queue, CL_COMMAND_BARRIER, (struct event_list){0}, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue command_queue, cl_uint num_events, const cl_event *event_list)
{
    API_ENTRY();
    TRY(validate_queue(command_queue));
    if (!num_events || !event_list)
        return refuse(command_queue->context, CL_INVALID_VALUE, "no event is given");
    for (cl_uint i = 0; i < num_events; i++)
        TRY(validate_object(event_list[i], OBJECT_EVENT));
    return enqueue_ordering(command_queue, CL_COMMAND_BARRIER, (struct event_list){event_list, num_events},
                            NULL);
}
