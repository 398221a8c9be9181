/* Tests, on the CUDA mock, that a GPU which runs the OpenGL context copies shared objects without the host.
 */
#include "devices/cuda/on_mock.h"
#include "shared.h"

static cl_mem share_texture(struct fixture *fixture, GLuint name)
{
    cl_mem image = clCreateFromGLTexture(fixture->context, 0, GL_TEXTURE_2D, 0, name, NULL);
    assert_non_null(image);
    return image;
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
                        share_texture(fixture, make_gl_texture(2, 2, "abcd"))};
    assert_int_equal(*counter("mock_registered_count"), 2);
    take("mock_pinned_size");
    assert_ok(clEnqueueAcquireGLObjects(fixture->queue, 2, objects, NO_EVENTS));
    copy_to_buffer(fixture, objects[1], 2, objects[0], 1);
    assert_ok(clEnqueueReleaseGLObjects(fixture->queue, 2, objects, NO_EVENTS));
    assert_buffer_has(".abcd...");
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
    cl_mem objects[] = {
        own_memory(fixture, share_texture(fixture, name)),
        own_memory(fixture, clCreateFromGLBuffer(fixture->context, 0, make_gl_buffer(8, "12345678"), NULL))};
    assert_int_equal(*counter("mock_registered_count"), 1);
    assert_ok(clEnqueueAcquireGLObjects(fixture->queue, 2, objects, NO_EVENTS));
    copy_to_buffer(fixture, objects[0], 1, objects[1], 4);
    assert_ok(clEnqueueReleaseGLObjects(fixture->queue, 2, objects, NO_EVENTS));
    assert_buffer_has("1234rgba");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(registered_objects_stay_on_the_gpu),
                     ON_CPU(one_list_may_hold_both_kinds));
}
