/* The operations that run code of the host. */
#pragma once

#include "runtime/command/operation.h"

struct native_call {
    void (*function)(void *);
    const void *arguments; /* copied */
    size_t size;
    const cl_mem *buffers;    /* each may be NULL */
    const void *const *slots; /* where in the arguments the address of each goes */
    cl_uint buffer_count;
};

/* For a device that runs host functions. */
cl_int host_call_native(cl_command_queue queue, const struct native_call *call, struct operation **operation);

typedef void(CL_CALLBACK *free_function)(cl_command_queue, cl_uint, void *[], void *);

/* Frees allocations of the context, or has `function` do so if it is not NULL. For any device. */
cl_int host_call_free(cl_command_queue queue, void *const *pointers, cl_uint count, free_function function,
                      void *data, struct operation **operation);
