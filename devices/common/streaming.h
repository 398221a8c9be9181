/* Writes to host memory that pass the cache by, which spares reading each line before it is overwritten. */
#pragma once

#include "base/common.h"

enum { STREAMING_LINE = 64, STREAMING_LEAST = 1024 };

/* `to` and `size` are multiples of a line. `mask` wraps the source. */
void streaming_write_lines(char *to, const char *from, uint64_t mask, uint64_t size);

/* As memmove, if `bypass_cache` is false or the size is small. */
void streaming_copy(char *to, const char *from, uint64_t size, bool bypass_cache);

/* Must follow such writes before another thread or device is told of them. */
void streaming_fence(void);
