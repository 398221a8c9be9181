/* Allocates memory, and pools what is freed: the driver takes 100 microseconds or more to allocate, and waits
 * for the whole GPU to free. */
#include "devices/cuda/memory/memory.h"

#include <string.h>

enum { SMALLEST_BLOCK = 512, LARGE_PAGE = 2 << 20, USUAL_RESERVE = 1 << 30 };

static uint64_t block_size(uint64_t size)
{
    if (size >= LARGE_PAGE)
        return round_up(size, LARGE_PAGE);
    uint64_t step = SMALLEST_BLOCK;
    while (step * 8 < size)
        step *= 2;
    return round_up(MAX(size, 1), step);
}

/* The reserve is for the context, with its code and stacks, and for a display and other processes. */
uint64_t cuda_largest_allocation(uint64_t installed, uint64_t allowed)
{
    uint64_t reserve = MAX(installed / 16, MIN(installed / 4, USUAL_RESERVE));
    uint64_t size = MIN(installed - reserve, allowed);
    return size < LARGE_PAGE ? size : size - size % LARGE_PAGE;
}

/* What a pool may keep from other users of the machine. */
static uint64_t pool_limit(const struct gpu *gpu, enum memory_kind kind)
{
    return gpu->device.capabilities.memory_size / (kind == MEMORY_DEVICE ? 32 : 64);
}

static struct pool_block remove_block(struct memory_pool *pool, size_t index)
{
    struct pool_block block = pool->blocks[index];
    pool->size -= block.size;
    pool->count--;
    memmove(&pool->blocks[index], &pool->blocks[index + 1], (pool->count - index) * sizeof block);
    return block;
}

static bool take_from_pool(struct gpu *gpu, enum memory_kind kind, uint64_t size, uint64_t *address)
{
    struct memory_pool *pool = &gpu->pools[kind];
    mutex_lock(&gpu->lock);
    size_t after = pool->count;
    while (after && pool->blocks[after - 1].size != size)
        after--;
    if (after)
        *address = remove_block(pool, after - 1).address;
    mutex_unlock(&gpu->lock);
    return after;
}

static bool is_pinned(const struct gpu *gpu, enum memory_kind kind)
{
    return kind == MEMORY_HOST || (kind == MEMORY_SHARED && !gpu->has_managed_memory);
}

static void release(struct gpu *gpu, enum memory_kind kind, struct pool_block block)
{
    if (gpu_enter(gpu))
        return;
    if (is_pinned(gpu, kind))
        cu.free_pinned((void *)block.address);
    else
        cu.free(block.address);
    if (!is_pinned(gpu, kind))
        gpu->device_size -= block.size;
    if (kind == MEMORY_SHARED && gpu->has_managed_memory)
        gpu->managed_size -= block.size;
    gpu_leave();
}

/* Releases the oldest blocks until the pool is within both limits, and returns with the lock held. */
static void trim_and_lock(struct gpu *gpu, enum memory_kind kind, size_t most_blocks, uint64_t most_bytes)
{
    struct memory_pool *pool = &gpu->pools[kind];
    mutex_lock(&gpu->lock);
    while (pool->count > most_blocks || pool->size > most_bytes) {
        struct pool_block oldest = remove_block(pool, 0);
        mutex_unlock(&gpu->lock);
        release(gpu, kind, oldest);
        mutex_lock(&gpu->lock);
    }
}

void cuda_empty_pools(struct gpu *gpu)
{
    for (enum memory_kind kind = MEMORY_DEVICE; kind <= MEMORY_SHARED; kind++) {
        trim_and_lock(gpu, kind, 0, 0);
        mutex_unlock(&gpu->lock);
    }
}

/* The driver grants any amount, and may hang once that is touched. Earlier blocks count as not yet touched.
 */
static cu_result allocate_managed(struct gpu *gpu, uint64_t size, uint64_t *address)
{
    size_t left = 0, total = 0;
    CU_TRY(cu.memory_left(&left, &total));
    cu_result result = (gpu->managed_size += size) > left
                           ? CU_OUT_OF_MEMORY
                           : cu.allocate_managed(address, size, CU_ATTACH_GLOBAL);
    if (result)
        gpu->managed_size -= size;
    return result;
}

static cu_result allocate_on_gpu(struct gpu *gpu, enum memory_kind kind, uint64_t size, uint64_t *address)
{
    cu_result result = CU_OUT_OF_MEMORY;
    if ((gpu->device_size += size) <= gpu->device.capabilities.memory_size)
        result = kind == MEMORY_DEVICE ? cu.allocate(address, size) : allocate_managed(gpu, size, address);
    if (result)
        gpu->device_size -= size;
    return result;
}

static cu_result allocate_fresh(struct gpu *gpu, enum memory_kind kind, uint64_t size, uint64_t *address)
{
    if (!is_pinned(gpu, kind))
        return allocate_on_gpu(gpu, kind, size, address);
    void *pointer = NULL;
    CU_TRY(cu.allocate_pinned(&pointer, size, CU_HOST_PORTABLE_AND_MAPPED));
    *address = (uint64_t)pointer;
    return CU_SUCCESS;
}

static enum device_status allocate_block(struct device *device, enum memory_kind kind, uint64_t size,
                                         uint64_t *address)
{
    struct gpu *gpu = gpu_of(device);
    if (process_is_forked())
        return DEVICE_FAULT;
    if (size > device->capabilities.memory_size)
        return DEVICE_NO_MEMORY;
    size = block_size(size);
    if (take_from_pool(gpu, kind, size, address))
        return DEVICE_OK;

    cu_result result = gpu_enter(gpu);
    if (result)
        return gpu_status(result);
    result = allocate_fresh(gpu, kind, size, address);
    if (result == CU_OUT_OF_MEMORY) {
        cuda_empty_pools(gpu);
        result = allocate_fresh(gpu, kind, size, address);
    }
    gpu_leave();
    return gpu_status(result);
}

/* CUDA has one address space for the host and all GPUs. */
enum device_status cuda_allocate(struct device *device, enum memory_kind kind, uint64_t size,
                                 struct device_memory *memory)
{
    uint64_t address = 0;
    enum device_status status = allocate_block(device, kind, size, &address);
    *memory = (struct device_memory){.address = address,
                                     .host = kind == MEMORY_DEVICE ? NULL : host_pointer_at(address)};
    return status;
}

void cuda_free(struct device *device, enum memory_kind kind, uint64_t size, struct device_memory memory)
{
    struct gpu *gpu = gpu_of(device);
    struct memory_pool *pool = &gpu->pools[kind];
    struct pool_block block = {memory.address, block_size(size)};
    if (process_is_forked())
        return;
    if (block.size > pool_limit(gpu, kind)) {
        release(gpu, kind, block);
        return;
    }
    trim_and_lock(gpu, kind, POOL_BLOCKS - 1, pool_limit(gpu, kind) - block.size);
    pool->blocks[pool->count++] = block;
    pool->size += block.size;
    mutex_unlock(&gpu->lock);
}
