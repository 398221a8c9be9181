/* Helpers that the tests of images share. */
#pragma once

#include "support/support.h"

static inline void release_image(void *image)
{
    clReleaseMemObject(image);
}

static inline cl_mem make_image(struct fixture *fixture, cl_mem_flags flags, cl_image_format format,
                                cl_image_desc shape, const void *texels)
{
    cl_int status;
    cl_mem image = clCreateImage(fixture->context, flags, &format, &shape, (void *)texels, &status);

    assert_ok(status);
    fixture_own(fixture, image, release_image);
    return image;
}

static inline cl_image_desc plane_of(size_t width, size_t height)
{
    return (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
}

/* Reads a region that starts at the origin, and returns its texels in packed rows. */
static inline void *read_texels(struct fixture *fixture, cl_mem image, const size_t region[3])
{
    size_t texel_size = 0;

    assert_ok(clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof texel_size, &texel_size, NULL));
    void *texels = host_memory(fixture, region[0] * region[1] * region[2] * texel_size);
    assert_ok(clEnqueueReadImage(fixture->queue, image, CL_TRUE, (size_t[3]){0}, region, 0, 0, texels, 0,
                                 NULL, NULL));
    return texels;
}
