/* The bytes of a box are counted row after row, and a unit is a fixed number of them. */
#include "devices/cpu/transfer.h"

#include "devices/box.h"

enum { UNIT = 16 << 10 };

static const float nanoseconds_per_byte = 0.03F, nanoseconds_per_row = 5;

static enum device_status run_copy(struct work *work, struct seat_memory *memory, uint64_t first,
                                   uint64_t end)
{
    (void)memory;
    box_copy(&work->copy, first * UNIT, end * UNIT, chore_of(work)->bypasses_cache);
    return DEVICE_OK;
}

static enum device_status run_fill(struct work *work, struct seat_memory *memory, uint64_t first,
                                   uint64_t end)
{
    (void)memory;
    box_fill(&work->fill, first * UNIT, end * UNIT, chore_of(work)->bypasses_cache);
    return DEVICE_OK;
}

void transfer_plan(struct work *work, uint64_t cache_size)
{
    static const struct chore_operations copy = {run_copy, NULL}, fill = {run_fill, NULL};
    bool is_copy = work->kind == WORK_COPY;
    if (is_copy)
        work->copy = box_join(&work->copy);
    const uint64_t *size = is_copy ? work->copy.size : work->fill.size;
    uint64_t rows = size[1] * size[2], bytes = box_bytes(size), units = divide_up(bytes, UNIT);
    float nanoseconds = (float)bytes * nanoseconds_per_byte + (float)rows * nanoseconds_per_row;
    *chore_of(work) = (struct chore){
        .operations = is_copy ? &copy : &fill,
        .units = units,
        .unit_nanoseconds = nanoseconds / (float)MAX(units, 1),
        .bypasses_cache = bytes * (is_copy ? 2 : 1) > cache_size,
    };
}
