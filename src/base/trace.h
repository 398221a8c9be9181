/* The timeline that WEFT_TRACE=FILE asks for, in the Trace Event format that Perfetto opens. */
#pragma once

#include "base/common.h"

struct trace_span {
    const char *category; /* "kernel", "transfer" or "build" */
    const char *name;
    const char *device;      /* It may be NULL. */
    const char *detail;      /* It may be NULL. */
    uint64_t started, ended; /* The times are on the scale of clock_now. */
    uint64_t size;           /* The number of bytes that it moved, or 0. */
    uint32_t track;          /* Its row in the timeline; 0 means that of the calling thread. */
    const char *variant;     /* The name under which a kernel's variant is saved. It may be NULL or empty. */
};

bool trace_is_on(void);

/* Adds a span, if the trace is on. */
void trace_add(const struct trace_span *span);

/* Adds a build step that the calling thread has just ended, if the trace is on. `detail` may be NULL. */
void trace_build(const char *name, const char *detail, uint64_t started);
