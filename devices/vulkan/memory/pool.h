/* The memory of one use on one device. A pool gets chunks from the driver, each with one buffer that spans
 * it, and divides them among allocations. */
#pragma once

#include "devices/common/allocation_cache.h"
#include "devices/common/suballocator.h"
#include "devices/vulkan/discovery/physical.h"

struct adapter;

struct pool {
    struct adapter *adapter;
    enum memory_use use;
    struct allocation_cache empty_chunks;

    struct mutex lock; /* Guards what follows. Nothing is called under it but the allocator of the host. */
    struct suballocator ranges;
    void *mapped_chunks; /* A search tree of the chunks that the host can reach, by their pointers. */
};

void pool_init(struct pool *pool, struct adapter *adapter, enum memory_use use);

/* The memory has a host pointer, unless it is USE_DEVICE of a device that is not integrated. These two enter
 * the adapter by themselves if they must. */
VkResult pool_allocate(struct pool *pool, uint64_t size, struct device_memory *memory);
void pool_free(struct device_memory memory);

/* A byte as the device's commands name it. */
struct buffer_place {
    VkBuffer buffer;
    uint64_t offset, address;
};

/* Returns the place of a byte of memory that came from pool_allocate. */
struct buffer_place pool_place(struct device_memory memory, uint64_t offset);

/* Finds the place of a host pointer. Returns false unless it points into the pool's memory. */
bool pool_find(struct pool *pool, const void *pointer, struct buffer_place *place);
