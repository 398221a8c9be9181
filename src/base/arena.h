/* Memory that lives as long as one compilation and is freed all at once. */
#pragma once

#include "base/common.h"

#include <setjmp.h>

/* An arena starts zeroed. When memory runs out, an allocation jumps to `on_failure` if that is set, and
 * otherwise returns NULL. */
struct arena {
    struct arena_block *newest;
    size_t used;
    jmp_buf *on_failure;
};

/* Returns zeroed memory that is aligned for any type. */
void *arena_allocate(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_print(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_free(struct arena *arena);

#define ARENA_NEW(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

/* A growing array in an arena that has `on_failure`. Pushing may move the items. */
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }
#define ARRAY_PUSH(arena, array, ...)                                                                     \
    do {                                                                                                  \
        (array).items =                                                                                   \
            (__typeof__((array).items))arena_grow(arena, (void *)(array).items, (array).count,            \
                                                  &(array).capacity, sizeof(__typeof__(*(array).items))); \
        (array).items[(array).count] = (__VA_ARGS__);                                                     \
        (array).count++;                                                                                  \
    } while (0)

/* Returns `items`, or a larger copy, with room for one more than `count`. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size);
