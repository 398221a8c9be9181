/* Allocates the CPU device's memory: huge pages for large buffers, of which a few freed ones are cached. */
#pragma once

#include "base/common.h"

/* Called once, before the other functions. `memory_size` is what the process may use. */
void cpu_memory_start(uint64_t memory_size);

/* Returns memory that is aligned to 128 bytes, or NULL if there is no room. */
void *cpu_memory_allocate(uint64_t size);
void cpu_memory_free(void *memory, uint64_t size);

/* Frees an allocation of at least 64 KiB like cpu_memory_free, but never caches it. */
void cpu_memory_unmap(void *memory, uint64_t size);
