/* Keeps freed blocks of memory for the next allocation of the same size, for back ends whose system is slow
 * to allocate or to free. When the cache is over a limit, its oldest blocks are released. */
#pragma once

#include "base/mutex.h"
#include "devices/device.h"

enum { MAX_CACHED_BLOCKS = 256 };

struct cached_block {
    struct device_memory memory;
    uint64_t size;
};

struct allocation_cache;

/* Gives a block back to the system. It is called without the cache's lock. */
typedef void release_block_function(struct allocation_cache *cache, struct cached_block block);

struct allocation_cache {
    size_t max_count; /* From 1 to MAX_CACHED_BLOCKS. */
    uint64_t max_bytes;

    release_block_function *release;

    struct mutex lock;                             /* Guards what follows. */
    struct cached_block blocks[MAX_CACHED_BLOCKS]; /* The oldest is first. */
    size_t count;
    uint64_t bytes;
};

void allocation_cache_init(struct allocation_cache *cache, size_t max_count, uint64_t max_bytes,
                           release_block_function *release);

/* Takes the newest block of exactly this size. Returns false if there is none. */
bool allocation_cache_take(struct allocation_cache *cache, uint64_t size, struct device_memory *memory);

/* Keeps the block, or releases it if it is larger than the whole cache may be. */
void allocation_cache_put(struct allocation_cache *cache, struct cached_block block);

/* Releases all blocks. */
void allocation_cache_empty(struct allocation_cache *cache);
