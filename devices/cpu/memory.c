/* Small buffers come from malloc. A large one is a mapping that starts on a huge page. */
#include "devices/cpu/memory.h"

#include "base/mutex.h"
#include "base/os.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 128,
    LEAST_MAPPED = 64 << 10,
    HUGE_PAGE = 2 << 20,
    MOST_KEPT = 32,
    MOST_KEPT_BYTES = 512 << 20,

    /* Buffers start at different offsets, or equal indices into them would all compete for one cache set. */
    COLOURS = 16,
    COLOUR_STEP = 4096 + 256,
};

struct mapping {
    char *start;
    uint64_t length;
};

/* Guards the kept mappings, which are ordered from oldest to newest. */
static struct mutex lock = MUTEX_INITIALIZER(LOCK_DEVICE_FREE_LISTS);
static struct mapping kept[MOST_KEPT];
static size_t kept_count;
static uint64_t kept_bytes, most_kept_bytes;

static void take_lock(void)
{
    mutex_lock(&lock);
}

static void release_lock(void)
{
    mutex_unlock(&lock);
}

void cpu_memory_start(uint64_t memory_size)
{
    most_kept_bytes = MIN(memory_size / 16, MOST_KEPT_BYTES);
    pthread_atfork(take_lock, release_lock, release_lock);
}

/* A huge page costs less to fault in than a few dozen small ones, so one that is half used pays. */
static uint64_t mapping_length(uint64_t size)
{
    uint64_t length = round_up(size + (uint64_t)COLOURS * COLOUR_STEP, LEAST_MAPPED);
    return length % HUGE_PAGE >= HUGE_PAGE / 2 ? round_up(length, HUGE_PAGE) : length;
}

static struct mapping remove_kept(size_t index)
{
    struct mapping mapping = kept[index];
    kept_count--;
    kept_bytes -= mapping.length;
    memmove(&kept[index], &kept[index + 1], (kept_count - index) * sizeof *kept);
    return mapping;
}

static char *reuse(uint64_t length)
{
    char *start = NULL;
    take_lock();
    for (size_t i = kept_count; i-- && !start;)
        if (kept[i].length == length)
            start = remove_kept(i).start;
    release_lock();
    return start;
}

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

/* Programs read flags and counters that nothing has set, and a GPU's fresh memory gives them zeros. */
static void *allocate_small(uint64_t size)
{
    enum { LARGEST_CLEARED = 1024 };
    void *memory = aligned_alloc(ALIGNMENT, round_up(size + 1, ALIGNMENT));
    return memory && size <= LARGEST_CLEARED ? memset(memory, 0, size) : memory;
}

void *cpu_memory_allocate(uint64_t size)
{
    static atomic_uint next_colour;
    if (size < LEAST_MAPPED)
        return allocate_small(size);
    if (size > INT64_MAX)
        return NULL;

    uint64_t length = mapping_length(size);
    char *start = reuse(length);
    if (!start)
        start = map(length);
    return start ? start + (size_t)(next_colour++ % COLOURS) * COLOUR_STEP : NULL;
}

static struct mapping mapping_of(void *memory, uint64_t size)
{
    return (struct mapping){(char *)memory - (uintptr_t)memory % HUGE_PAGE, mapping_length(size)};
}

void cpu_memory_unmap(void *memory, uint64_t size)
{
    struct mapping mapping = mapping_of(memory, size);
    os_unmap(mapping.start, mapping.length);
}

void cpu_memory_free(void *memory, uint64_t size)
{
    if (size < LEAST_MAPPED) {
        free(memory);
        return;
    }
    struct mapping mapping = mapping_of(memory, size);
    struct mapping dropped[MOST_KEPT];
    size_t dropped_count = 0;
    if (mapping.length > most_kept_bytes) {
        dropped[dropped_count++] = mapping;
    } else {
        take_lock();
        while (kept_count == MOST_KEPT || kept_bytes + mapping.length > most_kept_bytes)
            dropped[dropped_count++] = remove_kept(0);
        kept[kept_count++] = mapping;
        kept_bytes += mapping.length;
        release_lock();
    }
    for (size_t i = 0; i < dropped_count; i++)
        os_unmap(dropped[i].start, dropped[i].length);
}
