/* Allocates device, pinned and managed memory. */
#pragma once

#include "devices/cuda/gpu.h"

/* Called once, when the GPU's capabilities are known. */
void cuda_memory_init(struct gpu *gpu);

/* These implement `allocate` and `free` of struct device_functions. */
enum device_status cuda_allocate(struct device *device, enum memory_kind kind, uint64_t size,
                                 struct device_memory *memory);
void cuda_free(struct device *device, enum memory_kind kind, uint64_t size, struct device_memory memory);

/* Gives all cached blocks back to the driver. */
void cuda_empty_caches(struct gpu *gpu);
