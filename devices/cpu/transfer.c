/* Runs copies and fills as tasks. The bytes of a region are counted row after row, and each iteration
 * covers a fixed number of them. */
#include "devices/cpu/transfer.h"

#include "devices/common/region.h"

enum { BYTES_PER_ITERATION = 16 << 10 };

static const float nanoseconds_per_byte = 0.03F, nanoseconds_per_row = 5;

static enum device_status run_copy(struct device_op *op, struct worker_scratch *scratch, uint64_t first,
                                   uint64_t end)
{
    (void)scratch;
    region_copy(&op->copy, first * BYTES_PER_ITERATION, end * BYTES_PER_ITERATION,
                task_of(op)->bypasses_cache);
    return DEVICE_OK;
}

static enum device_status run_fill(struct device_op *op, struct worker_scratch *scratch, uint64_t first,
                                   uint64_t end)
{
    (void)scratch;
    region_fill(&op->fill, first * BYTES_PER_ITERATION, end * BYTES_PER_ITERATION,
                task_of(op)->bypasses_cache);
    return DEVICE_OK;
}

void transfer_plan(struct device_op *op, uint64_t cache_size)
{
    static const struct task_functions copy = {.run = run_copy}, fill = {.run = run_fill};
    bool is_copy = op->kind == OP_COPY;
    if (is_copy)
        op->copy = region_join(&op->copy);
    const uint64_t *size = is_copy ? op->copy.size : op->fill.size;
    uint64_t rows = size[1] * size[2], bytes = region_bytes(size),
             iterations = divide_up(bytes, BYTES_PER_ITERATION);
    float nanoseconds = (float)bytes * nanoseconds_per_byte + (float)rows * nanoseconds_per_row;
    *task_of(op) = (struct task){
        .functions = is_copy ? &copy : &fill,
        .iterations = iterations,
        .iteration_nanoseconds = nanoseconds / (float)MAX(iterations, 1),
        .bypasses_cache = bytes * (is_copy ? 2 : 1) > cache_size,
    };
}
