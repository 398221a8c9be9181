/* Tests the order of acquisitions and releases, fences, and the contexts that share. */
#include "shared.h"

#include <pthread.h>

static cl_mem share_numbers(struct fixture *fixture, cl_mem_flags flags)
{
    GLuint name = make_gl_buffer(2 * sizeof(int), (int[]){1, 2});
    return own_memory(fixture, clCreateFromGLBuffer(fixture->context, flags, name, NULL));
}

static void assert_numbers(int first, int second)
{
    int actual[2];
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, sizeof actual, actual);
    assert_elements(actual, ((int[]){first, second}), 2);
}

static void each_side_sees_the_other_without_waiting(void **state)
{
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    cl_mem buffer = share_numbers(fixture, CL_MEM_READ_WRITE);
    cl_kernel kernel = SET_ARGUMENTS(
        build_kernel(fixture, "kernel void k(global int *p) { p[1] += p[0]; }", NULL), ARG(buffer));
    for (int round = 1; round <= 50; round++) {
        glBufferSubData(GL_ARRAY_BUFFER, 0, sizeof round, &round);
        acquire(fixture, buffer);
        assert_ok(clEnqueueTask(fixture->queue, kernel, 0, NULL, NULL));
        release(fixture, buffer);
        assert_numbers(round, 2 + round * (round + 1) / 2);
    }
}

static void host_can_write_what_kernels_only_read(void **state)
{
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    cl_mem buffer = share_numbers(fixture, CL_MEM_READ_ONLY);
    acquire(fixture, buffer);
    release(fixture, buffer);
    assert_numbers(1, 2);

    acquire(fixture, buffer);
    int *mapped = clEnqueueMapBuffer(fixture->queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, sizeof(int), 0, NULL,
                                     NULL, NULL);
    *mapped = 7;
    assert_ok(clEnqueueUnmapMemObject(fixture->queue, buffer, mapped, 0, NULL, NULL));
    release(fixture, buffer);
    assert_numbers(7, 2);
}

struct job {
    struct fixture *fixture;
    cl_mem buffer;
    cl_event gate;
    cl_int status;
};

static void *enqueue_behind_gate(void *argument)
{
    struct job *job = argument;
    cl_command_queue queue = job->fixture->queue;
    job->status =
        clEnqueueAcquireGLObjects(queue, 1, &job->buffer, 1, &job->gate, NULL) |
        clEnqueueFillBuffer(queue, job->buffer, &(int){9}, sizeof(int), 0, sizeof(int), 0, NULL, NULL) |
        clEnqueueReleaseGLObjects(queue, 1, &job->buffer, 0, NULL, NULL);
    return NULL;
}

static void thread_without_opengl_does_not_block(void **state)
{
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    struct job job = {fixture, share_numbers(fixture, 0), make_user_event(fixture), -1};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, enqueue_behind_gate, &job), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_ok(job.status);

    glBufferSubData(GL_ARRAY_BUFFER, sizeof(int), sizeof(int), &(int){5});
    glFinish();
    assert_ok(clSetUserEventStatus(job.gate, CL_COMPLETE));
    assert_ok(clFinish(fixture->queue));
    assert_numbers(9, 5);
}

/* Each round, the context that writes, acquires, releases and reads is the named one or another, in all 16
 * combinations. Those run with an upload and with a clear, and with an acquisition that is ready and one that
 * waits. */
static void contexts_of_the_share_group_take_turns(void **state)
{
    enum { SIDE = 2048, ROUNDS = 64 };
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    GLuint name = make_gl_texture(SIDE, SIDE, NULL);
    cl_mem image =
        own_memory(fixture, clCreateFromGLTexture(fixture->context, 0, GL_TEXTURE_2D, 0, name, NULL));
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(read_write image2d_t image) {
                                        int2 place = (int2)(get_global_id(0), get_global_id(1));
                                        write_imagef(image, place, read_imagef(image, place) + 1 / 255.F);
                                    }),
                                    "-cl-std=CL3.0");
    SET_ARGUMENTS(kernel, ARG(image));
    EGLContext named = eglGetCurrentContext(), contexts[] = {named, make_current(fixture, named)};
    unsigned char *actual = host_memory(fixture, (size_t)SIDE * SIDE),
                  *expected = host_memory(fixture, (size_t)SIDE * SIDE);

    for (int round = 0; round < ROUNDS; round++) {
        switch_to(contexts[round & 1]);
        glBindTexture(GL_TEXTURE_2D, name);
        memset(expected, 3 * round, (size_t)SIDE * SIDE);
        if (round >> 5)
            glClearTexImage(name, 0, GL_RED, GL_UNSIGNED_BYTE, expected);
        else
            glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, SIDE, SIDE, GL_RED, GL_UNSIGNED_BYTE, expected);
        glFinish();
        switch_to(contexts[round >> 1 & 1]);
        cl_event gate = make_user_event(fixture);
        bool is_gated = round >> 4 & 1;
        assert_ok(
            clEnqueueAcquireGLObjects(fixture->queue, 1, &image, is_gated, is_gated ? &gate : NULL, NULL));
        assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_ok(
            clEnqueueNDRangeKernel(fixture->queue, kernel, 2, NULL, (size_t[]){SIDE, SIDE}, NULL, NO_EVENTS));
        switch_to(contexts[round >> 2 & 1]);
        release(fixture, image);
        switch_to(contexts[round >> 3 & 1]);
        glBindTexture(GL_TEXTURE_2D, name);
        glGetTexImage(GL_TEXTURE_2D, 0, GL_RED, GL_UNSIGNED_BYTE, actual);
        memset(expected, 3 * round + 1, (size_t)SIDE * SIDE);
        assert_elements(actual, expected, (size_t)SIDE * SIDE);
    }
}

