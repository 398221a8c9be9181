/* Events that end with a fence of OpenGL's. */
#pragma once

#include "runtime/core/context.h"

/* The context has a share. The application may delete `sync` as soon as this returns. */
cl_int gl_fence_create_event(cl_context context, void *sync, cl_event *event);
