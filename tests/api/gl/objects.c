/* Tests that each kind and format of OpenGL object keeps its contents on the way to OpenCL and back. */
#include "shared.h"

enum { WIDTH = 5, HEIGHT = 3, DEPTH = 2, TEXELS = WIDTH * HEIGHT * DEPTH };

static unsigned char *numbered_bytes(struct fixture *fixture, size_t size, unsigned first)
{
    unsigned char *bytes = host_memory(fixture, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (first + i) % 100; /* No channel is then a NaN, or the second form of -1. */
    return bytes;
}

static size_t image_number(cl_mem image, cl_image_info name)
{
    size_t value = 0;
    assert_ok(clGetImageInfo(image, name, sizeof value, &value, NULL));
    return value;
}

/* Asserts that the image has the bytes `before`, and gives it `after`. */
static void exchange(struct fixture *fixture, cl_mem image, const size_t region[3],
                     const unsigned char *before, const unsigned char *after)
{
    size_t origin[3] = {0},
           size = region[0] * region[1] * region[2] * image_number(image, CL_IMAGE_ELEMENT_SIZE);
    void *actual = host_memory(fixture, size);
    acquire(fixture, image);
    assert_ok(
        clEnqueueReadImage(fixture->queue, image, CL_TRUE, origin, region, 0, 0, actual, 0, NULL, NULL));
    assert_elements(actual, before, size);
    assert_ok(
        clEnqueueWriteImage(fixture->queue, image, CL_FALSE, origin, region, 0, 0, after, 0, NULL, NULL));
    release(fixture, image);
}

static void assert_texture(struct fixture *fixture, GLenum target, int level, GLenum layout, GLenum type,
                           const unsigned char *expected, size_t size)
{
    void *actual = host_memory(fixture, size);
    glGetTexImage(target, level, layout, type, actual);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    assert_elements(actual, expected, size);
}

static void kernel_changes_an_immutable_buffer(void **state)
{
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    int values[] = {1, 2, 3, 4};
    GLuint name;
    glGenBuffers(1, &name);
    glBindBuffer(GL_ARRAY_BUFFER, name);
    glBufferStorage(GL_ARRAY_BUFFER, sizeof values, values, 0);

    cl_mem buffer = own_memory(fixture, clCreateFromGLBuffer(fixture->context, 0, name, NULL));
    cl_kernel kernel =
        build_kernel(fixture, "kernel void k(global int *p) { p[get_global_id(0)] *= 10; }", NULL);
    acquire(fixture, buffer);
    RUN_KERNEL(fixture, kernel, RANGE(3, 0), ARG(buffer));
    release(fixture, buffer);
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, sizeof values, values);
    assert_elements(values, ((int[]){10, 20, 30, 4}), 4);

    cl_gl_object_type type;
    GLuint reported;
    assert_ok(clGetGLObjectInfo(buffer, &type, &reported));
    assert_true(type == CL_GL_OBJECT_BUFFER && reported == name);
}

