/* The timeline that WEFT_TRACE=FILE asks for, in the Trace Event format that Perfetto opens. */
#pragma once

#include "base/common.h"

struct trace_span {
    const char *category; /* "kernel", "transfer" or "build" */
    const char *name;
    const char *device;      /* or NULL */
    const char *detail;      /* or NULL */
    uint64_t started, ended; /* on the scale of clock_now */
    uint64_t size;           /* the bytes that it moved, or 0 */
    uint32_t track;          /* its row; 0 means the calling thread's */
};

bool trace_is_on(void);

/* Both do nothing unless the trace is on. */
void trace_add(const struct trace_span *span);

/* Adds a build step that the calling thread has just ended. `detail` may be NULL. */
void trace_build(const char *name, const char *detail, uint64_t started);
