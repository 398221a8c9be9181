/* A pack holds the functions of one source file of the built-in library. They are sorted by name and cut into
 * families, each a bitcode module small enough to open in a tenth of a millisecond. */
#pragma once

#include <stdint.h>

enum { PACK_FAMILY_SIZE = 48 };

/* Offsets count from the start of the pack. Families and the size are multiples of 4 bytes. */
struct pack {
    uint32_t size;
    uint32_t name_count;
    uint32_t offsets[]; /* of each name, then of each family, then of the end of the last family */
};

static inline uint32_t pack_family_count(uint32_t name_count)
{
    return (name_count + PACK_FAMILY_SIZE - 1) / PACK_FAMILY_SIZE;
}