static void every_format_keeps_its_bytes(void **state)
{
    static const struct {
        GLenum type;
        cl_channel_type channel_type;
        GLenum formats[3];
    } rows[] = {
        {GL_UNSIGNED_BYTE, CL_UNORM_INT8, {GL_RED, GL_RG, GL_RGBA}},
        {GL_UNSIGNED_BYTE, CL_UNORM_INT8, {GL_R8, GL_RG8, GL_RGBA8}},
        {GL_UNSIGNED_SHORT, CL_UNORM_INT16, {GL_R16, GL_RG16, GL_RGBA16}},
        {GL_BYTE, CL_SNORM_INT8, {GL_R8_SNORM, GL_RG8_SNORM, GL_RGBA8_SNORM}},
        {GL_SHORT, CL_SNORM_INT16, {GL_R16_SNORM, GL_RG16_SNORM, GL_RGBA16_SNORM}},
        {GL_HALF_FLOAT, CL_HALF_FLOAT, {GL_R16F, GL_RG16F, GL_RGBA16F}},
        {GL_FLOAT, CL_FLOAT, {GL_R32F, GL_RG32F, GL_RGBA32F}},
        {GL_BYTE, CL_SIGNED_INT8, {GL_R8I, GL_RG8I, GL_RGBA8I}},
        {GL_SHORT, CL_SIGNED_INT16, {GL_R16I, GL_RG16I, GL_RGBA16I}},
        {GL_INT, CL_SIGNED_INT32, {GL_R32I, GL_RG32I, GL_RGBA32I}},
        {GL_UNSIGNED_BYTE, CL_UNSIGNED_INT8, {GL_R8UI, GL_RG8UI, GL_RGBA8UI}},
        {GL_UNSIGNED_SHORT, CL_UNSIGNED_INT16, {GL_R16UI, GL_RG16UI, GL_RGBA16UI}},
        {GL_UNSIGNED_INT, CL_UNSIGNED_INT32, {GL_R32UI, GL_RG32UI, GL_RGBA32UI}},
        {GL_UNSIGNED_BYTE, CL_UNORM_INT8, {0, 0, GL_SRGB8_ALPHA8}},
    };
    static const GLenum layouts[2][3] = {{GL_RED, GL_RG, GL_RGBA},
                                         {GL_RED_INTEGER, GL_RG_INTEGER, GL_RGBA_INTEGER}};
    static const cl_channel_order orders[] = {CL_R, CL_RG, CL_RGBA};
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    const unsigned char *before = numbered_bytes(fixture, 16UL * TEXELS, 1),
                        *after = numbered_bytes(fixture, 16UL * TEXELS, 50);

    for (size_t i = 0; i < 3 * COUNT_OF(rows); i++) {
        GLenum internal = rows[i / 3].formats[i % 3], type = rows[i / 3].type;
        cl_channel_type channel_type = rows[i / 3].channel_type;
        GLenum layout = layouts[channel_type >= CL_SIGNED_INT8 && channel_type <= CL_UNSIGNED_INT32][i % 3];
        if (!internal)
            continue;
        GLuint name = make_gl_texture(1, 1, NULL);
        glTexImage2D(GL_TEXTURE_2D, 0, (GLint)internal, WIDTH, HEIGHT, 0, layout, type, before);
        cl_mem image =
            own_memory(fixture, clCreateFromGLTexture(fixture->context, 0, GL_TEXTURE_2D, 0, name, NULL));
        cl_image_format format;
        assert_ok(clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof format, &format, NULL));
        assert_int_equal(format.image_channel_order, internal == GL_SRGB8_ALPHA8 ? CL_sRGBA : orders[i % 3]);
        assert_int_equal(format.image_channel_data_type, channel_type);
        exchange(fixture, image, (size_t[]){WIDTH, HEIGHT, 1}, before, after);
        assert_texture(fixture, GL_TEXTURE_2D, 0, layout, type, after,
                       image_number(image, CL_IMAGE_ROW_PITCH) * HEIGHT);
    }
}

