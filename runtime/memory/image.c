/* Creates images and describes them to kernels. */
#include "runtime/memory/image.h"

#include "compiler/abi/texel.h"
#include "runtime/memory/image_format.h"

unsigned image_type_axes(cl_mem_object_type type)
{
    switch (type) {
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:  return 1;
    case CL_MEM_OBJECT_IMAGE2D:
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:  return 2;
    case CL_MEM_OBJECT_IMAGE3D:        return 3;
    default:                           return 0;
    }
}

cl_uint image_most_levels(const struct image_shape *shape)
{
    size_t depth = shape->type == CL_MEM_OBJECT_IMAGE3D ? shape->slices : 1;
    return 64 - __builtin_clzll(shape->width | shape->height | depth);
}

struct image_shape image_level_shape(const struct image_shape *shape, cl_uint level)
{
    struct image_shape smaller = *shape;
    if (!level)
        return smaller;
    smaller.width = size_at_level(shape->width, level);
    smaller.height = size_at_level(shape->height, level);
    if (shape->type == CL_MEM_OBJECT_IMAGE3D)
        smaller.slices = size_at_level(shape->slices, level);
    smaller.row_pitch = shape->row_pitch / shape->width * smaller.width;
    smaller.slice_pitch = smaller.row_pitch * smaller.height;
    return smaller;
}

size_t image_level_offset(const struct image_shape *shape, cl_uint level)
{
    size_t offset = 0;
    for (cl_uint i = 0; i < level; i++) {
        struct image_shape earlier = image_level_shape(shape, i);
        offset += earlier.slice_pitch * earlier.slices;
    }
    return offset;
}

struct image *image_from(cl_mem memory)
{
    return object_is(memory, OBJECT_MEMORY) && image_type_axes(memory->type) ? (struct image *)memory : NULL;
}

cl_int image_create(cl_context context, struct memory_request request, cl_image_format format,
                    struct image_shape shape, cl_mem *memory)
{
    size_t size = image_format_size(format);
    struct extent extent = {shape.width * size, shape.height, shape.slices};
    struct memory_ref given = {NULL, request.host_pointer, 0, shape.row_pitch, shape.slice_pitch};
    bool copies = !request.parent && (request.flags & CL_MEM_COPY_HOST_PTR);

    /* An image that copies the application's texels stores them without gaps, whatever their pitches. */
    if (copies) {
        request.host_pointer = NULL;
        shape.row_pitch = extent.bytes;
        shape.slice_pitch = extent.bytes * extent.rows;
    }
    request.structure_size = sizeof(struct image);
    request.type = shape.type;
    request.size = image_shape_size(&shape);
    TRY(memory_create(context, &request, memory));

    struct image *image = (struct image *)*memory;
    image->format = format;
    image->texel_size = size;
    image->shape = shape;

    struct memory_ref own = {*memory, NULL, 0, shape.row_pitch, shape.slice_pitch};
    cl_int status = copies ? memory_initialize(own, given, extent) : CL_SUCCESS;
    if (status != CL_SUCCESS) {
        object_release(*memory);
        *memory = NULL;
    }
    return status;
}

void image_describe(cl_mem memory, struct image_descriptor *descriptor)
{
    const struct image *image = (const struct image *)memory;
    const struct image_shape *shape = &image->shape;
    bool is_array = image_type_is_array(shape->type);

    *descriptor = (struct image_descriptor){
        .slice_pitch = shape->slice_pitch,
        .row_pitch = shape->row_pitch,
        .width = shape->width,
        .height = shape->height,
        .depth = is_array ? 1 : shape->slices,
        .layers = is_array ? shape->slices : 1,
        .format = image_format_code(image->format) | (MAX(shape->levels, 1) - 1) << FORMAT_LEVEL_SHIFT |
                  (memory->size > INT32_MAX ? FORMAT_IS_LARGE : 0),
    };
}
