/* Lends a buffer to each run of a kernel that prints, and writes what it left there to standard output. */
#pragma once

#include "runtime/executable.h"

/* As CL_DEVICE_PRINTF_BUFFER_SIZE gives it. A buffer is larger, as a record is longer than its text. */
enum { PRINTING_STATED_SIZE = 1 << 20 };

/* Puts a buffer's address in the header. */
cl_int printing_begin(struct executable *executable, struct launch_header *header,
                      struct print_buffer **buffer);

/* Prints, if the kernel ran, and keeps the buffer for another run. */
void printing_end(struct executable *executable, struct print_buffer *buffer, bool has_run);

/* device_run for a launch that prints. */
cl_int printing_run(struct executable *executable, struct work *work);

void printing_free_buffers(struct executable *executable);
