/* Chooses local sizes. Groups are made long in dimension 0, to fill vectors and walk memory in order, and
 * small enough that every thread gets several. Powers of two are preferred, so that few variants serve all
 * ranges. */
#include "devices/cpu/local_size.h"

#include "devices/common/range.h"

enum {
    GROUPS_PER_THREAD = 8,
    MAX_CHOSEN_SIZE = 1024,
    MAX_OBSERVED_SIZE = 256, /* Kernels size their local arrays for the groups that GPUs choose. */
    MIN_EVEN_ROW = 64,
    LONG_ROW = 256,
    LONGEST_ROW = 4096,
    SQUARE_SIDE = 16,
    LONGEST_SIDE = 64,
    /* In a smaller range, the cache lines that one row cuts across are still cached for the next row. */
    MIN_SQUARED_ITEMS = 1 << 21,
    CACHED_ITEMS = 1 << 18, /* the floats that a second-level cache of 1 MiB holds */
};

static uint32_t power_of_two_below(uint64_t value)
{
    return 1U << (63 - __builtin_clzll(value));
}

static uint32_t choose_row(const struct kernel_description *kernel, uint64_t size, uint32_t limit,
                           uint32_t lanes)
{
    if (kernel->observes_groups)
        return range_divisor(size, limit, lanes);
    if (size <= limit)
        return size;
    uint64_t even = size & -size;
    return even >= MIN_EVEN_ROW ? MIN(even, limit) : limit;
}

enum device_status cpu_choose_local_size(struct device *device, const struct launch_op *launch,
                                         struct bytes *log)
{
    (void)log;
    struct launch_header *header = launch->block;
    uint32_t lanes = kernel_sub_group_size(launch->kernel, &device->capabilities.target);
    uint64_t items = range_item_count(header) / GROUPS_PER_THREAD / device->capabilities.compute_units;
    uint32_t largest = launch->kernel->observes_groups ? MAX_OBSERVED_SIZE : MAX_CHOSEN_SIZE;
    uint32_t limit = power_of_two_below(MIN(MAX(items, lanes), largest));

    uint32_t *local_size = header->enqueued_local_size;
    local_size[0] = choose_row(launch->kernel, MAX(header->global_size[0], 1), limit, lanes);
    for (unsigned d = 1; d < 3; d++) {
        limit /= local_size[d - 1];
        local_size[d] = range_divisor(MAX(header->global_size[d], 1), limit, 1);
    }
    return DEVICE_OK;
}

/* Only two numbers of groups are offered, which keeps the variants few: those that fill one register, and the
 * most that a vector can take. Either must leave each thread some vectors to run. */
struct cpu_specialization cpu_allow_merging(const struct device *device, const struct launch_op *launch)
{
    enum { WIDEST_VECTOR = 64, MOST_ROWS = 8, VECTORS_PER_THREAD = 2 };
    const struct launch_header *header = launch->block;
    const struct kernel_description *kernel = launch->kernel;
    const uint32_t *size = header->enqueued_local_size;
    uint32_t lanes = device->capabilities.target.vector_bits / 32, items = size[0] * size[1] * size[2];
    if (items > lanes / 2 || !kernel->observes_groups || kernel->uses_sub_groups || kernel->uses_printf ||
        kernel->enqueues || compiler_check_level() != CHECK_NOTHING)
        return (struct cpu_specialization){0};

    const uint64_t *counts = header->group_count;
    uint64_t per_thread = counts[0] * counts[1] * counts[2] / device->capabilities.compute_units;
    uint32_t few = lanes / power_of_two_below(2 * items - 1), many = items == 1 ? WIDEST_VECTOR : MOST_ROWS;
    for (unsigned d = 0; d < 3; d++) {
        uint64_t most = MIN(counts[d], per_thread / VECTORS_PER_THREAD);
        uint32_t groups = most >= many ? many : few;
        if (most >= few)
            return (struct cpu_specialization){launch->dynamic_local_size, groups, counts[d] % groups == 0,
                                               d};
    }
    return (struct cpu_specialization){0};
}

/* Returns the size of the largest group that still gives every thread several groups, or one full vector. */
static uint64_t max_group_items(const struct device *device, const struct launch_header *header)
{
    uint64_t per_thread = range_item_count(header) / device->capabilities.compute_units;
    return MAX(per_thread / GROUPS_PER_THREAD, MIN(per_thread, device->capabilities.target.sub_group_size));
}

