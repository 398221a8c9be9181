/* Tests images with mip levels: their commands, and kernels that write and sample them. */
#include "CL/cl_weft.h"
#include "support/images.h"
#include "support/objects.h"

#include <math.h>

static const cl_image_format floats = {CL_R, CL_FLOAT};

/* An image of 9 by 4 by 3 texels, as far as its type has those sizes. An array has 3 layers. */
static const struct shape {
    cl_mem_object_type type;
    const char *name, *coordinates;
    unsigned axes, level_index;
} shapes[] = {
    {CL_MEM_OBJECT_IMAGE1D, "image1d_t", "x", 1, 1},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, "image1d_array_t", "xy", 1, 2},
    {CL_MEM_OBJECT_IMAGE2D, "image2d_t", "xy", 2, 2},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t", "xyzw", 2, 3},
    {CL_MEM_OBJECT_IMAGE3D, "image3d_t", "xyzw", 3, 3},
};
enum { LEVELS = 4 };

static void find_region(const struct shape *shape, unsigned level, size_t region[3])
{
    static const size_t sizes[] = {9, 4, 3};
    for (unsigned d = 0; d < 3; d++)
        region[d] = d < shape->axes ? MAX(sizes[d] >> level, 1) : d < shape->level_index ? 3 : 1;
}

/* All levels are written before any is read, so levels that overlap would show. */
static void kernels_write_each_level_of_each_shape(void **state)
{
    struct fixture *fixture = *state;
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        cl_image_desc description = {shape->type, 9, 4, 3, 3, .num_mip_levels = LEVELS};
        cl_mem image = make_image(fixture, 0, floats, description, NULL);
        cl_kernel kernel = build_kernel(
            fixture, SOURCE(kernel void k(write_only IMAGE image, int level) {
                int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
                float digits =
                    get_image_num_mip_levels(image) * 10000 + level * 1000 + at.z * 100 + at.y * 10 + at.x;
                write_imagef(image, at.AXES, level, (float4)digits);
            }),
            format_text(fixture, "-cl-std=CL3.0 -DIMAGE=%s -DAXES=%s", shape->name, shape->coordinates));
        struct range range = {0};
        for (cl_int level = 0; level < LEVELS; level++) {
            find_region(shape, level, range.global);
            RUN_KERNEL(fixture, kernel, range, ARG(image), ARG(level));
        }
        for (size_t level = 0; level < LEVELS; level++) {
            size_t origin[4] = {0}, region[3], count = 0;
            float actual[9 * 4 * 3], expected[9 * 4 * 3];
            origin[shape->level_index] = level;
            find_region(shape, level, region);
            assert_ok(
                clEnqueueReadImage(fixture->queue, image, CL_TRUE, origin, region, 0, 0, actual, NO_EVENTS));
            for (size_t z = 0; z < region[2]; z++)
                for (size_t y = 0; y < region[1]; y++)
                    for (size_t x = 0; x < region[0]; x++)
                        expected[count++] = (float)(40000 + level * 1000 + z * 100 + y * 10 + x);
            assert_elements(actual, expected, count);
        }
    }
}

/* Returns an image of 8 by 4 texels whose levels hold 0, 10, 20 and 30. */
static cl_mem make_pyramid(struct fixture *fixture)
{
    cl_image_desc description = plane_of(8, 4);
    description.num_mip_levels = LEVELS;
    cl_mem image = make_image(fixture, 0, floats, description, NULL);
    for (size_t level = 0; level < LEVELS; level++)
        assert_ok(clEnqueueFillImage(fixture->queue, image, (float[4]){10.0F * (float)level},
                                     (size_t[]){0, 0, level}, (size_t[]){8 >> level, MAX(4 >> level, 1), 1},
                                     NO_EVENTS));
    return image;
}

