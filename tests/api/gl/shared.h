/* An OpenGL context without a window, and an OpenCL context that shares with it. */
#pragma once

#define GL_GLEXT_PROTOTYPES

#include "support/objects.h"

#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <GL/glcorearb.h>

/* Makes a context of the API current, and replaces the fixture's context and queue with ones that share with
 * it. */
struct fixture *share_with(struct fixture *fixture, EGLenum api);

/* Makes a further context current, in the share group of `shared` or in a new one, and returns it. */
EGLContext make_current(struct fixture *fixture, EGLContext shared);
void switch_to(EGLContext context);

/* These create an OpenGL object, leave it bound, and return its name. The texture has one level of bytes. */
GLuint make_gl_buffer(size_t size, const void *contents);
GLuint make_gl_texture(int width, int height, const void *contents);

void acquire(struct fixture *fixture, cl_mem memory);
void release(struct fixture *fixture, cl_mem memory);