/* A GPU copies these with a kernel, in blocks that reach past the right edge and the bottom. */
static void large_textures_keep_their_bytes(void **state)
{
    enum { ROW_SIZE = 257 * 16, ROWS = 1021, SIZE = ROW_SIZE * ROWS };
    static const struct {
        GLenum target, internal, layout, type;
        int texel_size;
    } cases[] = {
        {GL_TEXTURE_2D, GL_R8, GL_RED, GL_UNSIGNED_BYTE, 1},
        {GL_TEXTURE_2D, GL_R16I, GL_RED_INTEGER, GL_SHORT, 2},
        {GL_TEXTURE_2D, GL_RGBA, GL_RGBA, GL_UNSIGNED_BYTE, 4},
        {GL_TEXTURE_2D, GL_SRGB8_ALPHA8, GL_RGBA, GL_UNSIGNED_BYTE, 4},
        {GL_TEXTURE_RECTANGLE, GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE, 4},
        {GL_TEXTURE_2D, GL_RGBA16F, GL_RGBA, GL_HALF_FLOAT, 8},
        {GL_TEXTURE_2D, GL_RGBA32F, GL_RGBA, GL_FLOAT, 16},
    };
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    const unsigned char *before = numbered_bytes(fixture, SIZE, 1),
                        *after = numbered_bytes(fixture, SIZE, 50);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        GLenum target = cases[i].target, layout = cases[i].layout, type = cases[i].type;
        int width = ROW_SIZE / cases[i].texel_size;
        GLuint name;
        glGenTextures(1, &name);
        glBindTexture(target, name);
        glTexImage2D(target, 0, (GLint)cases[i].internal, width, ROWS, 0, layout, type, before);
        cl_mem image = own_memory(fixture, clCreateFromGLTexture(fixture->context, 0, target, 0, name, NULL));
        exchange(fixture, image, (size_t[]){width, ROWS, 1}, before, after);
        assert_texture(fixture, target, 0, layout, type, after, SIZE);
    }
}

static void every_target_keeps_its_shape(void **state)
{
    static const struct {
        GLenum binding, target;
        int level;
        cl_mem_object_type type;
        size_t region[3];
    } cases[] = {
        {GL_TEXTURE_1D, GL_TEXTURE_1D, 0, CL_MEM_OBJECT_IMAGE1D, {WIDTH, 1, 1}},
        {GL_TEXTURE_1D_ARRAY, GL_TEXTURE_1D_ARRAY, 0, CL_MEM_OBJECT_IMAGE1D_ARRAY, {WIDTH, HEIGHT, 1}},
        {GL_TEXTURE_2D, GL_TEXTURE_2D, 2, CL_MEM_OBJECT_IMAGE2D, {WIDTH, HEIGHT, 1}},
        {GL_TEXTURE_RECTANGLE, GL_TEXTURE_RECTANGLE, 0, CL_MEM_OBJECT_IMAGE2D, {WIDTH, HEIGHT, 1}},
        {GL_TEXTURE_CUBE_MAP, GL_TEXTURE_CUBE_MAP_NEGATIVE_Y, 0, CL_MEM_OBJECT_IMAGE2D, {WIDTH, WIDTH, 1}},
        {GL_TEXTURE_2D_ARRAY, GL_TEXTURE_2D_ARRAY, 0, CL_MEM_OBJECT_IMAGE2D_ARRAY, {WIDTH, HEIGHT, DEPTH}},
        {GL_TEXTURE_3D, GL_TEXTURE_3D, 1, CL_MEM_OBJECT_IMAGE3D, {WIDTH, HEIGHT, DEPTH}},
    };
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    const unsigned char *before = numbered_bytes(fixture, TEXELS, 1),
                        *after = numbered_bytes(fixture, TEXELS, 50);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        GLenum target = cases[i].target;
        const size_t *region = cases[i].region;
        int level = cases[i].level, height = (int)region[1];
        GLuint name;
        glGenTextures(1, &name);
        glBindTexture(cases[i].binding, name);
        if (target == GL_TEXTURE_1D)
            glTexImage1D(target, level, GL_R8, WIDTH, 0, GL_RED, GL_UNSIGNED_BYTE, before);
        else if (region[2] == 1)
            glTexImage2D(target, level, GL_R8, WIDTH, height, 0, GL_RED, GL_UNSIGNED_BYTE, before);
        else
            glTexImage3D(target, level, GL_R8, WIDTH, height, DEPTH, 0, GL_RED, GL_UNSIGNED_BYTE, before);

        cl_mem image =
            own_memory(fixture, clCreateFromGLTexture(fixture->context, 0, target, level, name, NULL));
        cl_uint answers[3];
        assert_ok(clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof(cl_uint), &answers[0], NULL));
        assert_ok(clGetGLTextureInfo(image, CL_GL_TEXTURE_TARGET, sizeof(cl_uint), &answers[1], NULL));
        assert_ok(clGetGLTextureInfo(image, CL_GL_MIPMAP_LEVEL, sizeof(cl_uint), &answers[2], NULL));
        assert_elements(answers, ((cl_uint[]){cases[i].type, target, level}), 3);
        exchange(fixture, image, region, before, after);
        assert_texture(fixture, target, level, GL_RED, GL_UNSIGNED_BYTE, after,
                       region[0] * region[1] * region[2]);
    }
}

