/* A hash table from pointers to pointers, in an arena that has `on_failure`. Nothing is ever removed. */
#pragma once

#include "base/arena.h"

/* A map starts zeroed except for `arena`. */
struct map {
    struct arena *arena;
    struct map_entry *entries;
    size_t count, capacity;
};

/* Returns NULL for a key that was never put. Keys are not NULL. */
void *map_get(const struct map *map, const void *key);
void map_put(struct map *map, const void *key, void *value);
