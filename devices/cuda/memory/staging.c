/* Runs the copies and fills that touch pageable host memory. A copy to or from the GPU passes through pinned
 * memory (devices/common/staged_copy.h), and the host does the others itself. */
#include "devices/cuda/memory/staging.h"

#include "base/thread.h"
#include "devices/common/host_copy.h"
#include "devices/common/region.h"
#include "devices/common/staged_copy.h"
#include "devices/cuda/memory/copy.h"
#include "devices/cuda/memory/memory.h"
#include "devices/cuda/stream/events.h"

#include <string.h>

/* The driver takes an upload of this size along with the command, and does not wait. */
enum { MAX_INLINE_UPLOAD = 64 << 10 };

/* The bytes of a tiny download arrive well before the driver reports its end. Its slot is therefore filled
 * with a sentinel and polled: once every byte has changed, all have arrived. If the data holds the sentinel,
 * the poll times out and the driver is asked. */
enum { MAX_POLLED_BYTES = 32, SENTINEL = 0xA5, POLL_NANOSECONDS = 15000 };

struct cuda_engine {
    struct copy_engine engine;
    struct gpu *gpu;
    cu_stream stream;
    cu_result result; /* The first failure. */

    /* Where a tiny download arrives, which is the first slot. The size is 0 for any other copy. */
    void *polled;
    uint64_t polled_size;

    /* The end of each slot's copy. The last chunk has none, since the stream ends with it. */
    cu_event events[STAGING_SLOTS];
};

bool staging_is_needed(const struct device_op *op)
{
    if (op->kind == OP_COPY && !op->copy.to.memory.host) {
        struct copy_op joined = region_join(&op->copy);
        if (joined.size[1] * joined.size[2] == 1 && joined.size[0] <= MAX_INLINE_UPLOAD)
            return false;
    }
    return copy_reaches_pageable(op);
}

static bool poll_for_arrival(const _Atomic uint8_t *bytes, uint64_t size)
{
    uint64_t arrived = 0;
    for (uint64_t since = clock_now(); arrived < size && clock_now() - since < POLL_NANOSECONDS;)
        while (arrived < size && bytes[arrived] != SENTINEL)
            arrived++;
    return arrived == size;
}

static bool note_result(struct cuda_engine *cuda, cu_result result)
{
    if (!cuda->result)
        cuda->result = result;
    return result == CU_SUCCESS;
}

static bool start_slot(struct copy_engine *engine, unsigned slot, const struct copy_op *copy, bool is_last)
{
    struct cuda_engine *cuda = CONTAINER_OF(engine, struct cuda_engine, engine);
    memset(cuda->polled, SENTINEL, cuda->polled_size);
    cuda->events[slot] = NULL;
    cu_result result = copy_issue(cuda->gpu, cuda->stream, copy);
    if (!result && !is_last)
        result = events_record(cuda->gpu, cuda->stream, false, &cuda->events[slot]);
    return note_result(cuda, result);
}

static bool wait_for_slot(struct copy_engine *engine, unsigned slot)
{
    struct cuda_engine *cuda = CONTAINER_OF(engine, struct cuda_engine, engine);
    if (cuda->polled_size && poll_for_arrival(cuda->polled, cuda->polled_size))
        return true;
    return note_result(cuda, events_await(cuda->gpu, cuda->stream, cuda->events[slot]));
}

static cu_result copy_through_pinned(struct gpu *gpu, cu_stream stream, const struct copy_op *copy)
{
    uint64_t size = region_bytes(copy->size), buffer_size = staged_copy_buffer_size(copy);
    struct device_memory buffer;
    if (cuda_allocate(&gpu->device, MEMORY_HOST, buffer_size, &buffer) != DEVICE_OK) {
        CU_TRY(events_await(gpu, stream, NULL)); /* This reports a fault, which also fails allocations. */
        /* No more memory can be pinned, so the driver stages the copy, more slowly, in its own. */
        CU_TRY(copy_issue(gpu, stream, copy));
        return events_await(gpu, stream, NULL);
    }
    bool is_tiny_download = copy->to.memory.host && size <= MAX_POLLED_BYTES;
    struct cuda_engine cuda = {.engine = {start_slot, wait_for_slot},
                               .gpu = gpu,
                               .stream = stream,
                               .polled = buffer.host,
                               .polled_size = is_tiny_download ? size : 0};
    bool is_ok = staged_copy_run(&cuda.engine, copy, buffer);
    cuda_free(&gpu->device, MEMORY_HOST, buffer_size, buffer);
    return is_ok ? CU_SUCCESS : cuda.result;
}

cu_result staging_run(struct gpu *gpu, cu_stream stream, const struct device_op *op)
{
    const struct copy_op *copy = &op->copy;
    if (op->kind == OP_COPY && !(copy->from.memory.host && copy->to.memory.host) && region_bytes(copy->size))
        return copy_through_pinned(gpu, stream, copy);
    CU_TRY(events_await(gpu, stream, NULL));
    if (op->kind == OP_COPY)
        host_copy(copy, false);
    else
        region_fill(&op->fill, 0, region_bytes(op->fill.size), false);
    return CU_SUCCESS;
}
