/* A segregated-fit allocator, after Masmano et al., "TLSF: a new dynamic memory allocator for real-time
 * systems". Free neighbours are merged at once. */
#include "devices/common/suballocator.h"

#include "base/assert.h"

#include <stdlib.h>

void suballocator_init(struct suballocator *suballocator)
{
    for (size_t i = 0; i < SUBALLOCATOR_BINS; i++)
        list_init(&suballocator->bins[i]);
}

static size_t bin_of(uint64_t size)
{
    unsigned power = 63 - __builtin_clzll(size);
    uint64_t step = MAX(((uint64_t)1 << power) / SUBALLOCATOR_STEPS, 1);
    return (size_t)power * SUBALLOCATOR_STEPS + (size - ((uint64_t)1 << power)) / step;
}

static bool is_free(const struct subrange *range)
{
    return range && !list_is_empty(&range->in_bin);
}

static void make_free(struct suballocator *suballocator, struct subrange *range)
{
    list_append(&suballocator->bins[bin_of(range->size)], &range->in_bin);
}

/* Frees all but the first `size` bytes of a range. */
static bool trim(struct suballocator *suballocator, struct subrange *range, uint64_t size)
{
    if (range->size == size)
        return true;
    struct subrange *rest = malloc(sizeof *rest);
    if (!rest)
        return false;
    *rest = (struct subrange){range->chunk, range->offset + size, range->size - size, .before = range,
                              .after = range->after};
    if (rest->after)
        rest->after->before = rest;
    range->after = rest;
    range->size = size;
    make_free(suballocator, rest);
    return true;
}

/* Only the newest range of each bin is looked at. In the size's own bin it may be too small. */
struct subrange *suballocator_take(struct suballocator *suballocator, uint64_t size)
{
    WEFT_ASSERT(size > 0);
    for (size_t bin = bin_of(size); bin < SUBALLOCATOR_BINS; bin++) {
        if (list_is_empty(&suballocator->bins[bin]))
            continue;
        struct subrange *range = CONTAINER_OF(suballocator->bins[bin].previous, struct subrange, in_bin);
        if (range->size < size)
            continue;
        if (!trim(suballocator, range, size))
            return NULL;
        list_remove(&range->in_bin);
        return range;
    }
    return NULL;
}

struct subrange *suballocator_add(struct suballocator *suballocator, void *chunk, uint64_t chunk_size,
                                  uint64_t size)
{
    WEFT_ASSERT(size > 0 && size <= chunk_size);
    struct subrange *range = malloc(sizeof *range);
    if (!range)
        return NULL;
    *range = (struct subrange){.chunk = chunk, .size = chunk_size};
    list_init(&range->in_bin);
    if (trim(suballocator, range, size))
        return range;
    free(range);
    return NULL;
}

/* Merges a range with the one after it. Neither is in a bin afterwards. */
static void merge_with_next(struct subrange *range)
{
    struct subrange *next = range->after;
    list_remove(&range->in_bin);
    list_remove(&next->in_bin);
    range->size += next->size;
    range->after = next->after;
    if (range->after)
        range->after->before = range;
    free(next);
}

bool suballocator_give(struct suballocator *suballocator, struct subrange *range)
{
    WEFT_ASSERT(!is_free(range));
    if (is_free(range->after))
        merge_with_next(range);
    if (is_free(range->before)) {
        range = range->before;
        merge_with_next(range);
    }
    if (range->before || range->after) {
        make_free(suballocator, range);
        return false;
    }
    free(range);
    return true;
}
