/* The operations that several entry points share, such as those that can be either enqueued or recorded in a
 * command buffer. Each build_ function validates all its arguments except the queue, and builds the
 * operation. */
#pragma once

#include "icd/validate.h"

/* The origin and pitches of one end of a rectangular copy, as the application gives them. */
struct rectangle {
    const size_t *origin;
    size_t row_pitch, slice_pitch;
};

/* Builds a read or a write. `inside` is a validated range of a buffer or an image, and `outside` is the
 * application's memory. */
cl_int build_host_copy(cl_command_queue queue, bool reads, struct memory_ref inside,
                       struct memory_ref outside, struct extent extent, struct operation **operation);

cl_int build_copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                         size_t size, struct operation **operation);
cl_int build_copy_buffer_rect(cl_command_queue queue, cl_mem from, cl_mem to, struct rectangle from_rectangle,
                              struct rectangle to_rectangle, const size_t *region,
                              struct operation **operation);
cl_int build_fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                         size_t offset, size_t size, struct operation **operation);
cl_int build_copy_pointer(cl_command_queue queue, void *to, const void *from, size_t size,
                          struct operation **operation);
cl_int build_fill_pointer(cl_command_queue queue, void *pointer, const void *pattern, size_t pattern_size,
                          size_t size, struct operation **operation);

cl_int build_copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                        const size_t *to_origin, const size_t *region, struct operation **operation);
cl_int build_copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                                  const size_t *region, size_t offset, struct operation **operation);
cl_int build_copy_buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                  const size_t *origin, const size_t *region, struct operation **operation);
cl_int build_fill_image(cl_command_queue queue, cl_mem image, const void *color, const size_t *origin,
                        const size_t *region, struct operation **operation);

/* Builds a launch with a copy of the kernel's current arguments. */
cl_int build_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *global_offset,
                    const size_t *global_size, const size_t *local_size, struct operation **operation);

/* These validate, build and enqueue a copy or a fill of SVM or unified shared memory. */
cl_int enqueue_copy_pointer(cl_command_queue queue, cl_command_type type, void *to, const void *from,
                            size_t size, struct event_list waits, bool blocking, cl_event *event);
cl_int enqueue_fill_pointer(cl_command_queue queue, cl_command_type type, void *pointer, const void *pattern,
                            size_t pattern_size, size_t size, struct event_list waits, cl_event *event);
