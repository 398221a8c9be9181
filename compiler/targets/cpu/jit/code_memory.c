/* Packs loaded code into a few large regions, because a process may have only about 65,000 mappings.
 *
 * The system joins neighbouring pages of equal protection into one mapping. So every page of a region is
 * executable and read-only, whether it holds code, constants or nothing, except while an object is being
 * linked in it. Objects share no page, since another thread may be running one of them at that time. */
#include "compiler/targets/cpu/jit/code_memory.h"

#include "base/os.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { REGION_SIZE = 16 << 20 };

/* A region is never unmapped, but its free pages take no memory. */
struct code_region {
    struct code_region *next;
    char *start;
    size_t page_count;
    bool is_taken[];
};

static struct code_region *regions;

static size_t page_size(void)
{
    return sysconf(_SC_PAGESIZE);
}

static struct code_region *create_region(size_t size)
{
    struct code_region *region = calloc(1, sizeof *region + size / page_size());
    char *start = region ? os_reserve_code(size) : NULL;
    if (!start) {
        free(region);
        return NULL;
    }
    region->start = start;
    region->page_count = size / page_size();
    return region;
}

/* Returns the lowest run of free pages that has this size, or NULL. */
static char *find_room(const struct code_region *region, size_t size)
{
    size_t count = size / page_size();
    for (const bool *run = region->is_taken, *end = run + region->page_count;;) {
        run = memchr(run, false, end - run);
        if (!run || (size_t)(end - run) < count)
            return NULL;
        const bool *taken = memchr(run, true, count);
        if (!taken)
            return region->start + (run - region->is_taken) * page_size();
        run = taken;
    }
}

static void mark_pages(struct code_region *region, const char *start, size_t size, bool is_taken)
{
    memset(region->is_taken + (start - region->start) / page_size(), is_taken, size / page_size());
}

static bool protect_as_code(const struct code_block *block)
{
    return !mprotect(block->start, block->size, PROT_READ | PROT_EXEC);
}

static void shrink(struct code_block *block, size_t size)
{
    os_discard_pages(block->start + size, block->size - size);
    mark_pages(block->region, block->start + size, block->size - size, false);
    block->size = size;
}

bool code_block_open(struct code_block *block, size_t capacity)
{
    *block = (struct code_block){.size = round_up(capacity, page_size())};
    for (struct code_region **link = &regions; !block->start; link = &block->region->next) {
        if (!*link)
            *link = create_region(MAX(block->size, (size_t)REGION_SIZE));
        if (!*link)
            return false;
        block->region = *link;
        block->start = find_room(block->region, block->size);
    }
    if (mprotect(block->start, block->size, PROT_READ | PROT_WRITE))
        return false;
    mark_pages(block->region, block->start, block->size, true);
    return true;
}

void *code_block_take(struct code_block *block, size_t size, size_t alignment)
{
    uintptr_t start = (uintptr_t)block->start;
    size_t offset = round_up(start + block->used, MAX(alignment, (size_t)1)) - start;
    if (offset > block->size || size > block->size - offset)
        return NULL;
    block->used = offset + size;
    return block->start + offset;
}

bool code_block_seal(struct code_block *block)
{
    if (!protect_as_code(block))
        return false;
    __builtin___clear_cache(block->start, block->start + block->used);
    shrink(block, round_up(block->used, page_size()));
    return true;
}

/* Pages that stay writable because the protection fails are still fit for the next block. */
void code_block_free(struct code_block *block)
{
    protect_as_code(block);
    shrink(block, 0);
}
