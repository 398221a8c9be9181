/* Picks the variants of a GPU's launches, and shapes their blocks and grids. */
#include "devices/common/grid.h"

#include "base/settings.h"
#include "devices/common/process.h"
#include "devices/common/range.h"

#include <inttypes.h>
#include <string.h>

enum {
    GROUP_THREADS = 256, /* A block of this size fits whatever registers a kernel needs. */
    /* With smaller blocks, a compute unit reaches its limit on blocks before it is full. */
    FULL_BLOCK_THREADS = 128,
    DEEPEST_CHOSEN_BLOCK = 64, /* Every GPU runs a block of this depth as it is. */
    /* A smaller launch of a kernel without a loop takes less time than timing it. */
    TUNED_ITEMS = 1 << 13,
    BRIEF_ITEMS = 1 << 18, /* A large GPU holds this many threads at once. */
};

/* ---- Variants ---- */

static bool has_aligned_pointers(const struct launch_op *launch)
{
    uint64_t bits = 0;
    for (uint32_t i = 0; i < launch->kernel->argument_count; i++) {
        const struct argument_description *argument = &launch->kernel->arguments[i];
        if (argument->kind == ARGUMENT_GLOBAL || argument->kind == ARGUMENT_CONSTANT)
            bits |= *(const uint64_t *)((const char *)launch->block + argument->offset);
    }
    return bits % SPECIALIZATION_POINTER_ALIGNMENT == 0;
}

static enum device_status prepare_code(struct device *device, struct launch_op *launch,
                                       const uint64_t max_grid[3], complete_launch_function *complete,
                                       struct bytes *log)
{
    struct variant_request request = {
        .sub_range_count = range_cut(launch->block, max_grid),
        .aligned_pointers = has_aligned_pointers(launch),
        .any_local_size = !launch->kernel->observes_groups,
    };
    enum device_status status = variants_prepare(launch, request, log);
    const struct variant *variant = launch->variant;
    if (status != DEVICE_OK || !variant)
        return status;
    uint64_t local_size = variant->facts.static_local_size + launch->dynamic_local_size;
    if (local_size <= device->capabilities.local_memory_size)
        return complete ? complete(device, launch, log) : DEVICE_OK;
    bytes_print(log, "the launch needs %" PRIu64 " bytes of local memory, and the GPU has %" PRIu64,
                local_size, device->capabilities.local_memory_size);
    return DEVICE_NO_RESOURCES;
}

/* Only the code tells exactly how much local memory a launch needs. One that comes near the limit is not
 * deferred, so that the enqueue itself can refuse it. */
static bool surely_fits(const struct device *device, const struct launch_op *launch)
{
    return launch->kernel->static_local_size + launch->dynamic_local_size <=
           device->capabilities.local_memory_size / 2;
}

enum device_status grid_prepare_launch(struct device *device, struct launch_op *launch,
                                       const uint64_t max_grid[3], complete_launch_function *complete,
                                       struct bytes *log)
{
    if (process_is_forked())
        return DEVICE_FAULT;
    enum device_status status = prepare_code(device, launch, max_grid, complete, log);
    if (status != DEVICE_OK || launch->variant || (surely_fits(device, launch) && process_begin_deferral()))
        return status;
    launch->may_defer = false;
    return prepare_code(device, launch, max_grid, complete, log);
}

bool grid_code_fits(const struct device *device, const struct kernel_description *kernel,
                    const struct code_facts *facts, struct bytes *log)
{
    uint64_t most = device->capabilities.private_memory_size;
    if (facts->static_local_size > device->capabilities.local_memory_size) {
        bytes_print(log, "error: kernel %s declares more local memory than the GPU has\n", kernel->name);
        return false;
    }
    if (facts->private_size > most)
        bytes_print(log,
                    "error: kernel '%s' needs %" PRIu64 " bytes of private memory for each work-item; "
                    "the GPU's limit is %" PRIu64 "\n",
                    kernel->name, facts->private_size, most);
    return facts->private_size <= most;
}

/* Kernels such as dpnp's read a local argument at each local
 * id, and at the next one, also where it is shorter, and then discard the value. The GPU would fault there,
 * so the size covers those reads. That takes at most 8 bytes for each work-item. */
uint64_t grid_local_arguments_size(const struct device *device, const struct launch_op *launch,
                                   const struct variant *variant, uint32_t threads)
{
    uint64_t available = device->capabilities.local_memory_size - variant->facts.static_local_size;
    uint64_t padded = MIN(((uint64_t)threads * variant->facts.width + 1) * sizeof(uint64_t), available);
    return launch->dynamic_local_size ? MAX(launch->dynamic_local_size, padded) : 0;
}

struct variant_run grid_begin_run(const struct launch_op *launch, bool has_loop)
{
    bool is_tuned = has_loop || range_item_count(launch->block) >= TUNED_ITEMS || settings()->candidate;
    return is_tuned ? variants_begin_run(launch) : (struct variant_run){.variant = launch->variant};
}

bool grid_is_brief(const struct launch_op *launch, bool has_loop)
{
    return !has_loop && range_item_count(launch->block) <= BRIEF_ITEMS;
}

