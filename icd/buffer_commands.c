/* The entry points that read, write, copy, fill and map buffers. */
#include "icd/operations.h"
#include "runtime/memory/mapping.h"
#include "runtime/memory/transfer.h"

cl_int build_host_copy(cl_command_queue queue, bool reads, struct memory_ref inside,
                       struct memory_ref outside, struct extent extent, struct operation **operation)
{
    if (!outside.pointer)
        return refuse(queue->context, CL_INVALID_VALUE, "ptr is NULL");
    TRY(reads ? validate_host_may_read(inside.memory) : validate_host_may_write(inside.memory));
    return transfer_copy(queue, reads ? outside : inside, reads ? inside : outside, extent, operation);
}

static cl_int enqueue_host_copy(cl_command_queue queue, cl_command_type type, struct memory_ref inside,
                                const void *pointer, size_t size, struct event_list waits, bool blocking,
                                cl_event *event)
{
    struct operation *operation = NULL;
    TRY(validate_enqueue(queue, waits));
    TRY(validate_buffer_range(queue, inside.memory, inside.offset, size));
    TRY(build_host_copy(queue, type == CL_COMMAND_READ_BUFFER, inside, memory_ref_at(pointer),
                        extent_linear(size), &operation));
    return queue_submit(queue, type, operation, waits, blocking, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    return enqueue_host_copy(command_queue, CL_COMMAND_READ_BUFFER, memory_ref_in(buffer, offset), ptr, size,
                             waits, blocking_read, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void *ptr, cl_uint num_events_in_wait_list,
                            const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    return enqueue_host_copy(command_queue, CL_COMMAND_WRITE_BUFFER, memory_ref_in(buffer, offset), ptr, size,
                             waits, blocking_write, event);
}

cl_int build_copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                         size_t size, struct operation **operation)
{
    TRY(validate_buffer(queue, to));
    TRY(validate_buffer_range(queue, from, from_offset, size));
    TRY(validate_buffer_range(queue, to, to_offset, size));
    TRY(validate_no_overlap(queue->context, memory_ref_in(to, to_offset), memory_ref_in(from, from_offset),
                            extent_linear(size)));
    return transfer_copy(queue, memory_ref_in(to, to_offset), memory_ref_in(from, from_offset),
                         extent_linear(size), operation);
}

cl_int clEnqueueCopyBuffer(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                           size_t src_offset, size_t dst_offset, size_t size, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    struct operation *operation = NULL;
    TRY(build_copy_buffer(command_queue, src_buffer, dst_buffer, src_offset, dst_offset, size, &operation));
    return queue_submit(command_queue, CL_COMMAND_COPY_BUFFER, operation, waits, false, event);
}

cl_int build_fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                         size_t offset, size_t size, struct operation **operation)
{
    TRY(validate_buffer_range(queue, buffer, offset, size));
    TRY(validate_pattern(queue->context, pattern, pattern_size, offset, size));
    return transfer_fill(queue, memory_ref_in(buffer, offset), extent_linear(size), pattern, pattern_size,
                         operation);
}

cl_int clEnqueueFillBuffer(cl_command_queue command_queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    struct operation *operation = NULL;
    TRY(build_fill_buffer(command_queue, buffer, pattern, pattern_size, offset, size, &operation));
    return queue_submit(command_queue, CL_COMMAND_FILL_BUFFER, operation, waits, false, event);
}

static cl_int map_buffer(cl_command_queue queue, cl_mem buffer, bool blocking, cl_map_flags flags,
                         size_t offset, size_t size, struct event_list waits, cl_event *event, void **pointer)
{
    TRY(validate_enqueue(queue, waits));
    TRY(validate_buffer_range(queue, buffer, offset, size));
    if (!size)
        return refuse(queue->context, CL_INVALID_VALUE, "the size is 0");
    TRY(validate_map_flags(buffer, flags));
    return mapping_open(queue, CL_COMMAND_MAP_BUFFER, memory_ref_in(buffer, offset), extent_linear(size),
                        flags, waits, blocking, event, pointer);
}

void *clEnqueueMapBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_map,
                         cl_map_flags map_flags, size_t offset, size_t size, cl_uint num_events_in_wait_list,
                         const cl_event *event_wait_list, cl_event *event, cl_int *errcode_ret)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    void *pointer = NULL;
    set_status(errcode_ret, map_buffer(command_queue, buffer, blocking_map, map_flags, offset, size, waits,
                                       event, &pointer));
    return pointer;
}

/* ---- Rectangles ---- */

static cl_int region_extent(cl_context context, const size_t *region, struct extent *extent)
{
    if (!region || !region[0] || !region[1] || !region[2])
        return refuse(context, CL_INVALID_VALUE, "the region is NULL or empty");
    *extent = (struct extent){region[0], region[1], region[2]};
    return CL_SUCCESS;
}

/* Validates one end of a rectangular copy, and sets the offset and the pitches of `ref` from it. */
static cl_int locate(cl_context context, struct rectangle rectangle, struct extent extent,
                     struct memory_ref *ref)
{
    const size_t *origin = rectangle.origin;
    if (!origin)
        return refuse(context, CL_INVALID_VALUE, "an origin is NULL");