static void buffer_texture_covers_only_its_range(void **state)
{
    enum { OFFSET = 256, SIZE = 1024 };
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    unsigned char *bytes = numbered_bytes(fixture, SIZE, 1), *after = numbered_bytes(fixture, SIZE, 7),
                  actual[SIZE];
    GLuint buffer = make_gl_buffer(SIZE, bytes), name;
    glGenTextures(1, &name);
    glBindTexture(GL_TEXTURE_BUFFER, name);
    glTexBufferRange(GL_TEXTURE_BUFFER, GL_RGBA8, buffer, OFFSET, 4L * WIDTH);

    cl_mem image =
        own_memory(fixture, clCreateFromGLTexture(fixture->context, 0, GL_TEXTURE_BUFFER, 0, name, NULL));
    assert_int_equal(image_number(image, CL_IMAGE_WIDTH), WIDTH);
    exchange(fixture, image, (size_t[]){WIDTH, 1, 1}, bytes + OFFSET, after);
    memcpy(bytes + OFFSET, after, 4UL * WIDTH);
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, SIZE, actual);
    assert_elements(actual, bytes, SIZE);
}

/* OpenGL clears a renderbuffer of 4 MiB, and a kernel swaps red and green in two texels of the first row. */
static void swap_in_renderbuffer(struct fixture *fixture)
{
    GLuint name, framebuffer;
    glGenRenderbuffers(1, &name);
    glBindRenderbuffer(GL_RENDERBUFFER, name);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 1024, 1024);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);

    cl_mem image = own_memory(fixture, clCreateFromGLRenderbuffer(fixture->context, 0, name, NULL));
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(read_write image2d_t image) {
                                        int2 place = (int2)(get_global_id(0), 0);
                                        write_imagef(image, place, read_imagef(image, place).yxzw);
                                    }),
                                    "-cl-std=CL3.0");
    glClearColor(1, 0.2F, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    acquire(fixture, image);
    RUN_KERNEL(fixture, kernel, RANGE(2, 0), ARG(image));
    release(fixture, image);
    uint32_t pixels[4];
    glReadPixels(0, 0, 2, 2, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    assert_elements(pixels, ((uint32_t[]){0xff00ff33, 0xff00ff33, 0xff0033ff, 0xff0033ff}), 4);
}

static void kernel_changes_a_renderbuffer(void **state)
{
    swap_in_renderbuffer(share_with(*state, EGL_OPENGL_API));
}

static void opengl_es_can_share_too(void **state)
{
    swap_in_renderbuffer(share_with(*state, EGL_OPENGL_ES_API));
}

static void unfit_objects_are_refused(void **state)
{
    struct fixture *fixture = *state;
    assert_refused(clCreateFromGLBuffer(fixture->context, 0, 1, &status), CL_INVALID_CONTEXT);
    cl_context context = share_with(fixture, EGL_OPENGL_API)->context;

    GLuint empty = make_gl_buffer(0, NULL), texture = make_gl_texture(4, 4, NULL), multisampled;
    assert_refused(clCreateFromGLBuffer(context, 0, empty, &status), CL_INVALID_GL_OBJECT);
    assert_refused(clCreateFromGLBuffer(context, 0, 99, &status), CL_INVALID_GL_OBJECT);
    assert_refused(clCreateFromGLBuffer(context, CL_MEM_USE_HOST_PTR, empty, &status), CL_INVALID_VALUE);
    assert_refused(clCreateFromGLTexture(context, 0, GL_TEXTURE_CUBE_MAP, 0, texture, &status),
                   CL_INVALID_VALUE);
    assert_refused(clCreateFromGLTexture(context, 0, GL_TEXTURE_3D, 0, texture, &status),
                   CL_INVALID_GL_OBJECT);
    assert_refused(clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, 1, texture, &status),
                   CL_INVALID_GL_OBJECT);
    assert_refused(clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, 3, texture, &status),
                   CL_INVALID_MIP_LEVEL);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 1);
    assert_refused(clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, 0, texture, &status),
                   CL_INVALID_MIP_LEVEL);
    glTexImage2D(GL_TEXTURE_2D, 1, GL_RGB8, 2, 2, 0, GL_RGB, GL_UNSIGNED_BYTE, NULL);
    assert_refused(clCreateFromGLTexture(context, 0, GL_TEXTURE_2D, 1, texture, &status),
                   CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    assert_contains(fixture->message, "format 0x8051");

    GLuint deleted = make_gl_buffer(16, NULL);
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_BUFFER, texture);
    glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA8, deleted);
    glDeleteBuffers(1, &deleted);
    assert_refused(clCreateFromGLTexture(context, 0, GL_TEXTURE_BUFFER, 0, texture, &status),
                   CL_INVALID_GL_OBJECT);

    glGenRenderbuffers(1, &multisampled);
    glBindRenderbuffer(GL_RENDERBUFFER, multisampled);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, 4, GL_RGBA8, 2, 2);
    assert_refused(clCreateFromGLRenderbuffer(context, 0, multisampled, &status), CL_INVALID_OPERATION);
    assert_int_equal(glGetError(), GL_NO_ERROR);
}

