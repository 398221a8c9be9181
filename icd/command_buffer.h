/* What the entry points for command buffers share. */
#pragma once

#include "icd/validate.h"
#include "runtime/command/command_buffer.h"

#define MUTABLE_FIELDS                                                             \
    (CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR | \
     CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR |      \
     CL_MUTABLE_DISPATCH_EXEC_INFO_KHR)

struct sync_points {
    const cl_sync_point_khr *points;
    cl_uint count;
};

/* Validates the arguments that every call that records a command has. */
cl_int validate_recording(cl_command_buffer_khr buffer, cl_command_queue queue, struct sync_points waits);