/* The list has one memory object twice, and a second one of the same buffer, which is only read. */
static void one_list_may_name_an_object_twice(void **state)
{
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    cl_mem written = share_numbers(fixture, 0);
    GLuint name;
    assert_ok(clGetGLObjectInfo(written, NULL, &name));
    cl_mem read = own_memory(fixture, clCreateFromGLBuffer(fixture->context, 0, name, NULL)),
           list[] = {written, read, written};
    assert_ok(clEnqueueAcquireGLObjects(fixture->queue, 3, list, NO_EVENTS));
    assert_ok(clEnqueueCopyBuffer(fixture->queue, read, written, sizeof(int), 0, sizeof(int), NO_EVENTS));
    assert_ok(clEnqueueReleaseGLObjects(fixture->queue, 3, list, NO_EVENTS));
    assert_numbers(2, 2);
}

static void fence_becomes_an_event(void **state)
{
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    cl_mem buffer = share_numbers(fixture, 0);
    cl_int status;
    GLsync sync = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    cl_event event = EXTENSION(fixture, clCreateEventFromGLsyncKHR)(fixture->context, sync, &status);
    assert_ok(status);
    glDeleteSync(sync);

    cl_command_type type;
    assert_ok(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    assert_int_equal(type, CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR);
    assert_status(clSetUserEventStatus(event, CL_COMPLETE), CL_INVALID_EVENT);
    assert_ok(clEnqueueAcquireGLObjects(fixture->queue, 1, &buffer, 1, &event, NULL));
    assert_buffer(fixture, buffer, ((int[]){1, 2}), 2);
    assert_ok(clReleaseEvent(event));

    assert_null(EXTENSION(fixture, clCreateEventFromGLsyncKHR)(fixture->context, NULL, &status));
    assert_status(status, CL_INVALID_GL_OBJECT);
}

static void resized_texture_fails_the_acquisition(void **state)
{
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    GLuint name = make_gl_texture(2, 2, NULL);
    cl_mem image =
        own_memory(fixture, clCreateFromGLTexture(fixture->context, 0, GL_TEXTURE_2D, 0, name, NULL));
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, 2048, 2048, 0, GL_RED, GL_UNSIGNED_BYTE, NULL);
    acquire(fixture, image);
    assert_status(clFinish(fixture->queue), CL_INVALID_GL_OBJECT);
    assert_contains(fixture->message, "resized");
}

static void resized_buffer_keeps_its_new_bytes(void **state)
{
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    cl_mem buffer =
        own_memory(fixture, clCreateFromGLBuffer(fixture->context, 0, make_gl_buffer(2, "ab"), NULL));
    char bytes[4] = "";
    acquire(fixture, buffer);
    assert_ok(clEnqueueFillBuffer(fixture->queue, buffer, "x", 1, 0, 2, NO_EVENTS));
    assert_ok(clFinish(fixture->queue));
    glBufferData(GL_ARRAY_BUFFER, 3, "cde", GL_STATIC_DRAW);
    glFinish();
    assert_int_not_equal(clEnqueueReleaseGLObjects(fixture->queue, 1, &buffer, NO_EVENTS), CL_SUCCESS);
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, 3, bytes);
    assert_string_equal(bytes, "cde");
}

