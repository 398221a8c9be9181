/* Allocates buffers on the CPU. A small one comes from malloc, and a large one is a mapping that starts on
 * a huge page. */
#include "devices/cpu/memory.h"

#include "base/assert.h"
#include "base/mutex.h"
#include "base/os.h"
#include "devices/common/allocation_cache.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 128,
    MIN_MAPPED_SIZE = 64 << 10,
    HUGE_PAGE = 2 << 20,
    MAX_CACHED_MAPPINGS = 32,
    MAX_CACHED_BYTES = 512 << 20,

    /* Buffers start at different offsets, or equal indices into them would all compete for one cache set. */
    COLOURS = 16,
    COLOUR_STEP = 4096 + 256,
};

static struct allocation_cache cache;

static void take_lock(void)
{
    mutex_lock(&cache.lock);
}

static void release_lock(void)
{
    mutex_unlock(&cache.lock);
}

static void unmap_block(struct allocation_cache *unused, struct cached_block block)
{
    (void)unused;
    os_unmap(block.memory.host, block.size);
}

void cpu_memory_start(uint64_t memory_size)
{
    allocation_cache_init(&cache, MAX_CACHED_MAPPINGS, MIN(memory_size / 16, MAX_CACHED_BYTES), unmap_block);
    pthread_atfork(take_lock, release_lock, release_lock);
}

/* Returns the length of the mapping for a buffer, with room for its colour. A huge page costs less to
 * fault in than a few dozen small ones, so a last one that is half used pays. */
static uint64_t mapping_length(uint64_t size)
{
    uint64_t length = round_up(size + (uint64_t)COLOURS * COLOUR_STEP, MIN_MAPPED_SIZE);
    return length % HUGE_PAGE >= HUGE_PAGE / 2 ? round_up(length, HUGE_PAGE) : length;
}

/* Maps more than is needed, and trims the mapping so that it starts on a huge page. */
static char *map(uint64_t length)
{
    char *area = os_map(length + HUGE_PAGE);
    if (!area)
        return NULL;
    uint64_t lead = -(uintptr_t)area % HUGE_PAGE;
    if (lead)
        os_unmap(area, lead);
    os_unmap(area + lead + length, HUGE_PAGE - lead);
    if (length >= HUGE_PAGE)
        os_prefer_huge_pages(area + lead, length);
    return area + lead;
}

/* Tiny buffers are cleared, because programs read flags and counters that nothing has set, and a GPU's
 * fresh memory gives them zeros. */
static void *allocate_small(uint64_t size)
{
    enum { LARGEST_CLEARED = 1024 };
    void *memory = aligned_alloc(ALIGNMENT, round_up(size + 1, ALIGNMENT));
    return memory && size <= LARGEST_CLEARED ? memset(memory, 0, size) : memory;
}

void *cpu_memory_allocate(uint64_t size)
{
    static atomic_uint next_colour;
    if (size < MIN_MAPPED_SIZE)
        return allocate_small(size);
    if (size > INT64_MAX)
        return NULL;

    uint64_t length = mapping_length(size);
    struct device_memory cached;
    char *start = allocation_cache_take(&cache, length, &cached) ? cached.host : map(length);
    return start ? start + (size_t)(next_colour++ % COLOURS) * COLOUR_STEP : NULL;
}

static struct cached_block mapping_of(void *memory, uint64_t size)
{
    char *start = (char *)memory - (uintptr_t)memory % HUGE_PAGE;
    return (struct cached_block){device_memory_at(start), mapping_length(size)};
}

void cpu_memory_unmap(void *memory, uint64_t size)
{
    WEFT_ASSERT(size >= MIN_MAPPED_SIZE);
    unmap_block(&cache, mapping_of(memory, size));
}

void cpu_memory_free(void *memory, uint64_t size)
{
    if (size < MIN_MAPPED_SIZE)
        free(memory);
    else
        allocation_cache_put(&cache, mapping_of(memory, size));
}
