/* The memory that the runtime allocates on a Vulkan device. */
#pragma once

#include "devices/vulkan/adapter.h"

/* These implement `allocate` and `free` of struct device_functions. */
enum device_status vulkan_allocate(struct device *device, enum memory_kind kind, uint64_t size,
                                   struct device_memory *memory);
void vulkan_free(struct device *device, enum memory_kind kind, uint64_t size, struct device_memory memory);

/* Finds the start of a region. Returns false for ordinary host memory, which the device cannot reach. */
bool vulkan_locate(struct adapter *adapter, const struct memory_region *region, struct buffer_place *place);

/* Allocates memory that the host writes and the device reads, in the device if there is room. pool_free frees
 * it. */
VkResult vulkan_allocate_upload(struct adapter *adapter, uint64_t size, struct device_memory *memory);
