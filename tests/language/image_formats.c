/* Tests each channel order and type, with bytes and colours worked out by hand from the specification. */
#include "support/images.h"

#include <math.h>

enum { WIDTH = 37 };

union color {
    float f[4];
    int32_t i[4];
    uint32_t u[4];
};

/* Writing `written` gives `texel`, and reading `texel` gives `read`. */
struct example {
    cl_image_format format;
    union color written;
    size_t size;
    const void *texel;
    union color read;
};

#define TEXEL(type, ...)                                \
    sizeof((const type[]){__VA_ARGS__}), (const type[]) \
    {                                                   \
        __VA_ARGS__                                     \
    }

/* clang-format off */
static const struct example float_examples[] = {
    {{CL_RGBA, CL_UNORM_INT8}, {{-1, 0.2F, 2, NAN}}, TEXEL(uint8_t, 0, 51, 255, 0), {{0, 0.2F, 1, 0}}},
    {{CL_BGRA, CL_UNORM_INT8}, {{0.2F, 0.4F, 0.6F, 1}}, TEXEL(uint8_t, 153, 102, 51, 255), {{0.2F, 0.4F, 0.6F, 1}}},
    {{CL_ARGB, CL_UNORM_INT8}, {{0.2F, 0.4F, 0.6F, 1}}, TEXEL(uint8_t, 255, 51, 102, 153), {{0.2F, 0.4F, 0.6F, 1}}},
    {{CL_R, CL_UNORM_INT8}, {{0.5F, 1, 1, 0}}, TEXEL(uint8_t, 128), {{128 / 255.0F, 0, 0, 1}}},
    {{CL_RG, CL_UNORM_INT16}, {{0.2F, 1, 1, 0}}, TEXEL(uint16_t, 13107, 65535), {{0.2F, 1, 0, 1}}},
    {{CL_RGBA, CL_SNORM_INT8}, {{-1, 1, 0.25F, 9}}, TEXEL(int8_t, -127, 127, 32, 127), {{-1, 1, 32 / 127.0F, 1}}},
    {{CL_RG, CL_SNORM_INT16}, {{-0.25F, 1}}, TEXEL(int16_t, -8192, 32767), {{-8192 / 32767.0F, 1, 0, 1}}},
    {{CL_RGBA, CL_HALF_FLOAT}, {{1, -2, 0.5F, 65504}}, TEXEL(uint16_t, 0x3c00, 0xc000, 0x3800, 0x7bff), {{1, -2, 0.5F, 65504}}},
    {{CL_RGBA, CL_FLOAT}, {{1e30F, -2, 0.1F, 7}}, TEXEL(float, 1e30F, -2, 0.1F, 7), {{1e30F, -2, 0.1F, 7}}},
    {{CL_R, CL_FLOAT}, {{-3, 5, 5, 5}}, TEXEL(float, -3), {{-3, 0, 0, 1}}},
    {{CL_sRGBA, CL_UNORM_INT8}, {{0, 0.2159F, 1, 0.2F}}, TEXEL(uint8_t, 0, 128, 255, 51), {{0, 0.2158605F, 1, 0.2F}}},
};

static const struct example signed_examples[] = {
    {{CL_RGBA, CL_SIGNED_INT8}, {.i = {-200, -5, 5, 200}}, TEXEL(int8_t, -128, -5, 5, 127), {.i = {-128, -5, 5, 127}}},
    {{CL_RG, CL_SIGNED_INT16}, {.i = {-40000, 300}}, TEXEL(int16_t, -32768, 300), {.i = {-32768, 300, 0, 1}}},
    {{CL_R, CL_SIGNED_INT32}, {.i = {INT32_MIN, 2}}, TEXEL(int32_t, INT32_MIN), {.i = {INT32_MIN, 0, 0, 1}}},
};

static const struct example unsigned_examples[] = {
    {{CL_RG, CL_UNSIGNED_INT8}, {.u = {200, UINT32_MAX}}, TEXEL(uint8_t, 200, 255), {.u = {200, 255, 0, 1}}},
    {{CL_R, CL_UNSIGNED_INT16}, {.u = {70000}}, TEXEL(uint16_t, 65535), {.u = {65535, 0, 0, 1}}},
    {{CL_RGBA, CL_UNSIGNED_INT32}, {.u = {1, 2, 3, UINT32_MAX}}, TEXEL(uint32_t, 1, 2, 3, UINT32_MAX), {.u = {1, 2, 3, UINT32_MAX}}},
};
/* clang-format on */

