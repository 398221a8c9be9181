/* The entry points that record barriers, copies and fills in a command buffer. */
#include "icd/command_buffer.h"
#include "icd/operations.h"

static cl_int validate_fixed_command(cl_command_buffer_khr buffer, cl_command_queue queue,
                                     const cl_command_properties_khr *properties, struct sync_points waits,
                                     const cl_mutable_command_khr *handle)
{
    TRY(validate_recording(buffer, queue, waits));
    if (properties && properties[0])
        return refuse(buffer->context, CL_INVALID_VALUE, "only a kernel command has properties");
    if (handle)
        return refuse(buffer->context, CL_INVALID_VALUE, "only a kernel command is mutable");
    return CL_SUCCESS;
}

cl_int clCommandBarrierWithWaitListKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                                       const cl_command_properties_khr *properties,
                                       cl_uint num_sync_points_in_wait_list,
                                       const cl_sync_point_khr *sync_point_wait_list,
                                       cl_sync_point_khr *sync_point, cl_mutable_command_khr *mutable_handle)
{
    API_ENTRY();
    struct sync_points waits = {sync_point_wait_list, num_sync_points_in_wait_list};
    struct operation *operation = NULL;
    TRY(validate_fixed_command(command_buffer, command_queue, properties, waits, mutable_handle));
    TRY(operation_create(command_buffer->queue, 0, 0, &operation));
    return command_buffer_append(command_buffer, operation, NULL, sync_point);
}

cl_int clCommandCopyBufferKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                              const cl_command_properties_khr *properties, cl_mem src_buffer,
                              cl_mem dst_buffer, size_t src_offset, size_t dst_offset, size_t size,
                              cl_uint num_sync_points_in_wait_list,
                              const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                              cl_mutable_command_khr *mutable_handle)
{
    API_ENTRY();
    struct sync_points waits = {sync_point_wait_list, num_sync_points_in_wait_list};
    struct operation *operation = NULL;
    TRY(validate_fixed_command(command_buffer, command_queue, properties, waits, mutable_handle));
    TRY(build_copy_buffer(command_buffer->queue, src_buffer, dst_buffer, src_offset, dst_offset, size,
                          &operation));
    return command_buffer_append(command_buffer, operation, NULL, sync_point);
}

cl_int clCommandCopyBufferRectKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                                  const cl_command_properties_khr *properties, cl_mem src_buffer,
                                  cl_mem dst_buffer, const size_t *src_origin, const size_t *dst_origin,
                                  const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                                  size_t dst_row_pitch, size_t dst_slice_pitch,
                                  cl_uint num_sync_points_in_wait_list,
                                  const cl_sync_point_khr *sync_point_wait_list,
                                  cl_sync_point_khr *sync_point, cl_mutable_command_khr *mutable_handle)
{
    API_ENTRY();
    struct sync_points waits = {sync_point_wait_list, num_sync_points_in_wait_list};
    struct operation *operation = NULL;
    TRY(validate_fixed_command(command_buffer, command_queue, properties, waits, mutable_handle));
    TRY(build_copy_buffer_rect(command_buffer->queue, src_buffer, dst_buffer,
                               (struct rectangle){src_origin, src_row_pitch, src_slice_pitch},
                               (struct rectangle){dst_origin, dst_row_pitch, dst_slice_pitch}, region,
                               &operation));
    return command_buffer_append(command_buffer, operation, NULL, sync_point);
}

cl_int clCommandCopyBufferToImageKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                                     const cl_command_properties_khr *properties, cl_mem src_buffer,
                                     cl_mem dst_image, size_t src_offset, const size_t *dst_origin,
                                     const size_t *region, cl_uint num_sync_points_in_wait_list,
                                     const cl_sync_point_khr *sync_point_wait_list,
                                     cl_sync_point_khr *sync_point, cl_mutable_command_khr *mutable_handle)
{
    API_ENTRY();
    struct sync_points waits = {sync_point_wait_list, num_sync_points_in_wait_list};
    struct operation *operation = NULL;
    TRY(validate_fixed_command(command_buffer, command_queue, properties, waits, mutable_handle));
    TRY(build_copy_buffer_to_image(command_buffer->queue, src_buffer, dst_image, src_offset, dst_origin,
                                   region, &operation));
    return command_buffer_append(command_buffer, operation, NULL, sync_point);
}

