/* Tests every sampler, on images of one to three axes, against the specification's formulas in double
 * precision. */
#include "support/images.h"

#include <math.h>

enum { WIDTH = 8, HEIGHT = 4, DEPTH = 2, POINT_COUNT = 301 };

struct sampling {
    cl_bool is_normalized;
    cl_addressing_mode mode;
    cl_filter_mode filter;
};

/* An image whose red components, times `unit`, are those of texel_at. */
struct pattern {
    cl_mem image;
    int axes;
    float unit;
};

static const int sizes[3] = {WIDTH, HEIGHT, DEPTH};

static float texel_at(const int at[3])
{
    for (int d = 0; d < 3; d++)
        if (at[d] < 0 || at[d] >= sizes[d])
            return 0;
    return (float)(1 + (at[0] * 7 + at[1] * 13 + at[2] * 29) % 31);
}

static int wrap(cl_addressing_mode mode, int index, int size)
{
    if (mode == CL_ADDRESS_REPEAT)
        return (index + size) % size;
    return mode == CL_ADDRESS_CLAMP ? index : MAX(0, MIN(index, size - 1));
}

static double expected_sample(struct sampling how, int axes, const float *point)
{
    double sum = 0;

    for (int corner = 0; corner < 1 << axes; corner++) {
        int at[3] = {0};
        double weight = 1;
        for (int d = 0; d < axes; d++) {
            double u = point[d];
            u = how.mode == CL_ADDRESS_REPEAT            ? u - floor(u)
                : how.mode == CL_ADDRESS_MIRRORED_REPEAT ? fabs(u - 2 * rint(u / 2))
                                                         : u;
            u = u * (how.is_normalized ? sizes[d] : 1) - (how.filter == CL_FILTER_LINEAR ? 0.5 : 0);
            double fraction = how.filter == CL_FILTER_LINEAR ? u - floor(u) : 0;
            at[d] = wrap(how.mode, (int)floor(u) + (corner >> d & 1), sizes[d]);
            weight *= corner >> d & 1 ? fraction : 1 - fraction;
        }
        sum += weight * texel_at(at);
    }
    return sum;
}

static void release_sampler(void *sampler)
{
    clReleaseSampler(sampler);
}

static cl_sampler make_sampler(struct fixture *fixture, struct sampling how)
{
    cl_int status;
    cl_sampler sampler = clCreateSampler(fixture->context, how.is_normalized, how.mode, how.filter, &status);

    assert_ok(status);
    fixture_own(fixture, sampler, release_sampler);
    return sampler;
}

static cl_mem make_pattern(struct fixture *fixture, int axes)
{
    static const cl_mem_object_type types[] = {0, CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                               CL_MEM_OBJECT_IMAGE3D};
    float texels[WIDTH * HEIGHT * DEPTH];

    for (int i = 0; i < WIDTH * HEIGHT * DEPTH; i++)
        texels[i] = texel_at((int[]){i % WIDTH, i / WIDTH % HEIGHT, i / WIDTH / HEIGHT});
    return make_image(fixture, CL_MEM_COPY_HOST_PTR, (cl_image_format){CL_R, CL_FLOAT},
                      (cl_image_desc){.image_type = types[axes], WIDTH, HEIGHT, DEPTH}, texels);
}

static cl_kernel build_sampling(struct fixture *fixture, int axes)
{
    static const char *const options[] = {"", "-DIMAGE=image1d_t -DAXES=x", "-DIMAGE=image2d_t -DAXES=xy",
                                          "-DIMAGE=image3d_t -DAXES=xyzw"};

    return build_kernel(
        fixture,
        SOURCE(kernel void sample(IMAGE image, sampler_t sampler, global float4 * points, global float *out) {
            out[get_global_id(0)] = read_imagef(image, sampler, points[get_global_id(0)].AXES).x;
        }),
        options[axes]);
}

/* Checks a sampler at multiples of 1/32 of the image: on texel edges and between them, inside the image and
 * well outside. */
static void check_sampler(struct fixture *fixture, cl_kernel kernel, struct pattern pattern,
                          struct sampling how)
{
    float points[POINT_COUNT][4] = {0};
    int axes = pattern.axes;

    for (int i = 0; i < POINT_COUNT; i++)
        for (int d = 0; d < 3; d++) {
            int step = i % 3 ? i * (5 + 6 * d) % 41 - 4 : i * (7 + 4 * d) % 163 - 70;
            points[i][d] = (float)(step * (how.is_normalized ? 1 : sizes[d])) / 32;
        }
    cl_mem out = make_buffer(fixture, POINT_COUNT * sizeof(float), NULL);
    RUN_KERNEL(fixture, kernel, RANGE(POINT_COUNT, 0), ARG(pattern.image), ARG(make_sampler(fixture, how)),
               ARG(make_buffer(fixture, sizeof points, points)), ARG(out));

