/* Weft's own threads, and the clock that they share. */
#pragma once

#include "base/common.h"

/* Starts a detached thread with all asynchronous signals blocked and the default floating-point environment.
 * The name has at most 15 characters. */
bool thread_start(const char *name, size_t stack_size, void (*run)(void *), void *argument);

/* Nanoseconds of the monotonic clock: the time base of every device and of profiling. */
uint64_t clock_now(void);

/* Nanoseconds of processor time that the calling thread has used. */
uint64_t clock_thread_time(void);
