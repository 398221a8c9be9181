/* Memory that lives as long as one compilation. */
#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 32 << 10 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) char data[];
};

static void *fail(struct arena *arena)
{
    if (arena->on_failure)
        longjmp(*arena->on_failure, 1);
    return NULL;
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size) || size > SIZE_MAX / 2)
        return fail(arena);
    size = round_up(size, alignof(max_align_t));

    if (!arena->newest || size > arena->newest->size - arena->used) {
        struct arena_block *block = malloc(sizeof *block + MAX(size, BLOCK_SIZE));
        if (!block)
            return fail(arena);
        block->older = arena->newest;
        block->size = MAX(size, BLOCK_SIZE);
        arena->newest = block;
        arena->used = 0;
    }
    arena->used += size;
    return memset(arena->newest->data + arena->used - size, 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_allocate(arena, 1, size);
    return copy && size ? memcpy(copy, data, size) : copy;
}

char *arena_print(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_allocate(arena, 1, size);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = MAX(2 * count, 4);
    void *larger = arena_allocate(arena, *capacity, size);
    return larger && count ? memcpy(larger, items, count * size) : larger;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
