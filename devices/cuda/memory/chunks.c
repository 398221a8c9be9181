/* A chunk is known by its address, and is freed with its last block. */
#include "devices/cuda/memory/chunks.h"

#include "devices/cuda/gpu.h"

/* From the smallest block on, size classes are multiples of 64 KiB, and so are offsets. Atomics on a table
 * that is less aligned are slower. */
enum { CHUNK_SIZE = 64 << 20, SMALLEST_BLOCK = 256 << 10, LARGEST_BLOCK = CHUNK_SIZE / 4 };

/* The gaps in chunks are lost to larger blocks, so all chunks together get only this fraction of the memory.
 */
enum { MEMORY_FRACTION = 16 };

void chunks_init(struct gpu_chunks *chunks)
{
    mutex_init(&chunks->lock, LOCK_DEVICE_FREE_LISTS);
    suballocator_init(&chunks->ranges);
}

static bool count_chunk(struct gpu *gpu)
{
    uint64_t memory_size = gpu->device.capabilities.memory_size;
    bool fits = (gpu->device_size += CHUNK_SIZE) <= memory_size;
    return (gpu->chunks.size += CHUNK_SIZE) <= memory_size / MEMORY_FRACTION && fits;
}

/* `address` is 0 if the chunk was only counted. */
static void free_chunk(struct gpu *gpu, uint64_t address)
{
    if (address)
        cu.free(address);
    gpu->chunks.size -= CHUNK_SIZE;
    gpu->device_size -= CHUNK_SIZE;
}

static struct subrange *take_from_new_chunk(struct gpu *gpu, uint64_t size)
{
    struct subrange *range = NULL;
    uint64_t address = 0;
    if (count_chunk(gpu) && cu.allocate(&address, CHUNK_SIZE) == CU_SUCCESS) {
        mutex_lock(&gpu->chunks.lock);
        range = suballocator_add(&gpu->chunks.ranges, host_pointer_at(address), CHUNK_SIZE, size);
        mutex_unlock(&gpu->chunks.lock);
    }
    if (!range)
        free_chunk(gpu, address);
    return range;
}

bool chunks_take(struct gpu *gpu, uint64_t size, struct device_memory *memory)
{
    if (size < SMALLEST_BLOCK || size > LARGEST_BLOCK)
        return false;
    mutex_lock(&gpu->chunks.lock);
    struct subrange *range = suballocator_take(&gpu->chunks.ranges, size);
    mutex_unlock(&gpu->chunks.lock);
    if (!range)
        range = take_from_new_chunk(gpu, size);
    if (range)
        *memory = (struct device_memory){.address = (uintptr_t)range->chunk + range->offset, .handle = range};
    return range;
}

void chunks_give(struct gpu *gpu, struct device_memory memory)
{
    struct subrange *range = memory.handle;
    uint64_t address = (uintptr_t)range->chunk;
    mutex_lock(&gpu->chunks.lock);
    bool is_empty = suballocator_give(&gpu->chunks.ranges, range);
    mutex_unlock(&gpu->chunks.lock);
    if (is_empty)
        free_chunk(gpu, address);
}
