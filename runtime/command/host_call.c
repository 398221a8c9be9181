/* Builds native kernels, and the command that frees shared memory. */
#include "runtime/command/host_call.h"

#include "runtime/command/queue.h"

#include <string.h>

static cl_int write_addresses(struct operation *operation, const struct native_call *call)
{
    for (cl_uint i = 0; i < call->buffer_count; i++) {
        cl_mem buffer = call->buffers[i];
        struct memory_region start = {0};
        if (buffer)
            TRY(operation_use(operation, buffer, 0, buffer->size, ACCESS_WRITE, &start));
        void *pointer = region_host(&start);
        size_t offset = (const char *)call->slots[i] - (const char *)call->arguments;
        memcpy((char *)operation->payload + offset, (void *)&pointer, sizeof pointer);
    }
    return CL_SUCCESS;
}

cl_int host_call_native(cl_command_queue queue, const struct native_call *call, struct operation **operation)
{
    struct operation *native = NULL;
    TRY(operation_create(queue, call->buffer_count, call->size, &native));
    native->op.kind = OP_CALL;
    native->op.call = (struct call_op){
        call->function, call->size ? memcpy(native->payload, call->arguments, call->size) : NULL};
    return operation_deliver(native, write_addresses(native, call), operation);
}

struct free_request {
    cl_command_queue queue;
    free_function function;
    void *data;
    cl_uint count;
    void *pointers[];
};

static void free_pointers(void *argument)
{
    struct free_request *request = argument;
    if (request->function)
        request->function(request->queue, request->count, request->pointers, request->data);
    for (cl_uint i = 0; !request->function && i < request->count; i++)
        allocations_free(request->queue->context, request->pointers[i]);
}

cl_int host_call_free(cl_command_queue queue, void *const *pointers, cl_uint count, free_function function,
                      void *data, struct operation **operation)
{
    TRY(operation_create(queue, 0, sizeof(struct free_request) + count * sizeof *pointers, operation));
    struct free_request *request = (*operation)->payload;
    *request = (struct free_request){queue, function, data, count};
    for (cl_uint i = 0; i < count; i++)
        request->pointers[i] = pointers[i];

    (*operation)->on_host = true;
    (*operation)->host_thread = CALLBACK_THREAD;
    (*operation)->op.kind = OP_CALL;
    (*operation)->op.call = (struct call_op){free_pointers, request};
    return CL_SUCCESS;
}
