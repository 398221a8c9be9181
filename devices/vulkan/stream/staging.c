/* Runs the copies and fills that touch ordinary host memory. A copy to or from a discrete GPU passes through
 * mapped memory (devices/common/staged_copy.h), and the host does the others itself. */
#include "devices/vulkan/stream/staging.h"

#include "base/thread.h"
#include "devices/common/host_copy.h"
#include "devices/common/region.h"
#include "devices/common/staged_copy.h"
#include "devices/vulkan/commands/transfer.h"
#include "devices/vulkan/memory/memory.h"
#include "devices/vulkan/stream/progress.h"

/* An upload of this size goes into its batch along with the command, so nothing waits for it. */
enum { MAX_INLINE_UPLOAD = 64 << 10 };

struct vulkan_engine {
    struct copy_engine engine;
    struct device_stream *stream;
    VkResult result;                /* The first failure. */
    uint64_t values[STAGING_SLOTS]; /* The end of each slot's copy, on the stream's timeline. */
};

/* A blocking upload waits anyway, and the host is then quicker than the device if it can reach the target. */
bool vulkan_needs_staging(struct adapter *adapter, const struct device_op *op)
{
    const struct device_memory *to = &op->copy.to.memory;
    if (op->kind == OP_COPY && to->handle && region_bytes(op->copy.size) <= MAX_INLINE_UPLOAD &&
        !(op->is_blocking && to->host))
        return false;
    return transfer_reaches_pageable(adapter, op);
}

static bool note_result(struct vulkan_engine *vulkan, VkResult result)
{
    if (!vulkan->result)
        vulkan->result = result;
    return result == VK_SUCCESS;
}

static bool start_slot(struct copy_engine *engine, unsigned slot, const struct copy_op *copy, bool is_last)
{
    (void)is_last;
    struct vulkan_engine *vulkan = CONTAINER_OF(engine, struct vulkan_engine, engine);
    struct device_stream *stream = vulkan->stream;
    mutex_lock(&stream->lock);
    VkResult result = timeline_submit_copy(&stream->timeline, copy);
    vulkan->values[slot] = stream->timeline.submitted_value;
    mutex_unlock(&stream->lock);
    return note_result(vulkan, result);
}

static bool wait_for_slot(struct copy_engine *engine, unsigned slot)
{
    struct vulkan_engine *vulkan = CONTAINER_OF(engine, struct vulkan_engine, engine);
    return note_result(vulkan, vulkan_await(vulkan->stream, vulkan->values[slot]));
}

static VkResult copy_through_buffer(struct device_stream *stream, const struct copy_op *copy)
{
    struct device_memory buffer;
    VK_TRY(pool_allocate(&stream->adapter->pools[USE_HOST], staged_copy_buffer_size(copy), &buffer));
    struct vulkan_engine vulkan = {.engine = {start_slot, wait_for_slot}, .stream = stream};
    staged_copy_run(&vulkan.engine, copy, buffer);
    pool_free(buffer);
    return vulkan.result;
}

static VkResult await_earlier_ops(struct device_stream *stream)
{
    mutex_lock(&stream->lock);
    VkResult result = timeline_submit(&stream->timeline);
    uint64_t value = stream->timeline.submitted_value;
    mutex_unlock(&stream->lock);
    return result ? result : vulkan_await(stream, value);
}

VkResult vulkan_run_staged(struct device_stream *stream, struct device_op *op)
{
    const struct copy_op *copy = &op->copy;
    bool uses_device =
        op->kind == OP_COPY && !(copy->from.memory.host && copy->to.memory.host) && region_bytes(copy->size);
    if (op->timed || !uses_device)
        VK_TRY(await_earlier_ops(stream));

    op->started = clock_now();
    if (uses_device)
        VK_TRY(copy_through_buffer(stream, copy));
    else if (op->kind == OP_COPY)
        host_copy(copy, false);
    else
        region_fill(&op->fill, 0, region_bytes(op->fill.size), false);
    op->ended = clock_now();
    return VK_SUCCESS;
}
