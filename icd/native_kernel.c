/* The entry point that runs a function of the host as a command. */
#include "icd/validate.h"
#include "runtime/command/host_call.h"

static cl_int validate_call(cl_command_queue queue, const struct native_call *call)
{
    cl_context context = queue->context;
    if (!device_has(queue->device, FEATURE_NATIVE_KERNELS))
        return refuse(context, CL_INVALID_OPERATION, "the device cannot run native kernels");
    if (!call->function)
        return refuse(context, CL_INVALID_VALUE, "the function is NULL");
    if (!call->arguments != !call->size)
        return refuse(context, CL_INVALID_VALUE, "args and cb_args must be given together");
    if (!call->buffers != !call->buffer_count || !call->slots != !call->buffer_count)
        return refuse(context, CL_INVALID_VALUE,
                      "num_mem_objects, mem_list and args_mem_loc must be given together");

    for (cl_uint i = 0; i < call->buffer_count; i++) {
        size_t offset = (uintptr_t)call->slots[i] - (uintptr_t)call->arguments;
        if (call->size < sizeof(void *) || offset > call->size - sizeof(void *))
            return refuse(context, CL_INVALID_VALUE, "args_mem_loc[%u] does not point into args", i);
        if (call->buffers[i])
            TRY(validate_buffer(queue, call->buffers[i]));
    }
    return CL_SUCCESS;
}

cl_int clEnqueueNativeKernel(cl_command_queue command_queue, void(CL_CALLBACK *user_func)(void *), void *args,
                             size_t cb_args, cl_uint num_mem_objects, const cl_mem *mem_list,
                             const void **args_mem_loc, cl_uint num_events_in_wait_list,
                             const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    struct native_call call = {user_func, args, cb_args, mem_list, args_mem_loc, num_mem_objects};
    struct operation *operation = NULL;
    TRY(validate_call(command_queue, &call));
    TRY(host_call_native(command_queue, &call, &operation));
    return queue_submit(command_queue, CL_COMMAND_NATIVE_KERNEL, operation, waits, false, event);
}