static cl_sampler_properties bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The last two samples have gradients of 2 and of 4 texels. */
static void check_samples(struct fixture *fixture, const cl_sampler_properties *properties,
                          const float expected[8])
{
    cl_kernel kernel = build_kernel(
        fixture, SOURCE(kernel void k(read_only image2d_t image, sampler_t sampler, global float *values) {
            int i = get_global_id(0);
            float2 at = (float2)(0.9f, 0.6f);
            values[i] = i < 6 ? read_imagef(image, sampler, at, values[i]).x
                              : read_imagef(image, sampler, at, (float2)(0.25f, 0), (float2)(0, i - 6)).x;
        }),
        "-cl-std=CL3.0");
    cl_sampler sampler = clCreateSamplerWithProperties(fixture->context, properties, NULL);
    cl_mem values = make_buffer(fixture, sizeof(float[8]), (float[8]){-1, 0.5F, 1.25F, 1.75F, 99, NAN});
    RUN_KERNEL(fixture, kernel, RANGE(8, 0), ARG(make_pyramid(fixture)), ARG(sampler), ARG(values));
    assert_ok(clReleaseSampler(sampler));
    assert_buffer(fixture, values, expected, 8);
}

static void samplers_choose_blend_and_limit_levels(void **state)
{
    check_samples(*state, NULL, (float[]){0, 0, 10, 20, 30, 0, 10, 20});
    cl_sampler_properties properties[] = {CL_SAMPLER_MIP_FILTER_MODE_KHR,
                                          CL_FILTER_LINEAR,
                                          CL_SAMPLER_LOD_MIN_KHR,
                                          bits_of(0.25F),
                                          CL_SAMPLER_LOD_MAX_KHR,
                                          bits_of(2.5F),
                                          0};
    check_samples(*state, properties, (float[]){2.5F, 5, 12.5F, 17.5F, 25, 2.5F, 10, 20});
}

static void mapping_has_the_pitch_of_its_level(void **state)
{
    struct fixture *fixture = *state;
    cl_mem image = make_pyramid(fixture);
    size_t pitch = 0;
    float *texels = clEnqueueMapImage(fixture->queue, image, CL_TRUE, CL_MAP_READ, (size_t[]){0, 0, 1},
                                      (size_t[]){4, 2, 1}, &pitch, NULL, NO_EVENTS, NULL);
    assert_int_equal(pitch, sizeof(float[4]));
    assert_elements(texels, ((float[]){10, 10, 10, 10, 10, 10, 10, 10}), 8);
    assert_ok(clEnqueueUnmapMemObject(fixture->queue, image, texels, NO_EVENTS));
}

static void bad_levels_are_refused(void **state)
{
    struct fixture *fixture = *state;
    cl_mem image = make_pyramid(fixture);
    float texels[32];
    size_t region[] = {2, 1, 1};
    assert_status(clEnqueueReadImage(fixture->queue, image, CL_TRUE, (size_t[]){0, 0, LEVELS}, region, 0, 0,
                                     texels, NO_EVENTS),
                  CL_INVALID_MIP_LEVEL);
    assert_status(clEnqueueReadImage(fixture->queue, image, CL_TRUE, (size_t[]){0, 0, 3}, region, 0, 0,
                                     texels, NO_EVENTS),
                  CL_INVALID_VALUE);

    cl_int status;
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, 8, 4, .num_mip_levels = LEVELS + 1};
    assert_null(clCreateImage(fixture->context, 0, &floats, &description, NULL, &status));
    assert_status(status, CL_INVALID_IMAGE_DESCRIPTOR);
    description.num_mip_levels = 2;
    assert_null(clCreateImage(fixture->context, CL_MEM_USE_HOST_PTR, &floats, &description, texels, &status));
    assert_status(status, CL_INVALID_IMAGE_DESCRIPTOR);
    cl_sampler_properties reversed[] = {CL_SAMPLER_LOD_MIN_KHR, bits_of(2), CL_SAMPLER_LOD_MAX_KHR,
                                        bits_of(1), 0};
    assert_null(clCreateSamplerWithProperties(fixture->context, reversed, &status));
    assert_status(status, CL_INVALID_VALUE);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(kernels_write_each_level_of_each_shape),
                     ON_EACH_DEVICE(samplers_choose_blend_and_limit_levels),
                     ON_EACH_DEVICE(mapping_has_the_pitch_of_its_level), ON_CPU(bad_levels_are_refused));
}