/* The texture's last level has the wrong size, so it is left out. */
static void negative_level_shares_all_levels(void **state)
{
    struct fixture *fixture = share_with(*state, EGL_OPENGL_API);
    GLuint name = make_gl_texture(5, 2, "0123456789");
    glTexImage2D(GL_TEXTURE_2D, 1, GL_R8, 2, 1, 0, GL_RED, GL_UNSIGNED_BYTE, "ab");
    glTexImage2D(GL_TEXTURE_2D, 2, GL_R8, 4, 1, 0, GL_RED, GL_UNSIGNED_BYTE, "wxyz");
    cl_mem image =
        own_memory(fixture, clCreateFromGLTexture(fixture->context, 0, GL_TEXTURE_2D, -1, name, NULL));
    assert_int_equal(image_number(image, CL_IMAGE_NUM_MIP_LEVELS), 2);
    acquire(fixture, image);
    size_t one[] = {1, 1, 1};
    assert_ok(clEnqueueCopyImage(fixture->queue, image, image, (size_t[]){1, 0, 1}, (size_t[]){4, 1, 0}, one,
                                 NO_EVENTS));
    assert_ok(clEnqueueCopyImage(fixture->queue, image, image, (size_t[]){3, 0, 0}, (size_t[]){0, 0, 1}, one,
                                 NO_EVENTS));
    release(fixture, image);
    assert_texture(fixture, GL_TEXTURE_2D, 0, GL_RED, GL_UNSIGNED_BYTE, (const unsigned char *)"012345678b",
                   10);
    assert_texture(fixture, GL_TEXTURE_2D, 1, GL_RED, GL_UNSIGNED_BYTE, (const unsigned char *)"3b", 2);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_EACH_DEVICE(kernel_changes_an_immutable_buffer),
        ON_EACH_DEVICE(every_format_keeps_its_bytes), ON_EACH_DEVICE(large_textures_keep_their_bytes),
        ON_EACH_DEVICE(every_target_keeps_its_shape), ON_EACH_DEVICE(buffer_texture_covers_only_its_range),
        ON_EACH_DEVICE(kernel_changes_a_renderbuffer), ON_EACH_DEVICE(negative_level_shares_all_levels),
        ON_CPU(opengl_es_can_share_too), ON_CPU(unfit_objects_are_refused));
}
