/* Device, pinned and managed memory. */
#pragma once

#include "devices/cuda/gpu.h"

enum device_status cuda_allocate(struct device *device, enum memory_kind kind, uint64_t size,
                                 struct device_memory *memory);
void cuda_free(struct device *device, enum memory_kind kind, uint64_t size, struct device_memory memory);

/* Gives all pooled memory back to the driver. */
void cuda_empty_pools(struct gpu *gpu);

/* The largest block that can be had on a GPU with `installed` bytes, of which Weft may use `allowed`. */
uint64_t cuda_largest_allocation(uint64_t installed, uint64_t allowed);
