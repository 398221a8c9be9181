/* Tests, on the CUDA mock, that a GPU which runs the OpenGL context copies shared objects without the host.
 */
#include "devices/cuda/on_mock.h"
#include "shared.h"

#include <pthread.h>
#include <unistd.h>

static cl_mem share_texture(struct fixture *fixture, GLuint name)
{
    cl_mem image = clCreateFromGLTexture(fixture->context, 0, GL_TEXTURE_2D, 0, name, NULL);
    assert_non_null(image);
    return image;
}

static cl_mem share_digits(struct fixture *fixture)
{
    return own_memory(fixture,
                      clCreateFromGLBuffer(fixture->context, 0, make_gl_buffer(8, "12345678"), NULL));
}

static void copy_to_buffer(struct fixture *fixture, cl_mem image, size_t side, cl_mem buffer, size_t offset)
{
    assert_ok(clEnqueueCopyImageToBuffer(fixture->queue, image, buffer, (size_t[3]){0},
                                         (size_t[]){side, side, 1}, offset, NO_EVENTS));
}

static void assert_buffer_has(const char *expected)
{
    char bytes[9] = "";
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, 8, bytes);
    assert_string_equal(bytes, expected);
}

ON_MOCK(registered_objects_stay_on_the_gpu, 1)
{
    share_with(fixture, EGL_OPENGL_API);
    cl_mem objects[] = {clCreateFromGLBuffer(fixture->context, 0, make_gl_buffer(8, "........"), NULL),
                        share_texture(fixture, make_gl_texture(2, 2, "abcd")), NULL};
    objects[2] = objects[0];
    assert_int_equal(*counter("mock_registered_count"), 2);
    take("mock_pinned_size");
    assert_ok(clEnqueueAcquireGLObjects(fixture->queue, 3, objects, NO_EVENTS));
    copy_to_buffer(fixture, objects[1], 2, objects[0], 1);
    assert_ok(clEnqueueReleaseGLObjects(fixture->queue, 3, objects, NO_EVENTS));
    assert_buffer_has(".abcd...");
    assert_int_equal(take("mock_mapping_calls"), 2);
    assert_int_equal(*counter("mock_mapped_count"), 0);
    assert_int_equal(take("mock_pinned_size"), 0);

    acquire(fixture, objects[1]);
    assert_ok(clEnqueueWriteImage(fixture->queue, objects[1], CL_TRUE, (size_t[]){0, 1, 0},
                                  (size_t[]){2, 1, 1}, 0, 0, "xy", NO_EVENTS));
    release(fixture, objects[1]);
    char texels[5] = "";
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RED, GL_UNSIGNED_BYTE, texels);
    assert_string_equal(texels, "abxy");

    acquire(fixture, objects[0]);
    assert_ok(clFinish(fixture->queue));
    assert_ok(clReleaseMemObject(objects[0]) | clReleaseMemObject(objects[1]));
    assert_int_equal(*counter("mock_registered_count"), 0);
}

/* The mock registers no texture with four channels. */
ON_MOCK(one_list_may_hold_both_kinds, 1)
{
    share_with(fixture, EGL_OPENGL_API);
    GLuint name = make_gl_texture(1, 1, NULL);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, "rgba");
    cl_mem objects[] = {own_memory(fixture, share_texture(fixture, name)), share_digits(fixture)};
    assert_int_equal(*counter("mock_registered_count"), 1);
    assert_ok(clEnqueueAcquireGLObjects(fixture->queue, 2, objects, NO_EVENTS));
    copy_to_buffer(fixture, objects[0], 1, objects[1], 4);
    assert_ok(clEnqueueReleaseGLObjects(fixture->queue, 2, objects, NO_EVENTS));
    assert_buffer_has("1234rgba");
}

ON_MOCK(ready_commands_run_in_the_callers_context, 1)
{
    share_with(fixture, EGL_OPENGL_API);
    size_t callers = (size_t)eglGetCurrentContext();
    cl_mem buffer = share_digits(fixture);
    acquire(fixture, buffer);
    assert_int_equal(*counter("mock_mapping_context"), callers);
    release(fixture, buffer);

    cl_event gate = make_user_event(fixture);
    assert_ok(clEnqueueAcquireGLObjects(fixture->queue, 1, &buffer, 1, &gate, NULL));
    assert_ok(clEnqueueFillBuffer(fixture->queue, buffer, "x", 1, 0, 2, NO_EVENTS));
    assert_int_equal(*counter("mock_mapped_count"), 0);
    assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
    release(fixture, buffer);
    assert_int_not_equal(*counter("mock_mapping_context"), callers);
    assert_int_equal(*counter("mock_unmapping_context"), callers);
    assert_buffer_has("xx345678");
}

