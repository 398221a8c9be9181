/* The entry points that make, finalise and enqueue command buffers. */
#include "icd/command_buffer.h"

#include "icd/info.h"
#include "icd/properties.h"

cl_int validate_recording(cl_command_buffer_khr buffer, cl_command_queue queue, struct sync_points waits)
{
    TRY(validate_object(buffer, OBJECT_COMMAND_BUFFER));
    cl_context context = buffer->context;
    if (queue)
        return refuse(context, CL_INVALID_COMMAND_QUEUE,
                      "a command buffer has one queue, so a command names none");
    if (buffer->is_finalized)
        return refuse(context, CL_INVALID_OPERATION, "the command buffer has been finalised");
    TRY(validate_list(context, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "the wait list", waits.points,
                      waits.count));
    for (cl_uint i = 0; i < waits.count; i++)
        if (!waits.points[i] || waits.points[i] > buffer->count)
            return refuse(context, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
                          "the command buffer has no sync point %u", waits.points[i]);
    return CL_SUCCESS;
}

static cl_int create_command_buffer(cl_uint queue_count, const cl_command_queue *queues,
                                    const cl_command_buffer_properties_khr *properties,
                                    cl_command_buffer_khr *buffer)
{
    if (queue_count != 1 || !queues)
        return refuse(NULL, CL_INVALID_VALUE, "a command buffer takes exactly one queue");
    TRY(validate_queue(queues[0]));

    struct property known[] = {
        {CL_COMMAND_BUFFER_FLAGS_KHR,
         .bits = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR},
        {CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR,
         .bits = CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR},
    };
    TRY(properties_parse(queues[0]->context, properties, known, COUNT_OF(known), CL_INVALID_VALUE));
    TRY(command_buffer_create(queues[0], buffer));
    (*buffer)->flags = known[0].value;
    (*buffer)->asserts = known[1].value;
    (*buffer)->property_count = properties_copy((*buffer)->properties, properties);
    return CL_SUCCESS;
}

cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint num_queues, const cl_command_queue *queues,
                                               const cl_command_buffer_properties_khr *properties,
                                               cl_int *errcode_ret)
{
    API_ENTRY();
    cl_command_buffer_khr buffer = NULL;
    set_status(errcode_ret, create_command_buffer(num_queues, queues, properties, &buffer));
    return buffer;
}

cl_int clRetainCommandBufferKHR(cl_command_buffer_khr command_buffer)
{
    API_ENTRY();
    return retain_handle(command_buffer, OBJECT_COMMAND_BUFFER);
}

cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr command_buffer)
{
    API_ENTRY();
    return release_handle(command_buffer, OBJECT_COMMAND_BUFFER);
}

cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr command_buffer)
{
    API_ENTRY();
    TRY(validate_object(command_buffer, OBJECT_COMMAND_BUFFER));
    if (atomic_exchange(&command_buffer->is_finalized, true))
        return refuse(command_buffer->context, CL_INVALID_OPERATION,
                      "the command buffer has been finalised before");
    return CL_SUCCESS;
}

static cl_int choose_queue(cl_command_buffer_khr buffer, cl_uint count, cl_command_queue *queues,
                           cl_command_queue *queue)
{
    if (count != (queues != NULL))
        return refuse(buffer->context, CL_INVALID_VALUE,
                      "a command buffer runs on its own queue, or on one other");
    *queue = count ? queues[0] : buffer->queue;
    TRY(validate_queue(*queue));
    if ((*queue)->context != buffer->context)
        return refuse(buffer->context, CL_INVALID_CONTEXT, "the queue is of another context");
    if ((*queue)->device != buffer->queue->device)
        return refuse(buffer->context, CL_INVALID_DEVICE, "the commands were recorded for another device");
    return CL_SUCCESS;
}

cl_int clEnqueueCommandBufferKHR(cl_uint num_queues, cl_command_queue *queues,
                                 cl_command_buffer_khr command_buffer, cl_uint num_events_in_wait_list,
                                 const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    cl_command_queue queue = NULL;
    TRY(validate_object(command_buffer, OBJECT_COMMAND_BUFFER));
    if (!command_buffer->is_finalized)
        return refuse(command_buffer->context, CL_INVALID_OPERATION,
                      "the command buffer has not been finalised");
    if (command_buffer->incomplete_count)
        return refuse(command_buffer->context, CL_INVALID_OPERATION,
                      "a recorded kernel still lacks an argument");
    TRY(choose_queue(command_buffer, num_queues, queues, &queue));
    TRY(validate_enqueue(queue, waits));

    struct operation *operations = NULL;
    TRY(command_buffer_instantiate(command_buffer, &operations));
    return queue_submit(queue, CL_COMMAND_COMMAND_BUFFER_KHR, operations, waits, false, event);
}

static cl_command_buffer_state_khr state_of(cl_command_buffer_khr buffer)
{
    if (!buffer->is_finalized)
        return CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
    return buffer->incomplete_count ? CL_COMMAND_BUFFER_STATE_FINALIZED_KHR
                                    : CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR;
}

cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr command_buffer, cl_command_buffer_info_khr param_name,
                                 size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(command_buffer, OBJECT_COMMAND_BUFFER));

    cl_command_buffer_khr buffer = command_buffer;
    struct info out = {buffer->context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_COMMAND_BUFFER_NUM_QUEUES_KHR:      return info_uint(out, 1);
    case CL_COMMAND_BUFFER_QUEUES_KHR:          return info_pointer(out, buffer->queue);
    case CL_COMMAND_BUFFER_CONTEXT_KHR:         return info_pointer(out, buffer->context);
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: return info_uint(out, object_references(buffer));
    case CL_COMMAND_BUFFER_STATE_KHR:           return info_uint(out, state_of(buffer));
    case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR:
        return info_bytes(out, buffer->properties, buffer->property_count * sizeof *buffer->properties);
    default: return info_unknown(out, param_name);
    }
}
