/* The entry points that read, write, copy, fill and map images. Each turns a region of texels into a region
 * of bytes. */
#include "icd/operations.h"
#include "runtime/memory/image.h"
#include "runtime/memory/image_format.h"
#include "runtime/memory/mapping.h"
#include "runtime/memory/transfer.h"

/* A validated region of an image, in bytes. */
struct image_region {
    const struct image *image;
    struct memory_ref ref;
    struct extent extent;
};

/* Maps an axis of the API's origin and region to one of the image's. They differ for a 1D array, whose layer
 * the API puts second. */
static size_t region_axis(const struct image *image, size_t axis)
{
    return image->shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY && axis ? 3 - axis : axis;
}

static cl_int locate_region(cl_command_queue queue, cl_mem memory, const size_t *origin, const size_t *region,
                            struct image_region *area)
{
    const struct image *image = image_from(memory);

    TRY(validate_memory(queue, memory));
    if (!image)
        return refuse(queue->context, CL_INVALID_MEM_OBJECT, "the memory object is not an image");
    TRY(validate_queue_feature(queue, FEATURE_IMAGES, "images"));
    if (!origin || !region)
        return refuse(queue->context, CL_INVALID_VALUE, "the origin or the region is NULL");

    /* The mip level follows the coordinates and the layer. */
    size_t level_index = image_type_axes(memory->type) + image_type_is_array(memory->type);
    size_t start[] = {origin[0], origin[1], origin[2], 0}, level = 0;
    if (image->shape.levels > 1) {
        level = origin[level_index];
        start[level_index] = 0;
        if (level >= image->shape.levels)
            return refuse(queue->context, CL_INVALID_MIP_LEVEL,
                          "origin[%zu] is %zu, but the image has %u mip levels", level_index, level,
                          image->shape.levels);
    }

    struct image_shape shape = image_level_shape(&image->shape, level);
    size_t limits[] = {shape.width, shape.height, shape.slices};
    for (size_t i = 0; i < 3; i++) {
        size_t limit = limits[region_axis(image, i)];
        if (!region[i] || region[i] > limit || start[i] > limit - region[i])
            return refuse(queue->context, CL_INVALID_VALUE,
                          "origin[%zu] is %zu and region[%zu] is %zu, but the image's size there is %zu", i,
                          start[i], i, region[i], limit);
    }

    size_t y = region_axis(image, 1), z = region_axis(image, 2);
    size_t offset = image_level_offset(&image->shape, level) + start[0] * image->texel_size +
                    start[y] * shape.row_pitch + start[z] * shape.slice_pitch;
    *area = (struct image_region){image,
                                  {memory, NULL, offset, shape.row_pitch, shape.slice_pitch},
                                  {region[0] * image->texel_size, region[y], region[z]}};
    return CL_SUCCESS;
}

/* Validates the pitches of the application's side of a read or a write, and replaces those that are 0. */
static cl_int complete_pitches(const struct image_region *area, struct memory_ref *ref)
{
    cl_context context = area->image->memory.context;
    struct extent extent = area->extent;
    size_t row_pitch = ref->row_pitch, slice_pitch = ref->slice_pitch;

    if (slice_pitch && !image_type_has_slices(area->image->shape.type))
        return refuse(context, CL_INVALID_VALUE, "a slice pitch is given, but the image has no slices");
    row_pitch = row_pitch ? row_pitch : extent.bytes;
    if (row_pitch < extent.bytes || row_pitch > PTRDIFF_MAX / extent.rows / extent.slices)
        return refuse(context, CL_INVALID_VALUE, "a row pitch of %zu does not suit rows of %zu bytes",
                      row_pitch, extent.bytes);
    slice_pitch = slice_pitch ? slice_pitch : row_pitch * extent.rows;
    if (slice_pitch < row_pitch * extent.rows || slice_pitch > PTRDIFF_MAX / extent.slices)
        return refuse(context, CL_INVALID_VALUE, "a slice pitch of %zu does not suit slices of %zu bytes",
                      slice_pitch, row_pitch * extent.rows);
    ref->row_pitch = row_pitch;
    ref->slice_pitch = slice_pitch;
    return CL_SUCCESS;
}

