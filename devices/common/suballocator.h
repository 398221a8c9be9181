/* Divides large chunks of memory among small allocations, for drivers that allow few allocations or make them
 * slowly. It only does the bookkeeping, and takes no lock. Taking and giving back a range take constant time.
 */
#pragma once

#include "base/list.h"

/* A range of a chunk, free or taken. */
struct subrange {
    void *chunk;
    uint64_t offset, size;

    struct subrange *before, *after; /* Its neighbours in the chunk, or NULL. */
    struct list in_bin;              /* It is in a bin exactly if it is free. */
};

/* Each power of two has this many bins. */
enum { SUBALLOCATOR_STEPS = 4, SUBALLOCATOR_BINS = 64 * SUBALLOCATOR_STEPS };

struct suballocator {
    struct list bins[SUBALLOCATOR_BINS]; /* The free ranges, by size. */
};

void suballocator_init(struct suballocator *suballocator);

/* Takes a range from the known chunks. Returns NULL if none has room, or if host memory runs out. An offset
 * is as aligned as all the sizes that were ever asked for. */
struct subrange *suballocator_take(struct suballocator *suballocator, uint64_t size);

/* Adds a chunk, and takes its first `size` bytes. If host memory runs out, it adds nothing and returns NULL.
 */
struct subrange *suballocator_add(struct suballocator *suballocator, void *chunk, uint64_t chunk_size,
                                  uint64_t size);

/* Gives a range back. Returns true if its chunk is now empty, in which case the chunk is forgotten. */
bool suballocator_give(struct suballocator *suballocator, struct subrange *range);
