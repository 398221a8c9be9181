/* A hash table from pointers to pointers, with open addressing. */
#include "base/map.h"

struct map_entry {
    const void *key;
    void *value;
};

static struct map_entry *find(const struct map *map, const void *key)
{
    size_t index = ((uint64_t)(uintptr_t)key * 0x9E3779B97F4A7C15U) >> 32;
    for (;; index++) {
        struct map_entry *entry = &map->entries[index & (map->capacity - 1)];
        if (!entry->key || entry->key == key)
            return entry;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = MAX(4 * old.capacity, 32);
    map->entries = ARENA_NEW(map->arena, struct map_entry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *find(map, old.entries[i].key) = old.entries[i];
}

void *map_get(const struct map *map, const void *key)
{
    return map->count ? find(map, key)->value : NULL;
}

void map_put(struct map *map, const void *key, void *value)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    struct map_entry *entry = find(map, key);
    if (!entry->key)
        map->count++;
    *entry = (struct map_entry){key, value};
}
