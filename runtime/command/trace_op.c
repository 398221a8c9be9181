/* Describes ops as spans of the timeline. */
#include "runtime/command/trace_op.h"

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

void trace_op(cl_device_id device, cl_command_queue queue, cl_command_type type, const struct device_op *op)
{
    char range[128];

    if (!trace_is_on() || op->kind == OP_NOTHING || type == CL_COMMAND_SVM_FREE)
        return;

    /* Each queue has a track, and so do the migrations of each device. Their numbers are above all thread
     * ids. */
    struct trace_span span = {
        "transfer", .device = device_capabilities(device)->name, .started = op->started, .ended = op->ended,
        .track = 1 << 30 | (uint32_t)((queue ? (uintptr_t)queue : (uintptr_t)device) >> 4 & 0x3fffffff)};
    if (op->kind == OP_COPY) {
        span.name = copy_name(type);
        span.size = op->copy.size[0] * op->copy.size[1] * op->copy.size[2];
    } else if (op->kind == OP_MIGRATE) {
        span.name = "migrate";
        span.size = op->migrate.size;
    } else if (op->kind == OP_WAIT || op->kind == OP_SIGNAL) {
        span.name = op->kind == OP_WAIT ? "wait for semaphore" : "signal semaphore";
    } else if (op->kind == OP_FILL) {
        span.name = "fill";
        span.size = op->fill.size[0] * op->fill.size[1] * op->fill.size[2];
    } else if (op->kind == OP_LAUNCH) {
        print_range(range, sizeof range, op->launch.block);
        span.category = "kernel";
        span.name = op->launch.kernel->name;
        span.detail = range;
        span.variant = op->launch.saved_name;
    } else if (type == CL_COMMAND_ACQUIRE_GL_OBJECTS || type == CL_COMMAND_RELEASE_GL_OBJECTS) {
        span.name = type == CL_COMMAND_ACQUIRE_GL_OBJECTS ? "acquire from OpenGL" : "release to OpenGL";
    } else {
        span.category = "kernel";
        span.name = op->kind == OP_REPLAY ? "command buffer" : "native kernel";
    }
    trace_add(&span);
}
