/* Names steps for the timeline. */
#include "runtime/trace_work.h"

#include <inttypes.h>
#include <stdio.h>

static const char *copy_name(cl_command_type type)
{
    switch (type) {
    case 0:                            return "migrate";
    case CL_COMMAND_READ_BUFFER:
    case CL_COMMAND_READ_BUFFER_RECT:  return "read buffer";
    case CL_COMMAND_WRITE_BUFFER:
    case CL_COMMAND_WRITE_BUFFER_RECT: return "write buffer";
    case CL_COMMAND_READ_IMAGE:        return "read image";
    case CL_COMMAND_WRITE_IMAGE:       return "write image";
    default:                           return "copy";
    }
}

static void print_range(char *text, size_t size, const struct launch_header *header)
{
    const uint64_t *global = header->global_size;
    const uint32_t *local = header->enqueued_local_size;

    (void)snprintf(text, size,
                   "global %" PRIu64 "x%" PRIu64 "x%" PRIu64 ", local %" PRIu32 "x%" PRIu32 "x%" PRIu32,
                   global[0], global[1], global[2], local[0], local[1], local[2]);
}

void trace_work(cl_device_id device, cl_command_queue queue, cl_command_type type, const struct work *work)
{
    char range[128];

    if (!trace_is_on() || work->kind == WORK_NOTHING || type == CL_COMMAND_SVM_FREE)
        return;

    /* Each queue has a row, and so have the moves of each device, numbered above all thread ids. */
    struct trace_span span = {
        "transfer", .device = device_capabilities(device)->name, .started = work->started,
        .ended = work->ended,
        .track = 1 << 30 | (uint32_t)((queue ? (uintptr_t)queue : (uintptr_t)device) >> 4 & 0x3fffffff)};
    if (work->kind == WORK_COPY) {
        span.name = copy_name(type);
        span.size = work->copy.size[0] * work->copy.size[1] * work->copy.size[2];
    } else if (work->kind == WORK_FILL) {
        span.name = "fill";
        span.size = work->fill.size[0] * work->fill.size[1] * work->fill.size[2];
    } else if (work->kind == WORK_LAUNCH) {
        print_range(range, sizeof range, work->launch.block);
        span.category = "kernel";
        span.name = work->launch.kernel->name;
        span.detail = range;
    } else {
        span.category = "kernel";
        span.name = work->kind == WORK_REPLAY ? "command buffer" : "native kernel";
    }
    trace_add(&span);
}
