/* Merges and splits regions, and copies and fills those in host memory. */
#include "devices/common/region.h"

#include "devices/common/streaming.h"

#include <string.h>

enum { MAX_PATTERN = sizeof((struct fill_op *)0)->pattern };

struct copy_op region_join(const struct copy_op *copy)
{
    struct copy_op joined = *copy;
    uint64_t *size = joined.size;
    for (int round = 0; round < 2; round++) {
        if (size[1] > 1 && (joined.from.row_pitch != size[0] || joined.to.row_pitch != size[0]))
            break;
        size[0] *= size[1];
        size[1] = size[2];
        size[2] = 1;
        joined.from.row_pitch = joined.from.slice_pitch;
        joined.to.row_pitch = joined.to.slice_pitch;
    }
    return joined;
}

struct region_chunks region_split(const struct copy_op *copy, uint64_t max_bytes)
{
    struct region_chunks chunks = {region_join(copy), .count = 1};
    for (unsigned d = 0; d < 3; d++) {
        chunks.chunk[d] = MIN(chunks.whole.size[d], max_bytes);
        chunks.counts[d] = divide_up(chunks.whole.size[d], chunks.chunk[d]);
        chunks.count *= chunks.counts[d];
        max_bytes /= chunks.chunk[d];
    }
    return chunks;
}

struct copy_op region_chunk(const struct region_chunks *chunks, uint64_t index)
{
    struct copy_op chunk = chunks->whole;
    const uint64_t from_steps[] = {1, chunk.from.row_pitch, chunk.from.slice_pitch};
    const uint64_t to_steps[] = {1, chunk.to.row_pitch, chunk.to.slice_pitch};
    for (unsigned d = 0; d < 3; d++) {
        uint64_t start = index % chunks->counts[d] * chunks->chunk[d];
        index /= chunks->counts[d];
        chunk.size[d] = MIN(chunks->chunk[d], chunk.size[d] - start);
        chunk.from.offset += start * from_steps[d];
        chunk.to.offset += start * to_steps[d];
    }
    return chunk;
}

/* ---- Copying and filling ---- */

/* An iterator over the parts of rows that a run of bytes covers. */
struct walk {
    const uint64_t *size;
    uint64_t position[3];
    uint64_t length; /* The bytes in the current part. */
    uint64_t left;   /* The bytes that remain, the current part included. */
};

static struct walk walk_start(const uint64_t size[3], uint64_t start, uint64_t end)
{
    end = MIN(end, region_bytes(size));
    if (start >= end)
        return (struct walk){0};
    uint64_t row = start / size[0], x = start % size[0];
    return (struct walk){size, {x, row % size[1], row / size[1]}, MIN(end - start, size[0] - x), end - start};
}

static void walk_advance(struct walk *walk)
{
    walk->left -= walk->length;
    walk->length = MIN(walk->left, walk->size[0]);
    walk->position[0] = 0;
    if (++walk->position[1] == walk->size[1]) {
        walk->position[1] = 0;
        walk->position[2]++;
    }
}

static char *address_in(const struct memory_region *region, const struct walk *walk)
{
    const uint64_t *at = walk->position;
    return region_host(region) + at[0] + at[1] * region->row_pitch + at[2] * region->slice_pitch;
}

void region_copy(const struct copy_op *copy, uint64_t start, uint64_t end, bool bypass_cache)
{
    for (struct walk walk = walk_start(copy->size, start, end); walk.left; walk_advance(&walk))
        streaming_copy(address_in(&copy->to, &walk), address_in(&copy->from, &walk), walk.length,
                       bypass_cache);
    if (bypass_cache)
        streaming_fence();
}

/* `pattern` is repeated over twice MAX_PATTERN bytes, so that it can be read from any phase. */
static void fill_bytes(char *to, const char *pattern, uint64_t size, bool bypass_cache)
{
    uint64_t done = MIN(-(uintptr_t)to % STREAMING_LINE, size);
    memcpy(to, pattern, done);
    pattern += done;
    uint64_t body = (size - done) / MAX_PATTERN * MAX_PATTERN;
    if (bypass_cache && size >= STREAMING_MIN_SIZE)
        streaming_write_lines(to + done, pattern, MAX_PATTERN - 1, body);
    else
        for (uint64_t i = 0; i < body; i += MAX_PATTERN)
            memcpy(to + done + i, pattern, MAX_PATTERN);
    memcpy(to + done + body, pattern, size - done - body);
}

void region_fill(const struct fill_op *fill, uint64_t start, uint64_t end, bool bypass_cache)
{
    char pattern[2 * MAX_PATTERN];
    memcpy(pattern, fill->pattern, fill->pattern_size);
    for (uint32_t size = fill->pattern_size; size < sizeof pattern; size *= 2)
        memcpy(pattern + size, pattern, size);

    for (struct walk walk = walk_start(fill->size, start, end); walk.left; walk_advance(&walk))
        fill_bytes(address_in(&fill->to, &walk), pattern, walk.length, bypass_cache);
    if (bypass_cache)
        streaming_fence();
}
