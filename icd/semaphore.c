/* The entry points of cl_khr_semaphore and cl_khr_external_semaphore. */
#include "runtime/command/semaphore.h"

#include "icd/info.h"

#include <inttypes.h>
#include <limits.h>

/* Reads the property at the end of those that the request has counted, and counts it. */
static cl_int read_property(cl_context context, struct semaphore_request *request)
{
    const cl_semaphore_properties_khr *property = request->properties + request->property_count;
    request->property_count += 2;
    if (property[0] == CL_SEMAPHORE_TYPE_KHR && !request->has_type) {
        if (property[1] != CL_SEMAPHORE_TYPE_BINARY_KHR)
            return refuse(context, CL_INVALID_PROPERTY, "%" PRIu64 " is not a type of semaphore",
                          property[1]);
        request->has_type = true;
        return CL_SUCCESS;
    }
    if (property[0] == CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR && request->descriptor < 0 &&
        property[1] <= INT_MAX && context_has(context, FEATURE_IMPORTS)) {
        request->descriptor = (int)property[1];
        return CL_SUCCESS;
    }
    if (property[0] == CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR && !request->export_types &&
        context_has(context, FEATURE_IMPORTS)) {
        if (property[1] && property[2])
            return refuse(context, CL_INVALID_VALUE, "a semaphore's list of export types has at most one");
        request->export_types = &property[1];
        request->property_count += property[1] != 0;
        return CL_SUCCESS;
    }
    if (property[0] != CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR || request->device)
        return refuse(context, CL_INVALID_PROPERTY,
                      "property 0x%" PRIx64 " is unknown here, is given twice or has a bad value",
                      property[0]);
    if (!property[1] || property[2])
        return refuse(context, CL_INVALID_DEVICE, "a semaphore's list of devices has exactly one");
    request->device = (cl_device_id)(uintptr_t)property[1];
    request->property_count++;
    return validate_context_device(context, request->device);
}

static cl_int validate_and_create(cl_context context, const cl_semaphore_properties_khr *properties,
                                  cl_semaphore_khr *semaphore)
{
    TRY(validate_object(context, OBJECT_CONTEXT));
    struct semaphore_request request = {properties, .descriptor = -1};
    while (properties && properties[request.property_count])
        TRY(read_property(context, &request));
    request.property_count++;
    if (!request.has_type)
        return refuse(context, CL_INVALID_VALUE, "the properties lack CL_SEMAPHORE_TYPE_KHR");
    if (request.export_types && request.descriptor >= 0)
        return refuse(context, CL_INVALID_OPERATION, "an imported semaphore cannot be exported");
    if (request.export_types && *request.export_types)
        return refuse(context, CL_INVALID_PROPERTY,
                      "no device exports semaphores; create it in the other API and import it");
    if (!request.device && context->device_count > 1)
        return refuse(context, CL_INVALID_PROPERTY,
                      "a context with several devices needs CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR");
    request.device = request.device ? request.device : context->devices[0];
    if (request.descriptor >= 0 && !device_has(request.device, FEATURE_IMPORTS))
        return refuse(context, CL_INVALID_DEVICE, "%s cannot import semaphores",
                      device_capabilities(request.device)->name);
    return semaphore_create(context, &request, semaphore);
}

cl_semaphore_khr clCreateSemaphoreWithPropertiesKHR(cl_context context,
                                                    const cl_semaphore_properties_khr *sema_props,
                                                    cl_int *errcode_ret)
{
    API_ENTRY();
    cl_semaphore_khr semaphore = NULL;
    set_status(errcode_ret, validate_and_create(context, sema_props, &semaphore));
    return semaphore;
}