static const char source[] = SOURCE(
    kernel void put(write_only image2d_t image, COLOR color) {
        WRITE(image, (int2)(get_global_id(0), 0), color);
    } kernel void get(read_only image2d_t image, global COLOR *colors) {
        colors[get_global_id(0)] = READ(image, (int2)(get_global_id(0), 0));
    });

static void check_texels(struct fixture *fixture, cl_mem image, const struct example *example)
{
    const char *texels = read_texels(fixture, image, (size_t[]){WIDTH, 1, 1});

    for (size_t x = 0; x < WIDTH; x++)
        assert_memory_equal(texels + x * example->size, example->texel, example->size);
}

static void check_colors(const union color *colors, const struct example *example, bool is_float)
{
    float tolerance = example->format.image_channel_order == CL_sRGBA ? 1e-3F : 2e-7F;

    for (size_t x = 0; x < WIDTH; x++)
        for (int c = 0; c < 4; c++)
            if (is_float)
                assert_true(fabsf(colors[x].f[c] - example->read.f[c]) <=
                            tolerance * fabsf(example->read.f[c]));
            else
                assert_int_equal(colors[x].u[c], example->read.u[c]);
}

static void check_examples(struct fixture *fixture, const char *type, const char *suffix,
                           const struct example *examples, size_t count)
{
    char *options =
        format_text(fixture, "-DCOLOR=%s4 -DREAD=read_image%s -DWRITE=write_image%s", type, suffix, suffix);
    cl_program program = build_program(fixture, source, options);
    cl_kernel put = program_kernel(fixture, program, "put"), get = program_kernel(fixture, program, "get");
    cl_mem colors = make_buffer(fixture, WIDTH * sizeof(union color), NULL);

    for (const struct example *example = examples; example < examples + count; example++) {
        cl_mem drawn = make_image(fixture, 0, example->format, plane_of(WIDTH, 1), NULL);
        RUN_KERNEL(fixture, put, RANGE(WIDTH, 0), ARG(drawn), {sizeof example->written, &example->written});
        check_texels(fixture, drawn, example);

        cl_mem filled = make_image(fixture, 0, example->format, plane_of(WIDTH, 1), NULL);
        assert_ok(clEnqueueFillImage(fixture->queue, filled, &example->written, (size_t[3]){0},
                                     (size_t[]){WIDTH, 1, 1}, 0, NULL, NULL));
        check_texels(fixture, filled, example);

        RUN_KERNEL(fixture, get, RANGE(WIDTH, 0), ARG(filled), ARG(colors));
        check_colors(read_buffer(fixture, colors), example, examples == float_examples);
    }
}

static void normalized_and_floating_formats_convert(void **state)
{
    check_examples(*state, "float", "f", float_examples, COUNT_OF(float_examples));
}

static void integer_formats_saturate_and_extend(void **state)
{
    check_examples(*state, "int", "i", signed_examples, COUNT_OF(signed_examples));
    check_examples(*state, "uint", "ui", unsigned_examples, COUNT_OF(unsigned_examples));
}

static void depth_images_hold_one_value(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel halve = build_kernel(fixture, SOURCE(kernel void halve(read_write image2d_depth_t image) {
                                       int2 at = (int2)(get_global_id(0), 0);
                                       write_imagef(image, at, 0.5f * read_imagef(image, at));
                                   }),
                                   "-cl-std=CL3.0");
    cl_mem image = make_image(fixture, CL_MEM_COPY_HOST_PTR, (cl_image_format){CL_DEPTH, CL_UNORM_INT16},
                              plane_of(3, 1), (uint16_t[]){0, 1000, 65534});

    RUN_KERNEL(fixture, halve, RANGE(3, 0), ARG(image));
    assert_elements(read_texels(fixture, image, (size_t[]){3, 1, 1}), ((uint16_t[]){0, 500, 32767}), 3);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(normalized_and_floating_formats_convert),
                     ON_EACH_DEVICE(integer_formats_saturate_and_extend),
                     ON_EACH_DEVICE(depth_images_hold_one_value));
}
