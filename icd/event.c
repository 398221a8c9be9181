/* The entry points for events. */
#include "icd/info.h"
#include "runtime/command/schedule.h"

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list)
{
    API_ENTRY();
    if (!num_events || !event_list)
        return refuse(NULL, CL_INVALID_VALUE, "no event is given");
    for (cl_uint i = 0; i < num_events; i++) {
        TRY(validate_object(event_list[i], OBJECT_EVENT));
        if (event_list[i]->context != event_list[0]->context)
            return refuse(event_list[0]->context, CL_INVALID_CONTEXT, "event %u is of another context", i);
    }

    /* A callback may release an event while this waits for it. */
    for (cl_uint i = 0; i < num_events; i++)
        object_ref_internal(event_list[i]);
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < num_events; i++) {
        cl_event event = event_list[i];
        cl_int ending = event_wait(event);
        if (ending != CL_COMPLETE && status == CL_SUCCESS)
            status = refuse(event->context, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                            "event %u has failed with status %d", i, ending);
        object_unref_internal(event);
    }
    return status;
}

/* Returns the event's status. It flushes the queue first, because applications poll without having
 * flushed. */
static cl_int poll_status(cl_event event)
{
    if (event->queue && !event_has_ended(event))
        queue_flush(event->queue);
    return atomic_load(&event->status);
}

cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(event, OBJECT_EVENT));

    struct info out = {event->context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_EVENT_COMMAND_QUEUE:            return info_pointer(out, event->queue);
    case CL_EVENT_CONTEXT:                  return info_pointer(out, event->context);
    case CL_EVENT_COMMAND_TYPE:             return info_uint(out, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return info_uint(out, poll_status(event));
    case CL_EVENT_REFERENCE_COUNT:          return info_uint(out, object_references(event));
    default:                                return info_unknown(out, param_name);
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param_name, size_t param_value_size,
                               void *param_value, size_t *param_value_size_ret)
{
    API_ENTRY();
    TRY(validate_object(event, OBJECT_EVENT));
    if (!event->is_profiled)
        return refuse(event->context, CL_PROFILING_INFO_NOT_AVAILABLE,
                      "the event is not from a queue with CL_QUEUE_PROFILING_ENABLE");
    if (poll_status(event) != CL_COMPLETE)
        return refuse(event->context, CL_PROFILING_INFO_NOT_AVAILABLE, "the command is not complete");

    struct info out = {event->context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_PROFILING_COMMAND_QUEUED:   return info_ulong(out, event->times[TIME_QUEUED]);
    case CL_PROFILING_COMMAND_SUBMIT:   return info_ulong(out, event->times[TIME_SUBMITTED]);
    case CL_PROFILING_COMMAND_START:    return info_ulong(out, event->times[TIME_STARTED]);
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE: return info_ulong(out, event->times[TIME_ENDED]);
    default:                            return info_unknown(out, param_name);
    }
}

cl_int clRetainEvent(cl_event event)
{
    API_ENTRY();
    return retain_handle(event, OBJECT_EVENT);
}

cl_int clReleaseEvent(cl_event event)
{
    API_ENTRY();
    return release_handle(event, OBJECT_EVENT);
}

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret)
{
    API_ENTRY();
    cl_event event = NULL;
    cl_int status = validate_object(context, OBJECT_CONTEXT);
    set_status(errcode_ret,
               status == CL_SUCCESS ? event_create(context, NULL, CL_COMMAND_USER, 0, &event) : status);
    return event;
}

cl_int clSetUserEventStatus(cl_event event, cl_int execution_status)
{
    API_ENTRY();
    TRY(validate_object(event, OBJECT_EVENT));
    if (event->type != CL_COMMAND_USER)
        return refuse(event->context, CL_INVALID_EVENT, "the event is not a user event");
    if (execution_status > CL_COMPLETE)
        return refuse(event->context, CL_INVALID_VALUE, "the status is CL_COMPLETE or negative, not %d",
                      execution_status);
    if (!schedule_end_user_event(event, execution_status))
        return refuse(event->context, CL_INVALID_OPERATION, "the event's status has been set before");
    return CL_SUCCESS;
}

cl_int clSetEventCallback(cl_event event, cl_int command_exec_callback_type, event_function pfn_notify,
                          void *user_data)
{
    API_ENTRY();
    TRY(validate_object(event, OBJECT_EVENT));
    if (!pfn_notify)
        return refuse(event->context, CL_INVALID_VALUE, "the callback is NULL");
    if (command_exec_callback_type < CL_COMPLETE || command_exec_callback_type > CL_SUBMITTED)
        return refuse(event->context, CL_INVALID_VALUE,
                      "a callback is for CL_SUBMITTED, CL_RUNNING or CL_COMPLETE");

    /* The queue is flushed because applications wait for a callback without having flushed. */
    if (event->queue && !event->queue->stream)
        queue_flush(event->queue);
    return event_add_callback(event, command_exec_callback_type, pfn_notify, user_data);
}
