/* The host memory that one run of a kernel needs: a buffer if it prints or asserts, and a report under
 * WEFT_CHECK. */
#pragma once

#include "runtime/program/executable.h"

/* As CL_DEVICE_PRINTF_BUFFER_SIZE gives it. A buffer is larger, as a record is longer than its text. */
enum { PRINTF_STATED_SIZE = 1 << 20 };

/* The buffers of one run. It starts zeroed except for the executable. */
struct launch_buffers {
    struct executable *executable;
    struct launch_buffer *print_buffer, *report;
};

/* Whether a launch needs a printf buffer or a check report. */
bool launch_buffers_are_needed(const struct kernel_description *kernel);

/* Acquires the buffers that the launch needs, and writes their addresses into its block. */
cl_int launch_buffers_acquire(struct launch_buffers *launch_buffers, const struct launch_op *launch);

/* Prints the kernel's output if it ran, adds its findings, and returns the buffers to the free lists. Returns
 * an error if an assertion in the kernel failed. */
cl_int launch_buffers_release(const struct launch_buffers *launch_buffers, const struct launch_op *launch,
                              bool has_run);

void launch_buffers_destroy_free_lists(struct executable *executable);
