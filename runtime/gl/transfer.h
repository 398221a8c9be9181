/* The operations that acquire and release shared objects, by copying them through host memory. */
#pragma once

#include "runtime/command/operation.h"

enum gl_direction { GL_ACQUIRE, GL_RELEASE };

/* Every object mirrors one of OpenGL's. The operation runs on the OpenGL thread. */
cl_int gl_transfer(cl_command_queue queue, enum gl_direction direction, const cl_mem *objects, cl_uint count,
                   struct operation **operation);
