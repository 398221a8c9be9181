/* The host memory that one run of a kernel borrows: a buffer if it prints, and a report if it is checked. */
#pragma once

#include "runtime/program/executable.h"

/* As CL_DEVICE_PRINTF_BUFFER_SIZE gives it. A buffer is larger, as a record is longer than its text. */
enum { PRINTF_STATED_SIZE = 1 << 20 };

/* Starts zeroed but for the executable. */
struct launch_buffers {
    struct executable *executable;
    struct launch_buffer *print_buffer, *report;
};

/* If not, the two functions below do nothing. */
bool launch_buffers_are_needed(const struct kernel_description *kernel);

/* Puts their addresses in the launch's block. */
cl_int launch_buffers_acquire(struct launch_buffers *launch_buffers, const struct launch_op *launch);

/* Prints, if the kernel ran, adds the findings, and keeps the memory for another run. */
void launch_buffers_release(const struct launch_buffers *launch_buffers, const struct launch_op *launch,
                            bool has_run);

void launch_buffers_free_spares(struct executable *executable);