/* Validates and describes the buffer's side of a copy, where the rows are tightly packed. */
static cl_int locate_in_buffer(cl_command_queue queue, const struct image_region *area, cl_mem buffer,
                               size_t offset, struct memory_ref *ref)
{
    struct extent extent = area->extent;

    if (buffer && buffer == area->image->memory.parent &&
        area->image->shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return refuse(queue->context, CL_INVALID_MEM_OBJECT, "the image was made from this buffer");
    *ref = (struct memory_ref){buffer, NULL, offset, extent.bytes, extent.bytes * extent.rows};
    return validate_buffer_range(queue, buffer, offset, memory_ref_span(*ref, extent));
}

/* A copy between a 1D array and another type of image pairs layers with rows, so the array's layers are
 * described as rows. */
static void count_layers_as_rows(struct image_region *area)
{
    if (area->image->shape.type != CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return;
    area->extent = (struct extent){area->extent.bytes, area->extent.slices, 1};
    area->ref.row_pitch = area->ref.slice_pitch;
    area->ref.slice_pitch = area->image->memory.size;
}

cl_int build_copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                        const size_t *to_origin, const size_t *region, struct operation **operation)
{
    struct image_region source, target;

    TRY(locate_region(queue, from, from_origin, region, &source));
    TRY(locate_region(queue, to, to_origin, region, &target));
    if (image_format_code(source.image->format) != image_format_code(target.image->format))
        return refuse(queue->context, CL_IMAGE_FORMAT_MISMATCH, "the images have different formats");
    count_layers_as_rows(&source);
    count_layers_as_rows(&target);
    TRY(validate_no_overlap(queue->context, target.ref, source.ref, source.extent));
    return transfer_copy(queue, target.ref, source.ref, source.extent, operation);
}

cl_int build_copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                                  const size_t *region, size_t offset, struct operation **operation)
{
    struct image_region source;
    struct memory_ref target;

    TRY(locate_region(queue, image, origin, region, &source));
    TRY(locate_in_buffer(queue, &source, buffer, offset, &target));
    return transfer_copy(queue, target, source.ref, source.extent, operation);
}

cl_int build_copy_buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                  const size_t *origin, const size_t *region, struct operation **operation)
{
    struct image_region target;
    struct memory_ref source;

    TRY(locate_region(queue, image, origin, region, &target));
    TRY(locate_in_buffer(queue, &target, buffer, offset, &source));
    return transfer_copy(queue, target.ref, source, target.extent, operation);
}

cl_int build_fill_image(cl_command_queue queue, cl_mem image, const void *color, const size_t *origin,
                        const size_t *region, struct operation **operation)
{
    struct image_region target;
    uint8_t texel[MAX_TEXEL_SIZE];

    TRY(locate_region(queue, image, origin, region, &target));
    if (!color)
        return refuse(queue->context, CL_INVALID_VALUE, "fill_color is NULL");
    image_format_pack(target.image->format, color, texel);
    return transfer_fill(queue, target.ref, target.extent, texel, target.image->texel_size, operation);
}

static cl_int build_host_region(cl_command_queue queue, bool reads, cl_mem image, const size_t *origin,
                                const size_t *region, struct memory_ref outside, struct operation **operation)
{
    struct image_region inside;

    TRY(locate_region(queue, image, origin, region, &inside));
    TRY(complete_pitches(&inside, &outside));
    return build_host_copy(queue, reads, inside.ref, outside, inside.extent, operation);
}

cl_int clEnqueueReadImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_read,
                          const size_t *origin, const size_t *region, size_t row_pitch, size_t slice_pitch,
                          void *ptr, cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                          cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    struct memory_ref outside = {NULL, ptr, 0, row_pitch, slice_pitch};
    struct operation *operation;

    TRY(validate_enqueue(command_queue, waits));
    TRY(build_host_region(command_queue, true, image, origin, region, outside, &operation));
    return queue_submit(command_queue, CL_COMMAND_READ_IMAGE, operation, waits, blocking_read, event);
}