/* ---- Shapes ---- */

static uint32_t chosen_size_limit(const struct device *device, unsigned dimension)
{
    return dimension == 2 ? DEEPEST_CHOSEN_BLOCK : device->capabilities.max_local_size[dimension];
}

/* Halves a block while the range would otherwise leave compute units without one. */
static uint32_t spread_threads(const struct device *device, uint64_t range_threads, uint32_t threads)
{
    while (threads > GRID_ROW_THREADS &&
           range_threads < (uint64_t)threads * device->capabilities.compute_units)
        threads /= 2;
    return threads;
}

enum device_status grid_choose_local_size(struct device *device, const struct launch_op *launch,
                                          struct bytes *log)
{
    (void)log;
    struct launch_header *header = launch->block;
    bool must_divide = launch->kernel->observes_groups;
    uint32_t threads_left = spread_threads(device, range_item_count(header),
                                           MIN(GROUP_THREADS, device->capabilities.target.max_group_size));
    for (unsigned d = 0; d < 3; d++) {
        uint64_t size = MAX(header->global_size[d], 1);
        uint32_t limit = MIN(threads_left, chosen_size_limit(device, d));
        if (d == 0 && header->global_size[1] * header->global_size[2] >= threads_left / GRID_ROW_THREADS)
            limit = MIN(limit, GRID_ROW_THREADS);
        uint32_t divisor = range_divisor(size, limit, d ? 1 : GRID_ROW_THREADS);
        header->enqueued_local_size[d] = must_divide || divisor * 2 > limit ? divisor : MIN(size, limit);
        threads_left /= header->enqueued_local_size[d];
    }
    return DEVICE_OK;
}

/* The program's own shape may suit its
 * accesses, so it is kept unless it is one-dimensional or too small to fill a compute unit. */
void grid_shape_block(const struct device *device, const struct launch_header *header,
                      struct block_demands demands, uint32_t block[3])
{
    const uint16_t *tuned = demands.tuned_shape;
    for (unsigned d = 0; d < 3; d++)
        block[d] = tuned[0] ? tuned[d] : header->enqueued_local_size[d];
    uint32_t threads = grid_thread_count(block);
    bool is_line = header->global_size[1] * header->global_size[2] == 1;
    bool is_full = threads >= FULL_BLOCK_THREADS && threads % GRID_ROW_THREADS == 0 &&
                   threads <= demands.max_threads && block[2] <= DEEPEST_CHOSEN_BLOCK;
    if (is_full && (!is_line || tuned[0]))
        return;

    uint64_t extent[3];
    for (unsigned d = 0; d < 3; d++)
        extent[d] = divide_up(header->global_size[d], demands.thread_items[d]);
    threads = spread_threads(device, extent[0] * extent[1] * extent[2], demands.best_threads);
    block[0] = block[1] = block[2] = 1;
    /* The block grows to a row in x, then in y and z, and then further in x. */
    static const unsigned growth[] = {0, 1, 2, 0};
    for (size_t i = 0; i < COUNT_OF(growth); i++) {
        unsigned d = growth[i];
        uint64_t limit = MIN(extent[d], i ? chosen_size_limit(device, d) : GRID_ROW_THREADS);
        while (block[d] < limit && grid_thread_count(block) * 2 <= threads)
            block[d] *= 2;
    }
}

/* ---- Grids ---- */

void grid_walk_groups(struct grid_walk *walk, struct launch_header *header, const uint64_t max_grid[3],
                      const uint32_t thread_items[3])
{
    walk->header = header;
    walk->thread_items = thread_items;
    walk->is_by_items = false;
    memcpy(walk->max_groups, max_grid, sizeof walk->max_groups);
    walk->next = 0;
    walk->count = range_cut(header, max_grid);
}

void grid_walk_items(struct grid_walk *walk, struct launch_header *header, const uint64_t max_grid[3],
                     const uint32_t block[3], const uint32_t thread_items[3])
{
    walk->header = header;
    walk->is_by_items = true;
    walk->items = *header;
    for (unsigned d = 0; d < 3; d++) {
        walk->items.enqueued_local_size[d] = 1;
        walk->block[d] = block[d];
        walk->span[d] = (uint64_t)block[d] * thread_items[d];
        walk->max_groups[d] = max_grid[d] * walk->span[d];
    }
    walk->next = 0;
    walk->count = range_cut(&walk->items, walk->max_groups);
}

bool grid_walk_next(struct grid_walk *walk)
{
    if (walk->next == walk->count)
        return false;
    struct launch_header *header = walk->header;
    range_select_sub_range(walk->is_by_items ? &walk->items : header, walk->max_groups, walk->next++);
    for (unsigned d = 0; d < 3; d++) {
        if (walk->is_by_items) {
            header->sub_range_first_group[d] = walk->items.sub_range_first_group[d];
            walk->grid[d] = divide_up(walk->items.sub_range_group_count[d], walk->span[d]);
        } else {
            walk->grid[d] = header->sub_range_group_count[d];
            walk->block[d] = header->local_size[d] / walk->thread_items[d];
        }
    }
    return true;
}
