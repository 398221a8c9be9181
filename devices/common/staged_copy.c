/* Splits a staged copy into chunks, and overlaps the host's part of each with the copy engine's part of
 * others. */
#include "devices/common/staged_copy.h"

#include "base/assert.h"
#include "devices/common/host_copy.h"
#include "devices/common/region.h"

enum { SMALL_CHUNK = 64 << 10, MEDIUM_CHUNK = 512 << 10, LARGE_CHUNK = 8 << 20 };

struct ring {
    struct copy_engine *engine;
    struct device_memory buffer;
    uint64_t slot_size;
    struct region_chunks chunks;
    bool is_upload;
    struct {
        bool is_busy;           /* The engine has been started on the slot, and not yet waited for. */
        struct copy_op by_host; /* The host's half of the chunk: into the slot, or out of it. */
    } slots[STAGING_SLOTS];
};

static uint64_t chunk_size(const struct copy_op *copy)
{
    uint64_t size = region_bytes(copy->size);
    if (size <= SMALL_CHUNK)
        return SMALL_CHUNK;
    return size < 2 * LARGE_CHUNK ? MEDIUM_CHUNK : LARGE_CHUNK;
}

uint64_t staged_copy_buffer_size(const struct copy_op *copy)
{
    return STAGING_SLOTS * chunk_size(copy);
}

static bool start_chunk(struct ring *ring, unsigned slot, uint64_t index)
{
    WEFT_ASSERT(!ring->slots[slot].is_busy);
    struct copy_op in = region_chunk(&ring->chunks, index), out = in;
    in.to = out.from = (struct memory_region){.memory = ring->buffer,
                                              .offset = slot * ring->slot_size,
                                              .row_pitch = in.size[0],
                                              .slice_pitch = in.size[0] * in.size[1]};
    ring->slots[slot].by_host = ring->is_upload ? in : out;
    ring->slots[slot].is_busy = true;

    /* An upload goes through the processor's cache, since the engine reads it soon and can read it there. */
    if (ring->is_upload)
        host_copy(&in, false);
    return ring->engine->start(ring->engine, slot, ring->is_upload ? &out : &in,
                               index + 1 == ring->chunks.count);
}

static bool end_chunk(struct ring *ring, unsigned slot)
{
    if (!ring->slots[slot].is_busy)
        return true;
    ring->slots[slot].is_busy = false;
    if (!ring->engine->wait(ring->engine, slot))
        return false;
    if (!ring->is_upload)
        host_copy(&ring->slots[slot].by_host, ring->slot_size == LARGE_CHUNK);
    return true;
}

bool staged_copy_run(struct copy_engine *engine, const struct copy_op *copy, struct device_memory buffer)
{
    WEFT_ASSERT(region_bytes(copy->size) > 0 && !copy->from.memory.host != !copy->to.memory.host);
    uint64_t slot_size = chunk_size(copy);
    struct ring ring = {.engine = engine,
                        .buffer = buffer,
                        .slot_size = slot_size,
                        .chunks = region_split(copy, slot_size),
                        .is_upload = copy->from.memory.host != NULL};

    /* The loop goes once more round the ring after the last chunk, to drain it. */
    bool is_ok = true;
    for (uint64_t index = 0; index < ring.chunks.count + STAGING_SLOTS; index++) {
        unsigned slot = index % STAGING_SLOTS;
        if (!end_chunk(&ring, slot))
            is_ok = false;
        if (is_ok && index < ring.chunks.count)
            is_ok = start_chunk(&ring, slot, index);
    }
    return is_ok;
}
