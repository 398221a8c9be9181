/* Pipes: memory objects that only kernels can read and write, a packet at a time. */
#pragma once

#include "runtime/memory/memory.h"

enum {
    PIPE_MAX_ARGUMENTS = 16,
    PIPE_MAX_RESERVATIONS = 1024, /* a reservation takes no resource, so this limit is arbitrary */
    PIPE_MAX_PACKET_SIZE = 1 << 16,
};

struct pipe {
    struct _cl_mem memory;
    cl_uint packet_size, capacity;
    bool has_property_list; /* the application gave a list of properties, which can only be empty */
};

/* The caller has validated the arguments. */
cl_int pipe_create(cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint capacity,
                   struct pipe **pipe);
