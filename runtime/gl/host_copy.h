/* Copies between one of OpenGL's objects and host memory. */
#pragma once

#include "runtime/gl/object.h"

/* This is for a task on the OpenGL thread. OpenGL reads a whole level, which would overrun the bytes if the
 * application had made the texture larger, so the caller has checked that the object is unchanged. */
void gl_copy_through_host(const struct gl_functions *gl, enum gl_direction direction, cl_mem memory,
                          void *bytes);
