/* The CPU device's memory: huge pages for large buffers, and a few freed ones kept for the next request. */
#pragma once

#include "base/common.h"

/* Called once, first. `memory_size` is what the process may use. */
void cpu_memory_start(uint64_t memory_size);

/* Aligned to 128 bytes. Returns NULL if there is no room. */
void *cpu_memory_allocate(uint64_t size);
void cpu_memory_free(void *memory, uint64_t size);

/* Returns an allocation of at least 64 KiB to the system, where cpu_memory_free may keep it for reuse. */
void cpu_memory_unmap(void *memory, uint64_t size);
