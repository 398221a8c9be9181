/* Keeps freed blocks in one free list for each size class. */
#include "runtime/core/block_cache.h"

#include "base/mutex.h"

#include <stdalign.h>
#include <stdlib.h>

enum { SIZE_CLASSES = 64, MAX_BYTES_PER_CLASS = 4 << 20, CACHE_LINE_SIZE = 64 };

/* The link is stored at the end of a free block, so that the header of a released event stays intact and a
 * stale handle is still refused. */
struct free_list {
    alignas(64) struct mutex lock; /* Guards the other fields. */
    void *first;
    size_t bytes;
};

#define EMPTY_LIST {.lock = ADAPTIVE_MUTEX_INITIALIZER(LOCK_BLOCK_CACHE)}

static struct free_list lists[SIZE_CLASSES] = {[0 ... SIZE_CLASSES - 1] = EMPTY_LIST};

static void **link_of(void *block, size_t size)
{
    return (void **)((char *)block + size) - 1;
}

static struct free_list *list_for(size_t size)
{
    return size / BLOCK_CACHE_ALIGNMENT < SIZE_CLASSES ? &lists[size / BLOCK_CACHE_ALIGNMENT] : NULL;
}

/* The next block is prefetched because, in a long chain of commands, it was last used long ago or by another
 * thread. */
static void prefetch_block(const char *block, size_t size)
{
    for (size_t at = 0; block && at < size; at += CACHE_LINE_SIZE)
        __builtin_prefetch(block + at, 1);
}

void *block_cache_take(size_t size)
{
    size = round_up(size, BLOCK_CACHE_ALIGNMENT);
    struct free_list *list = list_for(size);
    void *block = NULL;
    if (list) {
        mutex_lock(&list->lock);
        block = list->first;
        if (block) {
            list->first = *link_of(block, size);
            list->bytes -= size;
            prefetch_block(list->first, size);
        }
        mutex_unlock(&list->lock);
    }
    return block ? block : aligned_alloc(BLOCK_CACHE_ALIGNMENT, size);
}

void block_cache_give(void *block, size_t size)
{
    size = round_up(size, BLOCK_CACHE_ALIGNMENT);
    struct free_list *list = list_for(size);
    bool kept = false;
    if (list) {
        mutex_lock(&list->lock);
        kept = list->bytes < MAX_BYTES_PER_CLASS;
        if (kept) {
            *link_of(block, size) = list->first;
            list->first = block;
            list->bytes += size;
        }
        mutex_unlock(&list->lock);
    }
    if (!kept)
        free(block);
}

void block_cache_reset_after_fork(void)
{
    for (size_t i = 0; i < SIZE_CLASSES; i++)
        lists[i] = (struct free_list)EMPTY_LIST;
}