    const float *samples = read_buffer(fixture, out);
    for (int i = 0; i < POINT_COUNT; i++)
        if (!(fabs(samples[i] * pattern.unit - expected_sample(how, axes, points[i])) < 1e-4 * pattern.unit))
            fail_msg("%d axes, mode 0x%x, filter 0x%x, normalized %u: %g instead of %g at point %d", axes,
                     how.mode, how.filter, how.is_normalized, samples[i] * pattern.unit,
                     expected_sample(how, axes, points[i]), i);
}

static void check_every_sampler(struct fixture *fixture, struct pattern pattern)
{
    cl_kernel kernel = build_sampling(fixture, pattern.axes);
    for (cl_addressing_mode mode = CL_ADDRESS_CLAMP_TO_EDGE; mode <= CL_ADDRESS_MIRRORED_REPEAT; mode++)
        for (cl_filter_mode filter = CL_FILTER_NEAREST; filter <= CL_FILTER_LINEAR; filter++)
            for (cl_bool is_normalized = mode >= CL_ADDRESS_REPEAT; is_normalized <= 1; is_normalized++)
                check_sampler(fixture, kernel, pattern, (struct sampling){is_normalized, mode, filter});
}

static void every_sampler_follows_the_formulas(void **state)
{
    for (int axes = 1; axes <= 3; axes++)
        check_every_sampler(*state, (struct pattern){make_pattern(*state, axes), axes, 1});
}

static void every_sampler_follows_the_formulas_on_bytes(void **state)
{
    uint8_t texels[HEIGHT][WIDTH][4] = {0};

    for (int i = 0; i < WIDTH * HEIGHT; i++)
        texels[i / WIDTH][i % WIDTH][2] = (uint8_t)texel_at((int[]){i % WIDTH, i / WIDTH, 0});
    cl_mem image = make_image(*state, CL_MEM_COPY_HOST_PTR, (cl_image_format){CL_BGRA, CL_UNORM_INT8},
                              plane_of(WIDTH, HEIGHT), texels);
    check_every_sampler(*state, (struct pattern){image, 2, 255});
}

/* Each image has the bytes 0, 4, 8 and so on, and is sampled halfway between its first two texels. The second
 * width gives rows that no texture can have. */
static void filtered_bytes_reach_their_components(void **state)
{
    static const struct {
        cl_channel_order order;
        float expected[4];
    } cases[] = {{CL_R, {2, 0, 0, 255}},  {CL_A, {0, 0, 0, 2}},       {CL_LUMINANCE, {2, 2, 2, 255}},
                 {CL_RG, {4, 8, 0, 255}}, {CL_RGBA, {8, 12, 16, 20}}, {CL_ARGB, {12, 16, 20, 8}}};
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void sample(image2d_t image, global float4 * out) {
                                        const sampler_t sampler =
                                            CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
                                        *out = round(255 * read_imagef(image, sampler, (float2)(1, 0.5f)));
                                    }),
                                    "");
    uint8_t bytes[128];
    cl_mem out = make_buffer(fixture, sizeof(float[4]), NULL);

    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(4 * i);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t width = 32; width >= 31; width--) {
            cl_mem image =
                make_image(fixture, CL_MEM_COPY_HOST_PTR, (cl_image_format){cases[i].order, CL_UNORM_INT8},
                           plane_of(width, 1), bytes);
            RUN_KERNEL(fixture, kernel, RANGE(1, 0), ARG(image), ARG(out));
            assert_buffer(fixture, out, cases[i].expected, 4);
        }
}

/* Each image has a texel of zeros and one of the largest value, or -1, and is sampled between the two. */
static void filtered_channels_of_every_type_have_their_value(void **state)
{
    static const struct {
        cl_channel_type type;
        uint32_t bytes[2];
        float expected;
    } cases[] = {{CL_UNORM_INT8, {0xff00}, 25},      {CL_SNORM_INT8, {0x8100}, -25},
                 {CL_UNORM_INT16, {0xffff0000}, 25}, {CL_SNORM_INT16, {0x80010000}, -25},
                 {CL_HALF_FLOAT, {0xbc000000}, -25}, {CL_FLOAT, {0, 0xbf800000}, -25}};
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void sample(image2d_t image, global float *out) {
                         const sampler_t sampler = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
                         *out = round(100 * read_imagef(image, sampler, (float2)(0.75f, 0.5f)).x);
                     }),
                     "");
    cl_mem out = make_buffer(fixture, sizeof(float), NULL);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t row[32] = {cases[i].bytes[0], cases[i].bytes[1]};
        cl_mem image = make_image(fixture, CL_MEM_COPY_HOST_PTR, (cl_image_format){CL_R, cases[i].type},
                                  plane_of(32, 1), row);
        RUN_KERNEL(fixture, kernel, RANGE(1, 0), ARG(image), ARG(out));
        assert_buffer(fixture, out, &cases[i].expected, 1);
    }
}

