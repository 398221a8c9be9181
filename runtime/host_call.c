/* Builds native kernels, and the command that frees shared memory. */
#include "runtime/host_call.h"

#include "runtime/queue.h"

#include <string.h>

static cl_int write_addresses(struct action *action, const struct native_call *call)
{
    for (cl_uint i = 0; i < call->buffer_count; i++) {
        cl_mem buffer = call->buffers[i];
        uint64_t address = 0;
        if (buffer)
            TRY(action_use(action, buffer, 0, buffer->size, ACCESS_WRITE, &address));
        size_t offset = (const char *)call->slots[i] - (const char *)call->arguments;
        memcpy((char *)action->payload + offset, &address, sizeof address);
    }
    return CL_SUCCESS;
}

cl_int host_call_native(cl_command_queue queue, const struct native_call *call, struct action **action)
{
    struct action *native = NULL;
    TRY(action_create(queue, call->buffer_count, call->size, &native));
    native->work.kind = WORK_CALL;
    native->work.call = (struct work_call){
        call->function, call->size ? memcpy(native->payload, call->arguments, call->size) : NULL};
    return action_deliver(native, write_addresses(native, call), action);
}

struct freeing {
    cl_command_queue queue;
    free_function function;
    void *data;
    cl_uint count;
    void *pointers[];
};

static void free_pointers(void *argument)
{
    struct freeing *freeing = argument;
    if (freeing->function)
        freeing->function(freeing->queue, freeing->count, freeing->pointers, freeing->data);
    for (cl_uint i = 0; !freeing->function && i < freeing->count; i++)
        pointers_free(freeing->queue->context, freeing->pointers[i]);
}

cl_int host_call_free(cl_command_queue queue, void *const *pointers, cl_uint count, free_function function,
                      void *data, struct action **action)
{
    TRY(action_create(queue, 0, sizeof(struct freeing) + count * sizeof *pointers, action));
    struct freeing *freeing = (*action)->payload;
    *freeing = (struct freeing){queue, function, data, count};
    for (cl_uint i = 0; i < count; i++)
        freeing->pointers[i] = pointers[i];

    (*action)->on_host = true;
    (*action)->work.kind = WORK_CALL;
    (*action)->work.call = (struct work_call){free_pointers, freeing};
    return CL_SUCCESS;
}