ON_MOCK(unrelated_context_maps_nothing, 1)
{
    share_with(fixture, EGL_OPENGL_API);
    cl_mem buffer = share_digits(fixture);
    EGLContext named = eglGetCurrentContext();
    size_t unrelated = (size_t)make_current(fixture, NULL);
    acquire(fixture, buffer);
    assert_ok(clEnqueueFillBuffer(fixture->queue, buffer, "x", 1, 0, 2, NO_EVENTS));
    release(fixture, buffer);
    assert_int_not_equal(*counter("mock_mapping_context"), unrelated);
    assert_int_not_equal(*counter("mock_unmapping_context"), unrelated);
    switch_to(named);
    assert_buffer_has("xx345678");
}

ON_MOCK(resized_texture_is_not_mapped, 1)
{
    share_with(fixture, EGL_OPENGL_API);
    cl_mem image = own_memory(fixture, share_texture(fixture, make_gl_texture(2, 2, NULL)));
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, 64, 64, 0, GL_RED, GL_UNSIGNED_BYTE, NULL);
    acquire(fixture, image);
    assert_status(clFinish(fixture->queue), CL_INVALID_GL_OBJECT);
    assert_int_equal(*counter("mock_mapping_calls"), 0);
}

ON_MOCK(release_waits_for_an_unmapping_on_the_opengl_thread, 1)
{
    share_with(fixture, EGL_OPENGL_API);
    EGLContext named = eglGetCurrentContext();
    cl_mem buffer = share_digits(fixture);
    cl_command_queue other =
        clCreateCommandQueueWithProperties(fixture->context, fixture->device, NULL, NULL);
    acquire(fixture, buffer);
    *counter("mock_unmapping_milliseconds") = 100;
    switch_to(NULL);
    assert_ok(clEnqueueReleaseGLObjects(other, 1, &buffer, NO_EVENTS));
    switch_to(named);
    while (*counter("mock_mapping_calls") < 2)
        usleep(100);
    release(fixture, buffer);
    assert_int_equal(*counter("mock_mapped_count"), 0);
    assert_ok(clFinish(other) | clReleaseCommandQueue(other));
}

/* Ends two user events in turn, once the other thread has had time to block. */
static void *open_gates(void *argument)
{
    const cl_event *gates = (const cl_event *)argument;
    usleep(200000);
    clSetUserEventStatus(gates[0], CL_COMPLETE);
    usleep(20000);
    clSetUserEventStatus(gates[1], CL_COMPLETE);
    return NULL;
}

static void CL_CALLBACK release_in_callback(cl_event event, cl_int status, void *unused)
{
    (void)status, (void)unused;
    clReleaseEvent(event);
}

ON_MOCK(callback_may_release_an_event_that_a_release_waits_for, 1)
{
    share_with(fixture, EGL_OPENGL_API);
    cl_mem buffer = share_digits(fixture);
    acquire(fixture, buffer);
    cl_event gates[] = {make_user_event(fixture), make_user_event(fixture)}, awaited;
    assert_ok(clEnqueueMarkerWithWaitList(fixture->queue, 1, &gates[0], &awaited));
    assert_ok(clSetEventCallback(awaited, CL_COMPLETE, release_in_callback, NULL));
    assert_ok(clEnqueueFillBuffer(fixture->queue, buffer, "x", 1, 0, 2, 1, &gates[1], NULL));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, open_gates, (void *)gates), 0);
    assert_ok(clEnqueueReleaseGLObjects(fixture->queue, 1, &buffer, 1, &awaited, NULL));
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_buffer_has("xx345678");
}

/* The mock's kernels do nothing, so only a real GPU shows the texels, in objects.c. */
ON_MOCK(large_textures_with_aligned_rows_are_copied_through_surfaces, 1)
{
    share_with(fixture, EGL_OPENGL_API);
    for (int width = 2048; width <= 2052; width += 4) {
        cl_mem image = own_memory(fixture, share_texture(fixture, make_gl_texture(width, 2048, NULL)));
        acquire(fixture, image);
        assert_ok(clEnqueueWriteImage(fixture->queue, image, CL_TRUE, (size_t[3]){0}, (size_t[]){1, 1, 1}, 0,
                                      0, "x", NO_EVENTS));
        release(fixture, image);
        assert_int_equal(take("mock_surface_count"), width == 2048 ? 2 : 0);
    }
    assert_int_equal(*counter("mock_destroyed_surface_count"), 2);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(registered_objects_stay_on_the_gpu),
                     ON_CPU(one_list_may_hold_both_kinds), ON_CPU(ready_commands_run_in_the_callers_context),
                     ON_CPU(unrelated_context_maps_nothing), ON_CPU(resized_texture_is_not_mapped),
                     ON_CPU(release_waits_for_an_unmapping_on_the_opengl_thread),
                     ON_CPU(callback_may_release_an_event_that_a_release_waits_for),
                     ON_CPU(large_textures_with_aligned_rows_are_copied_through_surfaces));
}
