/* The buffer in which kernels leave their printf calls for the host to format. */
#pragma once

#include "base/bytes.h"

/* Initialises a buffer of `size` bytes, aligned to 8, for a launch. Only its header is written. */
void printf_buffer_start(void *buffer, size_t size);

/* Appends what the launch printed to `text`. It validates the whole buffer, which a faulty kernel may have
 * overwritten. */
void printf_buffer_format(const void *buffer, size_t size, struct bytes *text);
