/* The bytes of a box are counted row after row, and a unit is a fixed number of them. */
#include "devices/cpu/transfer.h"

#include "devices/box.h"
#include "devices/streaming.h"

#include <string.h>

enum { UNIT = 16 << 10, MAX_PATTERN = 128 };

static const float nanoseconds_per_byte = 0.03F, nanoseconds_per_row = 5;

/* `pattern` is repeated over twice MAX_PATTERN bytes, so that it can be read from any phase. */
static void fill_bytes(char *to, const char *pattern, uint64_t size, bool bypass_cache)
{
    uint64_t done = MIN(-(uintptr_t)to % STREAMING_LINE, size);
    memcpy(to, pattern, done);
    pattern += done;
    uint64_t body = (size - done) / MAX_PATTERN * MAX_PATTERN;
    if (bypass_cache && size >= STREAMING_LEAST)
        streaming_write_lines(to + done, pattern, MAX_PATTERN - 1, body);
    else
        for (uint64_t i = 0; i < body; i += MAX_PATTERN)
            memcpy(to + done + i, pattern, MAX_PATTERN);
    memcpy(to + done + body, pattern, size - done - body);
}

/* Walks over the parts of rows that some units cover. */
struct walk {
    const uint64_t *size;
    uint64_t position[3];
    uint64_t length; /* of the current part */
    uint64_t left;   /* with it */
};

static struct walk walk_start(const uint64_t size[3], uint64_t first, uint64_t end)
{
    uint64_t start = first * UNIT, row = start / size[0];
    struct walk walk = {.size = size, .position = {start % size[0], row % size[1], row / size[1]}};
    walk.left = MIN(end * UNIT, size[0] * size[1] * size[2]) - start;
    walk.length = MIN(walk.left, size[0] - walk.position[0]);
    return walk;
}

static void walk_on(struct walk *walk)
{
    walk->left -= walk->length;
    walk->length = MIN(walk->left, walk->size[0]);
    walk->position[0] = 0;
    if (++walk->position[1] == walk->size[1]) {
        walk->position[1] = 0;
        walk->position[2]++;
    }
}

static char *place_in(const struct memory_box *box, const struct walk *walk)
{
    const uint64_t *at = walk->position;
    return host_pointer_at(box->address + at[0] + at[1] * box->row_pitch + at[2] * box->slice_pitch);
}

static enum device_status run_copy(struct work *work, struct bench *bench, uint64_t first, uint64_t end)
{
    (void)bench;
    const struct work_copy *copy = &work->copy;
    bool bypass_cache = chore_of(work)->bypasses_cache;
    for (struct walk walk = walk_start(copy->size, first, end); walk.left; walk_on(&walk))
        streaming_copy(place_in(&copy->to, &walk), place_in(&copy->from, &walk), walk.length, bypass_cache);
    if (bypass_cache)
        streaming_fence();
    return DEVICE_OK;
}

static enum device_status run_fill(struct work *work, struct bench *bench, uint64_t first, uint64_t end)
{
    (void)bench;
    const struct work_fill *fill = &work->fill;
    char pattern[2 * MAX_PATTERN];
    memcpy(pattern, fill->pattern, fill->pattern_size);
    for (uint32_t size = fill->pattern_size; size < sizeof pattern; size *= 2)
        memcpy(pattern + size, pattern, size);

    bool bypass_cache = chore_of(work)->bypasses_cache;
    for (struct walk walk = walk_start(fill->size, first, end); walk.left; walk_on(&walk))
        fill_bytes(place_in(&fill->to, &walk), pattern, walk.length, bypass_cache);
    if (bypass_cache)
        streaming_fence();
    return DEVICE_OK;
}

void transfer_plan(struct work *work, uint64_t cache_size)
{
    static const struct chore_operations copy = {run_copy, NULL}, fill = {run_fill, NULL};
    bool is_copy = work->kind == WORK_COPY;
    if (is_copy)
        work->copy = box_join(&work->copy);
    const uint64_t *size = is_copy ? work->copy.size : work->fill.size;
    uint64_t rows = size[1] * size[2], bytes = size[0] * rows, units = divide_up(bytes, UNIT);
    float nanoseconds = (float)bytes * nanoseconds_per_byte + (float)rows * nanoseconds_per_row;
    *chore_of(work) = (struct chore){
        .operations = is_copy ? &copy : &fill,
        .units = units,
        .unit_nanoseconds = nanoseconds / (float)MAX(units, 1),
        .bypasses_cache = bytes * (is_copy ? 2 : 1) > cache_size,
    };
}
