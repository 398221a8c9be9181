/* The buffer in which kernels leave their printf calls for the host to format. */
#pragma once

#include "base/bytes.h"

/* Readies `size` bytes, 8-byte aligned, for a launch. Only the first few are touched. */
void printf_buffer_start(void *buffer, size_t size);

/* Appends what the launch printed to `text`. Trusts nothing in the buffer, which a kernel may have spoilt. */
void printf_buffer_format(const void *buffer, size_t size, struct bytes *text);
