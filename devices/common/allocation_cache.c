/* A cache of freed blocks, as an array in order of age. It is short enough to search linearly. */
#include "devices/common/allocation_cache.h"

#include "base/assert.h"

#include <string.h>

void allocation_cache_init(struct allocation_cache *cache, size_t max_count, uint64_t max_bytes,
                           release_block_function *release)
{
    WEFT_ASSERT(max_count > 0 && max_count <= MAX_CACHED_BLOCKS);
    *cache = (struct allocation_cache){.max_count = max_count, .max_bytes = max_bytes, .release = release};
    mutex_init(&cache->lock, LOCK_DEVICE_FREE_LISTS);
}

static struct cached_block remove_block(struct allocation_cache *cache, size_t index)
{
    WEFT_ASSERT(index < cache->count && cache->blocks[index].size <= cache->bytes);
    struct cached_block block = cache->blocks[index];
    cache->bytes -= block.size;
    cache->count--;
    memmove(&cache->blocks[index], &cache->blocks[index + 1], (cache->count - index) * sizeof block);
    return block;
}

/* Releases the oldest blocks until the cache is within both limits. The caller holds the lock, which is
 * dropped for each release. */
static void shrink(struct allocation_cache *cache, size_t max_count, uint64_t max_bytes)
{
    while (cache->count > max_count || cache->bytes > max_bytes) {
        struct cached_block oldest = remove_block(cache, 0);
        mutex_unlock(&cache->lock);
        cache->release(cache, oldest);
        mutex_lock(&cache->lock);
    }
}

bool allocation_cache_take(struct allocation_cache *cache, uint64_t size, struct device_memory *memory)
{
    bool is_found = false;
    mutex_lock(&cache->lock);
    for (size_t i = cache->count; i > 0 && !is_found; i--) {
        is_found = cache->blocks[i - 1].size == size;
        if (is_found)
            *memory = remove_block(cache, i - 1).memory;
    }
    mutex_unlock(&cache->lock);
    return is_found;
}

void allocation_cache_put(struct allocation_cache *cache, struct cached_block block)
{
    if (block.size > cache->max_bytes) {
        cache->release(cache, block);
        return;
    }
    mutex_lock(&cache->lock);
    shrink(cache, cache->max_count - 1, cache->max_bytes - block.size);
    cache->blocks[cache->count++] = block;
    cache->bytes += block.size;
    mutex_unlock(&cache->lock);
}

void allocation_cache_empty(struct allocation_cache *cache)
{
    mutex_lock(&cache->lock);
    shrink(cache, 0, 0);
    mutex_unlock(&cache->lock);
}