cl_int clCommandCopyImageKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                             const cl_command_properties_khr *properties, cl_mem src_image, cl_mem dst_image,
                             const size_t *src_origin, const size_t *dst_origin, const size_t *region,
                             cl_uint num_sync_points_in_wait_list,
                             const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                             cl_mutable_command_khr *mutable_handle)
{
    API_ENTRY();
    struct sync_points waits = {sync_point_wait_list, num_sync_points_in_wait_list};
    struct operation *operation = NULL;
    TRY(validate_fixed_command(command_buffer, command_queue, properties, waits, mutable_handle));
    TRY(build_copy_image(command_buffer->queue, src_image, dst_image, src_origin, dst_origin, region,
                         &operation));
    return command_buffer_append(command_buffer, operation, NULL, sync_point);
}

cl_int clCommandCopyImageToBufferKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                                     const cl_command_properties_khr *properties, cl_mem src_image,
                                     cl_mem dst_buffer, const size_t *src_origin, const size_t *region,
                                     size_t dst_offset, cl_uint num_sync_points_in_wait_list,
                                     const cl_sync_point_khr *sync_point_wait_list,
                                     cl_sync_point_khr *sync_point, cl_mutable_command_khr *mutable_handle)
{
    API_ENTRY();
    struct sync_points waits = {sync_point_wait_list, num_sync_points_in_wait_list};
    struct operation *operation = NULL;
    TRY(validate_fixed_command(command_buffer, command_queue, properties, waits, mutable_handle));
    TRY(build_copy_image_to_buffer(command_buffer->queue, src_image, dst_buffer, src_origin, region,
                                   dst_offset, &operation));
    return command_buffer_append(command_buffer, operation, NULL, sync_point);
}

cl_int clCommandFillBufferKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                              const cl_command_properties_khr *properties, cl_mem buffer, const void *pattern,
                              size_t pattern_size, size_t offset, size_t size,
                              cl_uint num_sync_points_in_wait_list,
                              const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                              cl_mutable_command_khr *mutable_handle)
{
    API_ENTRY();
    struct sync_points waits = {sync_point_wait_list, num_sync_points_in_wait_list};
    struct operation *operation = NULL;
    TRY(validate_fixed_command(command_buffer, command_queue, properties, waits, mutable_handle));
    TRY(build_fill_buffer(command_buffer->queue, buffer, pattern, pattern_size, offset, size, &operation));
    return command_buffer_append(command_buffer, operation, NULL, sync_point);
}

cl_int clCommandFillImageKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                             const cl_command_properties_khr *properties, cl_mem image,
                             const void *fill_color, const size_t *origin, const size_t *region,
                             cl_uint num_sync_points_in_wait_list,
                             const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                             cl_mutable_command_khr *mutable_handle)
{
    API_ENTRY();
    struct sync_points waits = {sync_point_wait_list, num_sync_points_in_wait_list};
    struct operation *operation = NULL;
    TRY(validate_fixed_command(command_buffer, command_queue, properties, waits, mutable_handle));
    TRY(build_fill_image(command_buffer->queue, image, fill_color, origin, region, &operation));
    return command_buffer_append(command_buffer, operation, NULL, sync_point);
}

cl_int clCommandSVMMemcpyKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                             const cl_command_properties_khr *properties, void *dst_ptr, const void *src_ptr,
                             size_t size, cl_uint num_sync_points_in_wait_list,
                             const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                             cl_mutable_command_khr *mutable_handle)
{
    API_ENTRY();
    struct sync_points waits = {sync_point_wait_list, num_sync_points_in_wait_list};
    struct operation *operation = NULL;
    TRY(validate_fixed_command(command_buffer, command_queue, properties, waits, mutable_handle));
    TRY(build_copy_pointer(command_buffer->queue, dst_ptr, src_ptr, size, &operation));
    return command_buffer_append(command_buffer, operation, NULL, sync_point);
}

cl_int clCommandSVMMemFillKHR(cl_command_buffer_khr command_buffer, cl_command_queue command_queue,
                              const cl_command_properties_khr *properties, void *svm_ptr, const void *pattern,
                              size_t pattern_size, size_t size, cl_uint num_sync_points_in_wait_list,
                              const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point,
                              cl_mutable_command_khr *mutable_handle)
{
    API_ENTRY();
    struct sync_points waits = {sync_point_wait_list, num_sync_points_in_wait_list};
    struct operation *operation = NULL;
    TRY(validate_fixed_command(command_buffer, command_queue, properties, waits, mutable_handle));
    TRY(build_fill_pointer(command_buffer->queue, svm_ptr, pattern, pattern_size, size, &operation));
    return command_buffer_append(command_buffer, operation, NULL, sync_point);
}
