/* Moves ordinary host memory through a ring of pinned slots, a chunk at a time: the host fills or empties one
 * slot while the copy engine works on the others. */
#include "devices/cuda/memory/staging.h"

#include "base/thread.h"
#include "devices/common/host_copy.h"
#include "devices/common/region.h"
#include "devices/cuda/memory/copy.h"
#include "devices/cuda/memory/memory.h"
#include "devices/cuda/stream/events.h"

#include <string.h>

enum {
    INLINE_UPLOAD = 64 << 10, /* the driver takes this much along with the command, and does not wait */
    SMALL_CHUNK = 512 << 10,
    LARGE_CHUNK = 8 << 20,
    SLOTS = 4,
    MOST_WATCHED = 32, /* bytes */
    UNLIKELY_BYTE = 0xA5,
    WATCH_NANOSECONDS = 15000,
};

struct slot {
    uint64_t address;
    bool is_busy;
    cu_event event; /* the end of the engine's copy; the last has none, as the stream ends with it */
    struct copy_op by_host;
};

struct transfer {
    struct gpu *gpu;
    cu_stream stream;
    bool is_upload, is_large;
    struct region_grid chunks;
    struct slot slots[SLOTS];
};

bool staging_is_needed(const struct device_op *op)
{
    if (op->kind == OP_COPY && !op->copy.to.memory.host) {
        struct copy_op joined = region_join(&op->copy);
        if (joined.size[1] * joined.size[2] == 1 && joined.size[0] <= INLINE_UPLOAD)
            return false;
    }
    return copy_reaches_pageable(op);
}

/* The bytes of a tiny download arrive well before the news of its end. Once each has changed, all are there.
 */
static uint64_t watched_size(const struct transfer *transfer)
{
    uint64_t bytes = region_bytes(transfer->chunks.whole.size);
    return !transfer->is_upload && bytes <= MOST_WATCHED ? bytes : 0;
}

static bool see_arrival(const _Atomic uint8_t *bytes, uint64_t size)
{
    uint64_t arrived = 0;
    for (uint64_t since = clock_now(); arrived < size && clock_now() - since < WATCH_NANOSECONDS;)
        while (arrived < size && bytes[arrived] != UNLIKELY_BYTE)
            arrived++;
    return arrived == size;
}

static cu_result start_chunk(const struct transfer *transfer, uint64_t index, struct slot *slot)
{
    struct copy_op in = region_cell(&transfer->chunks, index), out = in;
    in.to = out.from = (struct memory_region){device_memory_at(host_pointer_at(slot->address)), 0, in.size[0],
                                              in.size[0] * in.size[1]};
    slot->by_host = transfer->is_upload ? in : out;
    if (transfer->is_upload)
        host_copy(&slot->by_host, false); /* The engine reads it soon, and from the cache if it is there. */
    memset((void *)slot->address, UNLIKELY_BYTE, watched_size(transfer));
    slot->is_busy = true;
    slot->event = NULL;
    CU_TRY(copy_issue(transfer->gpu, transfer->stream, transfer->is_upload ? &out : &in));
    return index + 1 < transfer->chunks.count
               ? events_record(transfer->gpu, transfer->stream, false, &slot->event)
               : CU_SUCCESS;
}

static cu_result end_chunk(const struct transfer *transfer, struct slot *slot)
{
    if (!slot->is_busy)
        return CU_SUCCESS;
    slot->is_busy = false;
    uint64_t watched = watched_size(transfer);
    if (!watched || !see_arrival((const _Atomic uint8_t *)slot->address, watched))
        CU_TRY(events_await(transfer->gpu, transfer->stream, slot->event));
    if (!transfer->is_upload)
        host_copy(&slot->by_host, transfer->is_large);
    return CU_SUCCESS;
}

/* Even after a failure it waits for the engine to let go of the slots. */
static cu_result move_chunks(struct transfer *transfer)
{
    cu_result result = CU_SUCCESS;
    for (uint64_t index = 0; index < transfer->chunks.count + SLOTS; index++) {
        struct slot *slot = &transfer->slots[index % SLOTS];
        cu_result ending = end_chunk(transfer, slot);
        result = result ? result : ending;
        if (!result && index < transfer->chunks.count)
            result = start_chunk(transfer, index, slot);
    }
    return result;
}

static cu_result run_transfer(struct gpu *gpu, cu_stream stream, const struct copy_op *copy)
{
    uint64_t size = region_bytes(copy->size);
    struct device_memory memory;
    uint64_t chunk = size <= INLINE_UPLOAD    ? INLINE_UPLOAD
                     : size < 2 * LARGE_CHUNK ? SMALL_CHUNK
                                              : LARGE_CHUNK;
    if (cuda_allocate(&gpu->device, MEMORY_HOST, SLOTS * chunk, &memory) != DEVICE_OK)
        return CU_NO_HOST_MEMORY;
    struct transfer transfer = {gpu, stream, copy->from.memory.host != NULL, chunk == LARGE_CHUNK,
                                .chunks = region_cut(copy, chunk)};
    for (size_t i = 0; i < SLOTS; i++)
        transfer.slots[i].address = memory.address + i * chunk;
    cu_result result = move_chunks(&transfer);
    cuda_free(&gpu->device, MEMORY_HOST, SLOTS * chunk, memory);
    return result;
}

cu_result staging_run(struct gpu *gpu, cu_stream stream, const struct device_op *op)
{
    const struct copy_op *copy = &op->copy;
    if (op->kind == OP_COPY && !(copy->from.memory.host && copy->to.memory.host) && region_bytes(copy->size))
        return run_transfer(gpu, stream, copy);
    CU_TRY(events_await(gpu, stream, NULL));
    if (op->kind == OP_COPY)
        host_copy(copy, false);
    else
        region_fill(&op->fill, 0, region_bytes(op->fill.size), false);
    return CU_SUCCESS;
}
