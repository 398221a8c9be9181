/* Non-temporal writes to host memory. They bypass the cache, which saves reading each line before it is
 * overwritten. */
#pragma once

#include "base/common.h"

enum { STREAMING_LINE = 64, STREAMING_MIN_SIZE = 1024 };

/* Writes whole lines: `to` and `size` are multiples of STREAMING_LINE. Offsets into the source are ANDed
 * with `mask`, so a short pattern can be repeated. */
void streaming_write_lines(char *to, const char *from, uint64_t mask, uint64_t size);

/* Copies bytes. It is a plain memmove if `bypass_cache` is false or the size is below STREAMING_MIN_SIZE. */
void streaming_copy(char *to, const char *from, uint64_t size, bool bypass_cache);

/* This must follow non-temporal writes before another thread or a device is told of them. */
void streaming_fence(void);