static void neighbouring_texels_clamp_at_the_edges(void **state)
{
    enum { COLUMNS = 70, ROWS = 3, COUNT = COLUMNS * ROWS };
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void shift(image2d_t image, global uint * out) {
                                        const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST,
                                                        border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
                                        int2 at = (int2)(get_global_id(0), get_global_id(1));
                                        out[at.y * get_image_width(image) + at.x] =
                                            1000 * read_imageui(image, edge, at + (int2)(-2, 1)).x +
                                            read_imageui(image, border, at + (int2)(3, -1)).x;
                                    }),
                                    "");
    uint32_t texels[COUNT], expected[COUNT];

    for (int i = 0; i < COUNT; i++) {
        int x = i % COLUMNS, y = i / COLUMNS;
        texels[i] = i + 1;
        expected[i] = 1000 * (MIN(y + 1, ROWS - 1) * COLUMNS + MAX(x - 2, 0) + 1) +
                      (y && x + 3 < COLUMNS ? i - COLUMNS + 4 : 0);
    }
    cl_image_desc shape = plane_of(COLUMNS, ROWS);
    shape.buffer = make_guarded_buffer(fixture, sizeof texels, texels);
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, ((struct range){.global = {COLUMNS, ROWS}}),
               ARG(make_image(fixture, 0, (cl_image_format){CL_R, CL_UNSIGNED_INT32}, shape, NULL)),
               ARG(out));
    assert_buffer(fixture, out, expected, COUNT);
}

/* Reads at wild coordinates have undefined results, but must not fault. The image fills one page between
 * guard pages. */
static void wild_coordinates_stay_inside_the_image(void **state)
{
    enum { SIDE = 32 };
    static const float points[][4] = {{NAN, NAN}, {INFINITY, -INFINITY}, {-1e30F, 1e30F}, {3e9F, 3e9F},
                                      {-1, -1},   {SIDE, SIDE}};
    struct fixture *fixture = *state;
    cl_kernel kernel = build_sampling(fixture, 2);
    cl_image_desc shape = plane_of(SIDE, SIDE);
    cl_mem out = make_buffer(fixture, COUNT_OF(points) * sizeof(float), NULL);

    shape.buffer = make_guarded_buffer(fixture, sizeof(float[SIDE][SIDE]), NULL);
    cl_mem image = make_image(fixture, 0, (cl_image_format){CL_R, CL_FLOAT}, shape, NULL);
    for (cl_addressing_mode mode = CL_ADDRESS_NONE; mode <= CL_ADDRESS_MIRRORED_REPEAT; mode++) {
        RUN_KERNEL(
            fixture, kernel, RANGE(COUNT_OF(points), 0), ARG(image),
            ARG(make_sampler(fixture, (struct sampling){mode >= CL_ADDRESS_REPEAT, mode, CL_FILTER_LINEAR})),
            ARG(make_buffer(fixture, sizeof points, points)), ARG(out));
        assert_buffer(fixture, out, ((float[COUNT_OF(points)]){0}), COUNT_OF(points));
    }
}

static void layers_round_to_even_and_clamp(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void pick(image2d_array_t image, global float *layers) {
                         const sampler_t sampler = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
                         layers[get_global_id(0)] =
                             read_imagef(image, sampler, (float4)(0.5f, 0.5f, layers[get_global_id(0)], 0)).x;
                     }),
                     "");
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D_ARRAY, 1, 1, .image_array_size = 3};
    cl_mem image = make_image(fixture, CL_MEM_COPY_HOST_PTR, (cl_image_format){CL_R, CL_FLOAT}, shape,
                              (float[]){10, 20, 30});
    cl_mem layers = make_buffer(fixture, 5 * sizeof(float), (float[]){-4, 0.5F, 0.6F, 1.5F, 9});

    RUN_KERNEL(fixture, kernel, RANGE(5, 0), ARG(image), ARG(layers));
    assert_buffer(fixture, layers, ((float[]){10, 10, 20, 30, 30}), 5);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(every_sampler_follows_the_formulas),
                     ON_EACH_DEVICE(every_sampler_follows_the_formulas_on_bytes),
                     ON_EACH_DEVICE(filtered_bytes_reach_their_components),
                     ON_EACH_DEVICE(filtered_channels_of_every_type_have_their_value),
                     ON_EACH_DEVICE(neighbouring_texels_clamp_at_the_edges),
                     ON_EACH_DEVICE(wild_coordinates_stay_inside_the_image),
                     ON_EACH_DEVICE(layers_round_to_even_and_clamp));
}
