/* The operations that acquire and release shared objects, by copying them. */
#pragma once

#include "runtime/command/operation.h"
#include "runtime/gl/object.h"

/* Every object mirrors one of OpenGL's. The operations run on the OpenGL thread, except that a GPU's copies
 * may run on the calling thread, in its context. That saves the GPU two switches between OpenGL contexts. */
cl_int gl_transfer(cl_command_queue queue, enum gl_direction direction, const cl_mem *objects, cl_uint count,
                   struct operation **operation);
