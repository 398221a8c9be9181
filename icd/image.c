/* The entry points that create and describe images. */
#include "icd/image.h"

#include "icd/external_memory.h"
#include "icd/info.h"
#include "runtime/memory/image_format.h"

/* The arguments of clCreateImageWithProperties. */
struct image_request {
    cl_context context;
    struct memory_request memory;
    const cl_image_format *format;
    const cl_image_desc *description;
    cl_int bad_pitch; /* The error for a bad pitch, which differs for the older entry points. */
};

cl_int validate_image_query_flags(cl_context context, cl_mem_flags flags)
{
    return validate_flags_agree(context, flags & ~(cl_mem_flags)CL_MEM_KERNEL_READ_AND_WRITE);
}

cl_int validate_image_format(cl_context context, const cl_image_format *format, cl_mem_object_type type)
{
    cl_uint order = format->image_channel_order, data_type = format->image_channel_data_type;

    if (!image_format_is_valid(*format))
        return refuse(context, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                      "channel order 0x%x with data type 0x%x is not a format", order, data_type);
    if (!image_format_is_supported(*format, type))
        return refuse(context, CL_IMAGE_FORMAT_NOT_SUPPORTED,
                      "channel order 0x%x with data type 0x%x is not supported for this type of image", order,
                      data_type);
    return CL_SUCCESS;
}

static cl_int validate_dimension(cl_context context, const char *name, size_t size, size_t limit)
{
    if (size == 0 || size > limit)
        return refuse(context, CL_INVALID_IMAGE_SIZE, "the %s is %zu, not 1 to %zu", name, size, limit);
    return CL_SUCCESS;
}

size_t image_size_limit(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? IMAGE_MAX_BUFFER_SIZE
           : type == CL_MEM_OBJECT_IMAGE3D      ? IMAGE_MAX_3D_SIZE
                                                : IMAGE_MAX_2D_SIZE;
}

static cl_int read_size(cl_context context, const cl_image_desc *description, struct image_shape *shape)
{
    cl_mem_object_type type = description->image_type;
    unsigned axes = image_type_axes(type);
    size_t limit = image_size_limit(type);

    shape->type = type;
    shape->width = description->image_width;
    shape->height = axes > 1 ? description->image_height : 1;
    shape->slices = axes > 2 ? description->image_depth : 1;
    TRY(validate_dimension(context, "width", shape->width, limit));
    TRY(validate_dimension(context, "height", shape->height, limit));
    if (!image_type_is_array(type))
        return validate_dimension(context, "depth", shape->slices, limit);
    shape->slices = description->image_array_size;
    return validate_dimension(context, "array size", shape->slices, IMAGE_MAX_LAYERS);
}

static size_t given_slice_pitch(const cl_image_desc *description)
{
    return image_type_has_slices(description->image_type) ? description->image_slice_pitch : 0;
}

static cl_int read_levels(cl_context context, const cl_image_desc *description, struct image_shape *shape)
{
    shape->levels = description->num_mip_levels;
    if (shape->levels > image_most_levels(shape))
        return refuse(context, CL_INVALID_IMAGE_DESCRIPTOR,
                      "an image of this size has at most %u mip levels, not %u", image_most_levels(shape),
                      shape->levels);
    if (shape->levels > 1 &&
        (description->mem_object || description->image_row_pitch || given_slice_pitch(description)))
        return refuse(context, CL_INVALID_IMAGE_DESCRIPTOR,
                      "an image with mip levels has no mem_object and no pitch");
    return CL_SUCCESS;
}

cl_int read_image_shape(cl_context context, cl_image_format format, const cl_image_desc *description,
                        cl_int bad_pitch, struct image_shape *shape)
{
    TRY(read_size(context, description, shape));
    size_t texel_size = image_format_size(format), row_size = shape->width * texel_size;
    size_t row_pitch = description->image_row_pitch, slice_pitch = given_slice_pitch(description);

    if (row_pitch && (row_pitch < row_size || row_pitch % texel_size || row_pitch > UINT32_MAX))
        return refuse(context, bad_pitch, "the row pitch %zu is not a multiple of %zu from %zu up to 4 GiB",
                      row_pitch, texel_size, row_size);
    shape->row_pitch = row_pitch && shape->type != CL_MEM_OBJECT_IMAGE1D_BUFFER ? row_pitch : row_size;

    size_t slice_size = shape->row_pitch * shape->height;
    if (slice_pitch && (slice_pitch < slice_size || slice_pitch % shape->row_pitch))
        return refuse(context, bad_pitch, "the slice pitch %zu is not a multiple of %zu from %zu up",
                      slice_pitch, shape->row_pitch, slice_size);
    shape->slice_pitch = slice_pitch ? slice_pitch : slice_size;

    TRY(read_levels(context, description, shape));
    uint64_t largest = context_max_allocation(context);
    if (shape->slice_pitch > largest / shape->slices || image_shape_size(shape) > largest)
        return refuse(context, CL_INVALID_IMAGE_SIZE,
                      "the image is larger than CL_DEVICE_MAX_MEM_ALLOC_SIZE");
    return CL_SUCCESS;
}

