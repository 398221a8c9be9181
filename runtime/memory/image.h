/* Images: memory objects whose bytes are rows of texels. All devices with images have the same limits and
 * formats. */
#pragma once

#include "runtime/memory/memory.h"

/* Sizes and alignments are in texels. */
enum {
    IMAGE_MAX_2D_SIZE = 32768,
    IMAGE_MAX_3D_SIZE = 16384,
    IMAGE_MAX_LAYERS = 2048,
    IMAGE_MAX_BUFFER_SIZE = 1 << 27,
    IMAGE_PITCH_ALIGNMENT = 1,
    IMAGE_BASE_ALIGNMENT = 1,
    IMAGE_MAX_READ_ARGUMENTS = 128,
    IMAGE_MAX_WRITE_ARGUMENTS = 64, /* also the limit for read_write images */
    IMAGE_MAX_SAMPLERS = 32,
};

/* Every type of image is described in three dimensions. The layers of an array, even of a 1D array, are its
 * slices. */
struct image_shape {
    cl_mem_object_type type;
    size_t width, height, slices; /* each at least 1 */
    size_t row_pitch, slice_pitch;
    cl_uint levels; /* as the application gave it, so both 0 and 1 mean one mip level */
};

struct image {
    struct _cl_mem memory;
    cl_image_format format;
    size_t texel_size;
    struct image_shape shape;
};

static inline bool image_type_is_array(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

/* Returns the number of coordinates, not counting the layer, or 0 if the type is not an image's. */
unsigned image_type_axes(cl_mem_object_type type);

static inline bool image_type_has_slices(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE3D || image_type_is_array(type);
}

/* Returns the number of mip levels down to a single texel. */
cl_uint image_most_levels(const struct image_shape *shape);

/* Returns the shape of one mip level. The first is returned unchanged. */
struct image_shape image_level_shape(const struct image_shape *shape, cl_uint level);

/* Returns the size of all mip levels before `level`, which is where that one starts. */
size_t image_level_offset(const struct image_shape *shape, cl_uint level);

static inline size_t image_shape_size(const struct image_shape *shape)
{
    return image_level_offset(shape, MAX(shape->levels, 1));
}

/* Returns NULL unless the handle is an image. */
struct image *image_from(cl_mem memory);

/* The caller has validated the shape, which has the pitches of the request's host pointer or parent, if there
 * is one. Of the request, the structure's size, the type and the size are ignored. */
cl_int image_create(cl_context context, struct memory_request request, cl_image_format format,
                    struct image_shape shape, cl_mem *memory);

/* Fills the slot of a kernel's image argument, except for `pixels`, which each launch sets for its device. */
void image_describe(cl_mem memory, struct image_descriptor *descriptor);
