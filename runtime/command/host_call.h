/* The operations that run a function on the host. */
#pragma once

#include "runtime/command/operation.h"

struct native_call {
    void (*function)(void *);
    const void *arguments; /* The operation keeps a copy of them. */
    size_t size;
    const cl_mem *buffers;    /* Any of them may be NULL. */
    const void *const *slots; /* Where in the arguments each buffer's address goes. */
    cl_uint buffer_count;
};

/* Builds the operation of a native kernel. The queue's device must be able to run host functions. */
cl_int host_call_native(cl_command_queue queue, const struct native_call *call, struct operation **operation);

typedef void(CL_CALLBACK *free_function)(cl_command_queue, cl_uint, void *[], void *);

/* Builds an operation that frees allocations of the context, or calls `function` to do so if that is not
 * NULL. It works on any device. */
cl_int host_call_free(cl_command_queue queue, void *const *pointers, cl_uint count, free_function function,
                      void *data, struct operation **operation);
