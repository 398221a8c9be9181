/* The format in which built-in functions are embedded in the driver.
 *
 * An archive holds the functions of one source file, sorted by name and divided into shards. A shard is a
 * bitcode module that is small enough to open in a tenth of a millisecond. A library is a sequence of
 * archives that ends with one of size zero. */
#pragma once

#include <stdint.h>

enum { ARCHIVE_NAMES_PER_SHARD = 48 };

/* Offsets count from the start of the archive. The size and the shards' offsets are multiples of 4 bytes. */
struct builtin_archive {
    uint32_t size;
    uint32_t name_count;
    uint32_t offsets[]; /* of each name, then of each shard, then of the end of the last shard */
};

static inline uint32_t archive_shard_count(uint32_t name_count)
{
    return (name_count + ARCHIVE_NAMES_PER_SHARD - 1) / ARCHIVE_NAMES_PER_SHARD;
}