static void failed_acquisition_keeps_the_other_objects_bytes(void **state)
{
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    GLuint name = make_gl_buffer(2, "ab");
    cl_mem deleted = own_memory(fixture, clCreateFromGLBuffer(fixture->context, 0, name, NULL)),
           list[] = {deleted, share_numbers(fixture, 0)};
    acquire(fixture, list[1]);
    assert_ok(
        clEnqueueFillBuffer(fixture->queue, list[1], &(int){9}, sizeof(int), 0, sizeof(int), NO_EVENTS));
    release(fixture, list[1]);
    glBufferSubData(GL_ARRAY_BUFFER, 0, 2 * sizeof(int), (int[]){3, 4});
    glDeleteBuffers(1, &name);

    assert_ok(clEnqueueAcquireGLObjects(fixture->queue, 2, list, NO_EVENTS));
    assert_status(clFinish(fixture->queue), CL_INVALID_GL_OBJECT);
    release(fixture, list[1]);
    assert_numbers(3, 4);

    acquire(fixture, list[1]);
    assert_ok(
        clEnqueueFillBuffer(fixture->queue, list[1], &(int){9}, sizeof(int), 0, sizeof(int), NO_EVENTS));
    release(fixture, list[1]);
    assert_numbers(9, 4);
}

static void deleted_input_does_not_fail_the_release(void **state)
{
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    GLuint name = make_gl_buffer(2, "ab");
    cl_mem input = own_memory(fixture, clCreateFromGLBuffer(fixture->context, 0, name, NULL));
    acquire(fixture, input);
    assert_buffer(fixture, input, "ab", 2);
    glDeleteBuffers(1, &name);
    release(fixture, input);
}

static void robust_context_can_share(void **state)
{
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    EGLint attributes[] = {EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, EGL_LOSE_CONTEXT_ON_RESET,
                           EGL_NONE};
    EGLContext robust = eglCreateContext(eglGetCurrentDisplay(), NULL, NULL, attributes);
    cl_context_properties properties[] = {CL_GL_CONTEXT_KHR, (cl_context_properties)robust,
                                          CL_EGL_DISPLAY_KHR, (cl_context_properties)eglGetCurrentDisplay(),
                                          0};
    assert_ok(clReleaseContext(clCreateContext(properties, 1, &fixture->device, NULL, NULL, NULL)));
    assert_true(eglDestroyContext(eglGetCurrentDisplay(), robust));
}

static void bad_lists_are_refused(void **state)
{
    struct fixture *fixture = *state;
    assert_status(clEnqueueAcquireGLObjects(fixture->queue, 0, NULL, 0, NULL, NULL), CL_INVALID_CONTEXT);
    share_with(fixture, EGL_OPENGL_API);
    cl_mem plain = make_buffer(fixture, 4, NULL);
    assert_ok(clEnqueueAcquireGLObjects(fixture->queue, 0, NULL, 0, NULL, NULL));
    assert_status(clEnqueueAcquireGLObjects(fixture->queue, 1, NULL, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_status(EXTENSION(fixture, clEnqueueReleaseGLObjects)(fixture->queue, 1, &plain, 0, NULL, NULL),
                  CL_INVALID_GL_OBJECT);
    assert_status(clGetGLObjectInfo(plain, NULL, NULL), CL_INVALID_GL_OBJECT);
}

static void properties_name_an_opengl_context(void **state)
{
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)fixture->platform,
                                          CL_GL_CONTEXT_KHR,
                                          (cl_context_properties)eglGetCurrentContext(),
                                          CL_EGL_DISPLAY_KHR,
                                          (cl_context_properties)eglGetCurrentDisplay(),
                                          0};
    cl_device_id first, current;
    assert_ok(clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_ALL, 1, &first, NULL));
    assert_ok(EXTENSION(fixture, clGetGLContextInfoKHR)(properties, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR,
                                                        sizeof(cl_device_id), &current, NULL));
    assert_ptr_equal(current, first);

    cl_int status;
    properties[3] = (cl_context_properties)&status;
    assert_null(clCreateContext(properties, 1, &fixture->device, NULL, NULL, &status));
    assert_status(status, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
    properties[4] = 0;
    assert_null(clCreateContext(properties, 1, &fixture->device, NULL, NULL, &status));
    assert_status(status, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_EACH_DEVICE(each_side_sees_the_other_without_waiting),
        ON_EACH_DEVICE(host_can_write_what_kernels_only_read),
        ON_EACH_DEVICE(thread_without_opengl_does_not_block),
        ON_EACH_DEVICE(contexts_of_the_share_group_take_turns), ON_EACH_DEVICE(fence_becomes_an_event),
        ON_EACH_DEVICE(one_list_may_name_an_object_twice), ON_CPU(resized_texture_fails_the_acquisition),
        ON_CPU(resized_buffer_keeps_its_new_bytes),
        ON_EACH_DEVICE(failed_acquisition_keeps_the_other_objects_bytes),
        ON_CPU(deleted_input_does_not_fail_the_release), ON_CPU(robust_context_can_share),
        ON_CPU(bad_lists_are_refused), ON_CPU(properties_name_an_opengl_context));
}