cl_int clEnqueueWriteImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_write,
                           const size_t *origin, const size_t *region, size_t input_row_pitch,
                           size_t input_slice_pitch, const void *ptr, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    struct memory_ref outside = {NULL, ptr, 0, input_row_pitch, input_slice_pitch};
    struct operation *operation;

    TRY(validate_enqueue(command_queue, waits));
    TRY(build_host_region(command_queue, false, image, origin, region, outside, &operation));
    return queue_submit(command_queue, CL_COMMAND_WRITE_IMAGE, operation, waits, blocking_write, event);
}

cl_int clEnqueueCopyImage(cl_command_queue command_queue, cl_mem src_image, cl_mem dst_image,
                          const size_t *src_origin, const size_t *dst_origin, const size_t *region,
                          cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    struct operation *operation;

    TRY(validate_enqueue(command_queue, waits));
    TRY(build_copy_image(command_queue, src_image, dst_image, src_origin, dst_origin, region, &operation));
    return queue_submit(command_queue, CL_COMMAND_COPY_IMAGE, operation, waits, false, event);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue command_queue, cl_mem src_image, cl_mem dst_buffer,
                                  const size_t *src_origin, const size_t *region, size_t dst_offset,
                                  cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                  cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    struct operation *operation;

    TRY(validate_enqueue(command_queue, waits));
    TRY(build_copy_image_to_buffer(command_queue, src_image, dst_buffer, src_origin, region, dst_offset,
                                   &operation));
    return queue_submit(command_queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, operation, waits, false, event);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_image,
                                  size_t src_offset, const size_t *dst_origin, const size_t *region,
                                  cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                  cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    struct operation *operation;

    TRY(validate_enqueue(command_queue, waits));
    TRY(build_copy_buffer_to_image(command_queue, src_buffer, dst_image, src_offset, dst_origin, region,
                                   &operation));
    return queue_submit(command_queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, operation, waits, false, event);
}

cl_int clEnqueueFillImage(cl_command_queue command_queue, cl_mem image, const void *fill_color,
                          const size_t *origin, const size_t *region, cl_uint num_events_in_wait_list,
                          const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    struct operation *operation;

    TRY(validate_enqueue(command_queue, waits));
    TRY(build_fill_image(command_queue, image, fill_color, origin, region, &operation));
    return queue_submit(command_queue, CL_COMMAND_FILL_IMAGE, operation, waits, false, event);
}

static cl_int prepare_map(cl_command_queue queue, cl_mem image, cl_map_flags flags, const size_t *origin,
                          const size_t *region, size_t *row_pitch, size_t *slice_pitch,
                          struct image_region *area)
{
    TRY(locate_region(queue, image, origin, region, area));
    TRY(validate_map_flags(image, flags));

    bool has_slices = image_type_has_slices(image->type);
    if (!row_pitch || (has_slices && !slice_pitch))
        return refuse(queue->context, CL_INVALID_VALUE, "image_row_pitch or image_slice_pitch is NULL");
    *row_pitch = area->ref.row_pitch;
    if (slice_pitch)
        *slice_pitch = has_slices ? area->ref.slice_pitch : 0;
    return CL_SUCCESS;
}

void *clEnqueueMapImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_map,
                        cl_map_flags map_flags, const size_t *origin, const size_t *region,
                        size_t *image_row_pitch, size_t *image_slice_pitch, cl_uint num_events_in_wait_list,
                        const cl_event *event_wait_list, cl_event *event, cl_int *errcode_ret)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    struct image_region area;
    void *pointer = NULL;

    cl_int status = validate_enqueue(command_queue, waits);
    if (status == CL_SUCCESS)
        status = prepare_map(command_queue, image, map_flags, origin, region, image_row_pitch,
                             image_slice_pitch, &area);
    if (status == CL_SUCCESS)
        status = mapping_open(command_queue, CL_COMMAND_MAP_IMAGE, area.ref, area.extent, map_flags, waits,
                              blocking_map, event, &pointer);
    set_status(errcode_ret, status);
    return status == CL_SUCCESS ? pointer : NULL;
}