static cl_int validate_command(cl_command_queue queue, struct semaphore_list list, struct event_list waits)
{
    TRY(validate_enqueue(queue, waits));
    if (!list.count || !list.semaphores)
        return refuse(queue->context, CL_INVALID_VALUE, "no semaphore is given");
    for (cl_uint i = 0; i < list.count; i++) {
        TRY(validate_object(list.semaphores[i], OBJECT_SEMAPHORE));
        if (list.semaphores[i]->context != queue->context)
            return refuse(queue->context, CL_INVALID_CONTEXT, "semaphore %u is of another context", i);
        if (list.semaphores[i]->device != queue->device)
            return refuse(queue->context, CL_INVALID_COMMAND_QUEUE,
                          "semaphore %u is for another device than the queue's", i);
    }
    return validate_no_event_failed(queue->context, waits);
}

cl_int clEnqueueWaitSemaphoresKHR(cl_command_queue command_queue, cl_uint num_sema_objects,
                                  const cl_semaphore_khr *sema_objects,
                                  const cl_semaphore_payload_khr *sema_payload_list,
                                  cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                  cl_event *event)
{
    API_ENTRY();
    (void)sema_payload_list;
    struct semaphore_list list = {sema_objects, num_sema_objects};
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_command(command_queue, list, waits));
    return semaphore_enqueue_wait(command_queue, list, waits, event);
}

cl_int clEnqueueSignalSemaphoresKHR(cl_command_queue command_queue, cl_uint num_sema_objects,
                                    const cl_semaphore_khr *sema_objects,
                                    const cl_semaphore_payload_khr *sema_payload_list,
                                    cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                    cl_event *event)
{
    API_ENTRY();
    (void)sema_payload_list;
    struct semaphore_list list = {sema_objects, num_sema_objects};
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_command(command_queue, list, waits));
    return semaphore_enqueue_signal(command_queue, list, waits, event);
}

cl_int clGetSemaphoreInfoKHR(cl_semaphore_khr sema_object, cl_semaphore_info_khr param_name,
                             size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(sema_object, OBJECT_SEMAPHORE));

    struct info out = {sema_object->context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_SEMAPHORE_CONTEXT_KHR:             return info_pointer(out, sema_object->context);
    case CL_SEMAPHORE_REFERENCE_COUNT_KHR:     return info_uint(out, object_references(sema_object));
    case CL_SEMAPHORE_TYPE_KHR:                return info_uint(out, CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_SEMAPHORE_PAYLOAD_KHR:             return info_ulong(out, semaphore_is_signalled(sema_object));
    case CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR:  return info_pointer(out, sema_object->device);
    case CL_SEMAPHORE_EXPORTABLE_KHR:          return info_uint(out, CL_FALSE);
    case CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR: return info_reserve(out, 0);
    case CL_SEMAPHORE_PROPERTIES_KHR:
        return info_bytes(out, sema_object->properties,
                          sema_object->property_count * sizeof *sema_object->properties);
    default: return info_unknown(out, param_name);
    }
}

/* No device exports semaphores. */
/* NOLINTBEGIN(readability-non-const-parameter): the specification gives the parameters. */
cl_int clGetSemaphoreHandleForTypeKHR(cl_semaphore_khr sema_object, cl_device_id device,
                                      cl_external_semaphore_handle_type_khr handle_type, size_t handle_size,
                                      void *handle_ptr, size_t *handle_size_ret)
{
    API_ENTRY();
    (void)handle_size;
    (void)handle_ptr;
    (void)handle_size_ret;
    TRY(validate_object(sema_object, OBJECT_SEMAPHORE));
    TRY(validate_context_device(sema_object->context, device));
    return refuse(sema_object->context, CL_INVALID_VALUE,
                  "the semaphore cannot be exported as a handle of type 0x%x", handle_type);
}
/* NOLINTEND(readability-non-const-parameter) */

cl_int clRetainSemaphoreKHR(cl_semaphore_khr sema_object)
{
    API_ENTRY();
    return retain_handle(sema_object, OBJECT_SEMAPHORE);
}

cl_int clReleaseSemaphoreKHR(cl_semaphore_khr sema_object)
{
    API_ENTRY();
    return release_handle(sema_object, OBJECT_SEMAPHORE);
}