static cl_int validate_parent_buffer(const struct image_request *request, const struct image_shape *shape)
{
    cl_mem buffer = request->memory.parent;

    if (shape->type != CL_MEM_OBJECT_IMAGE2D && shape->type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return refuse(request->context, CL_INVALID_IMAGE_DESCRIPTOR,
                      "only a 2D image or a 1D image buffer can be made from a buffer");
    if (shape->slice_pitch > buffer->size)
        return refuse(request->context, CL_INVALID_IMAGE_SIZE,
                      "the image needs %zu bytes; its buffer has %zu", shape->slice_pitch, buffer->size);
    return CL_SUCCESS;
}

/* Validates an image that is made from another image, and gives `shape` the parent's pitches. */
static cl_int validate_parent_image(const struct image_request *request, struct image_shape *shape)
{
    const struct image *parent = image_from(request->memory.parent);
    size_t row_pitch = request->description->image_row_pitch;

    if (!parent || parent->shape.type != CL_MEM_OBJECT_IMAGE2D || shape->type != CL_MEM_OBJECT_IMAGE2D)
        return refuse(request->context, CL_INVALID_IMAGE_DESCRIPTOR,
                      "mem_object is not a buffer, and the two are not both 2D images");
    if (shape->width != parent->shape.width || shape->height != parent->shape.height ||
        (row_pitch && row_pitch != parent->shape.row_pitch) || parent->shape.levels > 1)
        return refuse(request->context, CL_INVALID_IMAGE_DESCRIPTOR,
                      "the size, the pitch or the number of mip levels differs from mem_object's");
    if (!image_format_can_view(*request->format, parent->format))
        return refuse(request->context, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                      "the format cannot read the texels of mem_object");
    *shape = parent->shape;
    return CL_SUCCESS;
}

static cl_int validate_description(const struct image_request *request)
{
    cl_context context = request->context;
    const cl_image_desc *description = request->description;

    if (!request->format)
        return refuse(context, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is NULL");
    if (!description)
        return refuse(context, CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is NULL");
    if (!image_type_axes(description->image_type))
        return refuse(context, CL_INVALID_IMAGE_DESCRIPTOR, "0x%x is not a type of image",
                      description->image_type);
    if (description->num_samples)
        return refuse(context, CL_INVALID_IMAGE_DESCRIPTOR, "num_samples is not 0");
    if (description->num_mip_levels > 1 && (request->memory.host_pointer || request->memory.importing_nodes))
        return refuse(context, CL_INVALID_IMAGE_DESCRIPTOR,
                      "an image with mip levels has no host_ptr and is not imported");

    cl_mem parent = description->mem_object;
    if (parent && !(object_is(parent, OBJECT_MEMORY) && parent->context == context))
        return refuse(context, CL_INVALID_IMAGE_DESCRIPTOR, "mem_object is not an object of this context");
    if (!parent && description->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return refuse(context, CL_INVALID_IMAGE_DESCRIPTOR, "a 1D image buffer needs a buffer");
    return validate_image_format(context, request->format, description->image_type);
}

static cl_int validate_and_create(struct image_request request, cl_mem *image)
{
    struct memory_request *memory = &request.memory;
    struct image_shape shape;

    TRY(validate_object(request.context, OBJECT_CONTEXT));
    TRY(validate_context_feature(request.context, FEATURE_IMAGES, "images"));
    TRY(read_memory_properties(request.context, memory));
    TRY(validate_description(&request));
    memory->parent = request.description->mem_object;
    if (memory->parent && memory->parent->flags & ~memory->flags & CL_MEM_IMMUTABLE_EXT)
        return refuse(request.context, CL_INVALID_VALUE, "mem_object is immutable, so the image must be too");
    if (!memory->parent)
        TRY(validate_memory_flags(request.context, memory->flags, memory->host_pointer));
    else
        TRY(inherit_memory_flags(memory->parent, &memory->flags));
    if (memory->parent && memory->importing_nodes)
        return refuse(request.context, CL_INVALID_IMAGE_DESCRIPTOR, "an imported image has no mem_object");
    if (memory->parent && memory->host_pointer)
        return refuse(request.context, CL_INVALID_HOST_PTR, "both host_ptr and mem_object are given");

    TRY(read_image_shape(request.context, *request.format, request.description, request.bad_pitch, &shape));
    if ((request.description->image_row_pitch || given_slice_pitch(request.description)) &&
        !memory->host_pointer && !memory->parent && !memory->importing_nodes)
        return refuse(request.context, request.bad_pitch, "a pitch is given without host_ptr");
    if (memory->parent)
        TRY(memory->parent->type == CL_MEM_OBJECT_BUFFER ? validate_parent_buffer(&request, &shape)
                                                         : validate_parent_image(&request, &shape));
    return image_create(request.context, *memory, *request.format, shape, image);
}

static cl_mem create_image(cl_context context, struct memory_request memory, const cl_image_format *format,
                           const cl_image_desc *description, cl_int bad_pitch, cl_int *status)
{
    struct image_request request = {context, memory, format, description, bad_pitch};
    cl_mem image = NULL;

    set_status(status, validate_and_create(request, &image));
    return image;
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *image_format,
                                   const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret)
{
    API_ENTRY();
    struct memory_request memory = {.flags = flags, .host_pointer = host_ptr, .properties = properties};

    return create_image(context, memory, image_format, image_desc, CL_INVALID_IMAGE_DESCRIPTOR, errcode_ret);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                     const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret)
{
    API_ENTRY();
    struct memory_request memory = {.flags = flags, .host_pointer = host_ptr};

    return create_image(context, memory, image_format, image_desc, CL_INVALID_IMAGE_DESCRIPTOR, errcode_ret);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_row_pitch, void *host_ptr,
                       cl_int *errcode_ret)
{
    API_ENTRY();
    struct memory_request memory = {.flags = flags, .host_pointer = host_ptr};
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, image_width, image_height,
                                 .image_row_pitch = image_row_pitch};

    return create_image(context, memory, image_format, &description, CL_INVALID_IMAGE_SIZE, errcode_ret);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_depth, size_t image_row_pitch,
                       size_t image_slice_pitch, void *host_ptr, cl_int *errcode_ret)
{
    API_ENTRY();
    struct memory_request memory = {.flags = flags, .host_pointer = host_ptr};

    /* This entry point, unlike clCreateImage, does not allow a depth of 1. */
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE3D,
                                 image_width,
                                 image_height,
                                 image_depth > 1 ? image_depth : 0,
                                 .image_row_pitch = image_row_pitch,
                                 .image_slice_pitch = image_slice_pitch};

    return create_image(context, memory, image_format, &description, CL_INVALID_IMAGE_SIZE, errcode_ret);
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type image_type,
                                  cl_uint num_entries, cl_image_format *image_formats,
                                  cl_uint *num_image_formats)
{
    API_ENTRY();
    TRY(validate_object(context, OBJECT_CONTEXT));
    TRY(validate_image_query_flags(context, flags));
    if (!image_type_axes(image_type))
        return refuse(context, CL_INVALID_VALUE, "0x%x is not a type of image", image_type);
    if (image_formats && !num_entries)
        return refuse(context, CL_INVALID_VALUE, "image_formats is given, but num_entries is 0");

    cl_uint count = context_has(context, FEATURE_IMAGES)
                        ? image_format_list(image_type, image_formats, image_formats ? num_entries : 0)
                        : 0;
    if (num_image_formats)
        *num_image_formats = count;
    return CL_SUCCESS;
}

cl_int clGetImageInfo(cl_mem image, cl_image_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    API_ENTRY();
    const struct image *self = image_from(image);

    TRY(validate_object(image, OBJECT_MEMORY));
    if (!self)
        return refuse(image->context, CL_INVALID_MEM_OBJECT, "the memory object is not an image");

    const struct image_shape *shape = &self->shape;
    unsigned axes = image_type_axes(shape->type);
    bool has_buffer = image->parent && image->parent->type == CL_MEM_OBJECT_BUFFER;
    struct info out = {image->context, param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_IMAGE_FORMAT:       return info_bytes(out, &self->format, sizeof self->format);
    case CL_IMAGE_ELEMENT_SIZE: return info_size(out, self->texel_size);
    case CL_IMAGE_ROW_PITCH:    return info_size(out, shape->row_pitch);
    case CL_IMAGE_SLICE_PITCH:
        return info_size(out, image_type_has_slices(shape->type) ? shape->slice_pitch : 0);
    case CL_IMAGE_WIDTH:          return info_size(out, shape->width);
    case CL_IMAGE_HEIGHT:         return info_size(out, axes > 1 ? shape->height : 0);
    case CL_IMAGE_DEPTH:          return info_size(out, axes > 2 ? shape->slices : 0);
    case CL_IMAGE_ARRAY_SIZE:     return info_size(out, image_type_is_array(shape->type) ? shape->slices : 0);
    case CL_IMAGE_BUFFER:         return info_pointer(out, has_buffer ? image->parent : NULL);
    case CL_IMAGE_NUM_MIP_LEVELS: return info_uint(out, shape->levels);
    case CL_IMAGE_NUM_SAMPLES:    return info_uint(out, 0);
    default:                      return info_unknown(out, param_name);
    }
}
