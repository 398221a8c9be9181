/* Allocates from the pools, within the device's stated size. Some drivers would grant more than the device
 * has, and then move memory in and out. */
#include "devices/vulkan/memory/memory.h"

static uint64_t counted_size(const struct device *device, enum memory_kind kind, uint64_t size)
{
    return kind == MEMORY_DEVICE || device->capabilities.is_integrated ? size : 0;
}

enum device_status vulkan_allocate(struct device *device, enum memory_kind kind, uint64_t size,
                                   struct device_memory *memory)
{
    WEFT_ASSERT(kind != MEMORY_SHARED);
    struct adapter *adapter = adapter_of(device);
    if (process_is_forked() || adapter->is_lost)
        return DEVICE_FAULT;
    if (size > device->capabilities.max_allocation)
        return DEVICE_NO_MEMORY;

    uint64_t counted = counted_size(device, kind, size);
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if ((adapter->used_size += counted) <= device->capabilities.memory_size || !counted)
        result = pool_allocate(&adapter->pools[kind == MEMORY_DEVICE ? USE_DEVICE : USE_HOST], size, memory);
    if (result)
        adapter->used_size -= counted;
    return loader_status(result);
}

void vulkan_free(struct device *device, enum memory_kind kind, uint64_t size, struct device_memory memory)
{
    if (process_is_forked())
        return;
    pool_free(memory);
    adapter_of(device)->used_size -= counted_size(device, kind, size);
}

/* A region without a handle may still be a mapping of a buffer, which applications use as pinned memory. */
bool vulkan_locate(struct adapter *adapter, const struct memory_region *region, struct buffer_place *place)
{
    if (!region->memory.handle)
        return pool_find(&adapter->pools[USE_HOST], region_host(region), place);
    *place = pool_place(region->memory, region->offset);
    return true;
}

VkResult vulkan_allocate_upload(struct adapter *adapter, uint64_t size, struct device_memory *memory)
{
    VkResult result = pool_allocate(&adapter->pools[USE_UPLOAD], size, memory);
    return loader_status(result) == DEVICE_NO_MEMORY ? pool_allocate(&adapter->pools[USE_HOST], size, memory)
                                                     : result;
}
