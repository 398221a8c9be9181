/* Opens the contexts of the tests of sharing, through EGL. */
#include "shared.h"

#include <EGL/eglext.h>

static EGLDisplay display;

static void destroy_gl_context(void *context)
{
    eglMakeCurrent(display, NULL, NULL, NULL);
    eglDestroyContext(display, context);
}

static void CL_CALLBACK keep_message(const char *message, const void *details, size_t size, void *fixture)
{
    (void)details;
    (void)size;
    snprintf(((struct fixture *)fixture)->message, sizeof((struct fixture *)fixture)->message, "%s", message);
}

void switch_to(EGLContext context)
{
    assert_true(eglMakeCurrent(display, NULL, NULL, context));
}

EGLContext make_current(struct fixture *fixture, EGLContext shared)
{
    EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 2, EGL_NONE};
    EGLContext context = eglCreateContext(display, NULL, shared, version);
    assert_non_null(context);
    switch_to(context);
    fixture_own(fixture, context, destroy_gl_context);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    return context;
}

struct fixture *share_with(struct fixture *fixture, EGLenum api)
{
    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    assert_true(eglInitialize(display, NULL, NULL) && eglBindAPI(api));
    EGLContext context = make_current(fixture, NULL);

    cl_context_properties properties[] = {CL_GL_CONTEXT_KHR, (cl_context_properties)context,
                                          CL_EGL_DISPLAY_KHR, (cl_context_properties)display, 0};
    cl_int status;
    assert_ok(clReleaseCommandQueue(fixture->queue));
    assert_ok(clReleaseContext(fixture->context));
    fixture->context = clCreateContext(properties, 1, &fixture->device, keep_message, fixture, &status);
    assert_ok(status);
    fixture->queue = clCreateCommandQueueWithProperties(fixture->context, fixture->device, NULL, &status);
    assert_ok(status);
    return fixture;
}

GLuint make_gl_buffer(size_t size, const void *contents)
{
    GLuint name;
    glGenBuffers(1, &name);
    glBindBuffer(GL_ARRAY_BUFFER, name);
    glBufferData(GL_ARRAY_BUFFER, (GLsizeiptr)size, contents, GL_STATIC_DRAW);
    return name;
}

GLuint make_gl_texture(int width, int height, const void *contents)
{
    GLuint name;
    glGenTextures(1, &name);
    glBindTexture(GL_TEXTURE_2D, name);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, width, height, 0, GL_RED, GL_UNSIGNED_BYTE, contents);
    return name;
}

void acquire(struct fixture *fixture, cl_mem memory)
{
    assert_ok(clEnqueueAcquireGLObjects(fixture->queue, 1, &memory, 0, NULL, NULL));
}

void release(struct fixture *fixture, cl_mem memory)
{
    assert_ok(clEnqueueReleaseGLObjects(fixture->queue, 1, &memory, 0, NULL, NULL));
}