    size_t row_pitch = rectangle.row_pitch ? rectangle.row_pitch : extent.bytes, slice_size = 0;
    if (row_pitch < extent.bytes || __builtin_mul_overflow(row_pitch, extent.rows, &slice_size))
        return refuse(context, CL_INVALID_VALUE, "a row pitch of %zu does not suit %zu rows of %zu bytes",
                      row_pitch, extent.rows, extent.bytes);
    size_t slice_pitch = rectangle.slice_pitch ? rectangle.slice_pitch : slice_size;
    if (slice_pitch < slice_size || slice_pitch % row_pitch)
        return refuse(context, CL_INVALID_VALUE,
                      "a slice pitch of %zu does not suit %zu rows with a pitch of %zu", slice_pitch,
                      extent.rows, row_pitch);

    size_t limit = PTRDIFF_MAX / 4;
    if (origin[0] > limit || origin[1] > limit / row_pitch || origin[2] > limit / slice_pitch ||
        extent.slices > limit / slice_pitch)
        return refuse(context, CL_INVALID_VALUE, "the region lies beyond any memory");
    ref->offset = origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch;
    ref->row_pitch = row_pitch;
    ref->slice_pitch = slice_pitch;
    return CL_SUCCESS;
}

static cl_int locate_in_buffer(cl_command_queue queue, struct rectangle rectangle, struct extent extent,
                               struct memory_ref *ref)
{
    TRY(locate(queue->context, rectangle, extent, ref));
    return validate_buffer_range(queue, ref->memory, ref->offset, memory_ref_span(*ref, extent));
}

static cl_int build_host_rect(cl_command_queue queue, bool reads, cl_mem buffer,
                              struct rectangle buffer_rectangle, const void *pointer,
                              struct rectangle host_rectangle, const size_t *region,
                              struct operation **operation)
{
    struct extent extent;
    struct memory_ref inside = memory_ref_in(buffer, 0), outside = memory_ref_at(pointer);
    TRY(validate_buffer(queue, buffer));
    TRY(region_extent(queue->context, region, &extent));
    TRY(locate_in_buffer(queue, buffer_rectangle, extent, &inside));
    TRY(locate(queue->context, host_rectangle, extent, &outside));
    return build_host_copy(queue, reads, inside, outside, extent, operation);
}

cl_int clEnqueueReadBufferRect(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                               const size_t *buffer_origin, const size_t *host_origin, const size_t *region,
                               size_t buffer_row_pitch, size_t buffer_slice_pitch, size_t host_row_pitch,
                               size_t host_slice_pitch, void *ptr, cl_uint num_events_in_wait_list,
                               const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    struct rectangle inside = {buffer_origin, buffer_row_pitch, buffer_slice_pitch};
    struct rectangle outside = {host_origin, host_row_pitch, host_slice_pitch};
    struct operation *operation = NULL;
    TRY(build_host_rect(command_queue, true, buffer, inside, ptr, outside, region, &operation));
    return queue_submit(command_queue, CL_COMMAND_READ_BUFFER_RECT, operation, waits, blocking_read, event);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                                const size_t *buffer_origin, const size_t *host_origin, const size_t *region,
                                size_t buffer_row_pitch, size_t buffer_slice_pitch, size_t host_row_pitch,
                                size_t host_slice_pitch, const void *ptr, cl_uint num_events_in_wait_list,
                                const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    struct rectangle inside = {buffer_origin, buffer_row_pitch, buffer_slice_pitch};
    struct rectangle outside = {host_origin, host_row_pitch, host_slice_pitch};
    struct operation *operation = NULL;
    TRY(build_host_rect(command_queue, false, buffer, inside, ptr, outside, region, &operation));
    return queue_submit(command_queue, CL_COMMAND_WRITE_BUFFER_RECT, operation, waits, blocking_write, event);
}

cl_int build_copy_buffer_rect(cl_command_queue queue, cl_mem from, cl_mem to, struct rectangle from_rectangle,
                              struct rectangle to_rectangle, const size_t *region,
                              struct operation **operation)
{
    struct extent extent;
    struct memory_ref source = memory_ref_in(from, 0), target = memory_ref_in(to, 0);
    TRY(validate_buffer(queue, from));
    TRY(validate_buffer(queue, to));
    TRY(region_extent(queue->context, region, &extent));
    TRY(locate_in_buffer(queue, from_rectangle, extent, &source));
    TRY(locate_in_buffer(queue, to_rectangle, extent, &target));
    if (from == to && source.row_pitch != target.row_pitch && source.slice_pitch != target.slice_pitch)
        return refuse(queue->context, CL_INVALID_VALUE, "the pitches differ in a copy within one buffer");
    TRY(validate_no_overlap(queue->context, target, source, extent));
    return transfer_copy(queue, target, source, extent, operation);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                               const size_t *src_origin, const size_t *dst_origin, const size_t *region,
                               size_t src_row_pitch, size_t src_slice_pitch, size_t dst_row_pitch,
                               size_t dst_slice_pitch, cl_uint num_events_in_wait_list,
                               const cl_event *event_wait_list, cl_event *event)
{
    API_ENTRY();
    struct event_list waits = {event_wait_list, num_events_in_wait_list};
    TRY(validate_enqueue(command_queue, waits));
    struct rectangle from = {src_origin, src_row_pitch, src_slice_pitch};
    struct rectangle to = {dst_origin, dst_row_pitch, dst_slice_pitch};
    struct operation *operation = NULL;
    TRY(build_copy_buffer_rect(command_queue, src_buffer, dst_buffer, from, to, region, &operation));
    return queue_submit(command_queue, CL_COMMAND_COPY_BUFFER_RECT, operation, waits, false, event);
}