/* Returns the length of a group along a dimension of `size` work-items. A divisor of the size keeps the
 * launch in one sub-range, and a whole row of any length wastes at most one vector. */
static uint32_t long_row(uint64_t size, uint64_t most, uint32_t lanes)
{
    uint32_t row = power_of_two_below(MIN(MIN(size & -size, most), MAX_CHOSEN_SIZE));
    if (row >= LONG_ROW || size <= row)
        return row;
    return size <= MIN(most, LONGEST_ROW)
               ? size
               : range_divisor(size, MIN(most, MAX_CHOSEN_SIZE), MIN(size & -size, lanes));
}

void cpu_lengthen_groups(const struct device *device, struct launch_header *header)
{
    uint32_t *size = header->enqueued_local_size, lanes = device->capabilities.target.sub_group_size;
    uint64_t most = max_group_items(device, header) / size[1] / size[2];
    if (size[0] >= LONG_ROW || most <= size[0] || !header->global_size[0])
        return;
    size[0] = MAX(size[0], long_row(header->global_size[0], most, lanes));
    if (size[0] < lanes && header->global_size[0] >= MAX_CHOSEN_SIZE)
        size[0] = power_of_two_below(MIN(most, MAX_CHOSEN_SIZE));
}

/* Makes each group a row along `dimension`, unless such rows would fill less than half a vector. */
static bool turn_groups(const struct device *device, struct launch_header *header, unsigned dimension)
{
    uint32_t lanes = device->capabilities.target.sub_group_size;
    uint64_t most = max_group_items(device, header);
    uint32_t row = most ? long_row(header->global_size[dimension], most, lanes) : 0;
    if (row < lanes / 2)
        return false;
    for (unsigned d = 0; d < 3; d++)
        header->enqueued_local_size[d] = d == dimension ? row : 1;
    return true;
}

/* Prefers a side that divides the size, which keeps the launch in one sub-range. */
static uint32_t square_side(uint64_t size)
{
    uint32_t side = range_divisor(size, LONGEST_SIDE, SQUARE_SIDE / 2);
    return size % SQUARE_SIDE && side > SQUARE_SIDE ? side : SQUARE_SIDE;
}

/* Whether the lines that one row cuts across evict each other. If their distance is a multiple of a power of
 * two, each of them takes up that much of the cache's sets. The distance is likely to be a side's length. */
static bool rows_overflow_cache(const struct launch_header *header, unsigned dimensions)
{
    uint64_t first = header->global_size[__builtin_ctz(dimensions)];
    uint64_t second = header->global_size[31 - __builtin_clz(dimensions)];
    return range_item_count(header) >= MIN_SQUARED_ITEMS ||
           MAX(first * (second & -second), second * (first & -first)) >= CACHED_ITEMS;
}

/* Makes the groups square in the dimensions whose bits are set in `dimensions`. */
static bool square_groups(struct launch_header *header, unsigned dimensions)
{
    if (!rows_overflow_cache(header, dimensions))
        return false;
    for (unsigned d = 0; d < 3; d++)
        if (dimensions >> d & 1 && header->global_size[d] < SQUARE_SIDE)
            return false;
    for (unsigned d = 0; d < 3; d++)
        header->enqueued_local_size[d] = dimensions >> d & 1 ? square_side(header->global_size[d]) : 1;
    return true;
}

bool cpu_apply_preferred_shape(const struct device *device, struct launch_header *header,
                               const struct cpu_facts *facts)
{
    return (facts->square_dimensions && square_groups(header, facts->square_dimensions)) ||
           (facts->best_dimension && turn_groups(device, header, facts->best_dimension));
}

bool cpu_shape_groups(const struct device *device, const struct launch_header *header, enum group_shape shape,
                      uint32_t size[3])
{
    static const uint32_t sides[GROUP_SHAPE_COUNT][2] = {[GROUP_SQUARE] = {SQUARE_SIDE, SQUARE_SIDE},
                                                         [GROUP_ROW] = {LONGEST_ROW, 1}};
    uint32_t lanes = device->capabilities.target.sub_group_size;
    size[0] = range_divisor(header->global_size[0], sides[shape][0], lanes);
    size[1] = range_divisor(header->global_size[1], sides[shape][1], 1);
    size[2] = 1;
    return size[0] % lanes == 0 && (uint64_t)size[0] * size[1] <= max_group_items(device, header);
}
