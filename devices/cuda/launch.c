/* Kernel launches on the GPU: picks their variants, proposes candidates, and shapes their blocks and
 * grids. compiler/targets/nvptx/launch.h says how the generated code expects to be launched. */
#include "devices/cuda/launch.h"

#include "base/settings.h"
#include "compiler/targets/nvptx/launch.h"
#include "devices/common/proposals.h"
#include "devices/common/range.h"
#include "devices/cuda/code.h"
#include "devices/cuda/memory/memory.h"

#include <inttypes.h>
#include <string.h>

enum {
    GROUP_THREADS = 256, /* A block of this size fits whatever registers a kernel needs. */
    /* With smaller blocks, a multiprocessor reaches its limit on blocks before it is full. */
    FULL_BLOCK_THREADS = 128,
    /* A smaller launch of a kernel without a loop takes less time than timing it. */
    TUNED_ITEMS = 1 << 13,
    BRIEF_ITEMS = 1 << 18, /* A large GPU holds this many threads at once. */
    /* A wide variant needs this many work-items for each thread that the GPU holds, or it would leave the
     * GPU half empty. */
    WIDE_ITEMS_PER_THREAD = 2,
    /* A kernel within both of these, before optimisation, is taken to fit the largest block. */
    SMALL_KERNEL_INSTRUCTIONS = 400,
    SMALL_KERNEL_PRIVATE_SIZE = 128,
};

static uint32_t thread_count(const uint32_t size[3])
{
    return size[0] * size[1] * size[2];
}

/* ---- Variants ---- */

/* Proposes variants in which a thread runs several work-items. */
static void propose_wide(struct proposals *proposals, const struct gpu *gpu,
                         const struct launch_header *header)
{
    uint64_t resident = (uint64_t)gpu->device.capabilities.compute_units * gpu->multiprocessor_threads;
    for (uint32_t width = 4; width >= 2; width /= 2)
        if (header->global_size[0] >= (uint64_t)GPU_WARP_SIZE * width &&
            range_item_count(header) >= resident * WIDE_ITEMS_PER_THREAD)
            proposals_add(proposals, &proposals->items[0])->width = width;
}

/* Proposes another shape of block for a kernel that does not observe its groups. */
static void propose_block(struct proposals *proposals, const struct launch_header *header)
{
    static const struct nvptx_specialization line = {{512, 1, 1}}, wide = {{32, 8, 1}}, tall = {{8, 32, 1}};
    const struct nvptx_specialization *shape = header->global_size[1] < 32           ? &line
                                               : header->enqueued_local_size[0] < 32 ? &wide
                                                                                     : &tall;
    if (header->global_size[0] >= shape->block_shape[0])
        memcpy(&proposals_add(proposals, &proposals->items[0])->target, shape, sizeof *shape);
}

static size_t propose(struct device *device, const struct kernel_description *kernel,
                      const struct variant *base, const struct launch_header *header,
                      struct specialization candidates[MAX_CANDIDATES])
{
    struct proposals proposals = {candidates, 1};
    if (!kernel->observes_groups && base->specialization.aligned_pointers) {
        propose_wide(&proposals, gpu_of(device), header);
        propose_block(&proposals, header);
    }
    struct specialization *hot = proposals_add(&proposals, &candidates[0]);
    hot->hot = true;
    if (!kernel->observes_groups || base->specialization.local_size[0])
        proposals_add(&proposals, hot)->tuning_flags = TUNING_MORE_REGISTERS;

    /* The freedom to reorder accesses can cost registers, so one candidate goes without it. */
    proposals_add(&proposals, &base->specialization)->exclusive_arguments = 0;
    return proposals.count;
}

enum device_status cuda_create_program(struct device *device, struct module *module,
                                       struct device_program **program)
{
    /* A launch is timed by two events, and cuts a batch in two. */
    static const struct variant_functions functions = {code_load,
                                                       code_unload,
                                                       propose,
                                                       .timing_nanoseconds = 4000,
                                                       .host_timing_nanoseconds = 25000,
                                                       .exit_waits_for_load = true};
    return variants_create(device, &functions, module, program);
}

/* Whether the program should be told of a group size at which the kernel's registers fit. Any larger group
 * runs too, with code that spills (see code_function), so a wrong "no" costs only speed. */
static bool may_lack_registers(const struct kernel_description *kernel)
{
    return kernel->observes_groups && !kernel->required_local_size[0] &&
           (kernel->instruction_count > SMALL_KERNEL_INSTRUCTIONS ||
            kernel->private_size > SMALL_KERNEL_PRIVATE_SIZE);
}

enum device_status cuda_kernel_limit(struct device *device, struct device_program *program,
                                     const struct kernel_description *kernel, enum kernel_limit limit,
                                     uint64_t *value, struct bytes *log)
{
    if (limit == KERNEL_GROUP_MULTIPLE) {
        *value = GPU_WARP_SIZE;
        return DEVICE_OK;
    }
    if (limit == KERNEL_MAX_GROUP_SIZE && !may_lack_registers(kernel)) {
        *value = device->capabilities.target.max_group_size;
        return DEVICE_OK;
    }
    const struct variant *general = NULL;
    enum device_status status = variants_general(program, kernel, &general, log);
    if (status == DEVICE_OK) {
        const struct code *code = general->code;
        *value = limit == KERNEL_MAX_GROUP_SIZE ? code->max_threads : code->stack_size;
    }
    return status;
}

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

static enum device_status prepare_variant(struct gpu *gpu, struct launch_op *launch, struct bytes *log)
{
    struct variant_request request = {
        .sub_range_count = range_cut(launch->block, gpu->max_grid),
        .aligned_pointers = has_aligned_pointers(launch),
        .any_local_size = !launch->kernel->observes_groups,
    };
    return variants_prepare(launch, request, log);
}

/* Only the code tells exactly how much local memory a launch needs. One that comes near the limit is not
 * deferred, so that the enqueue itself can refuse it. */
static bool surely_fits(const struct device *device, const struct launch_op *launch)
{
    return launch->kernel->static_local_size + launch->dynamic_local_size <=
           device->capabilities.local_memory_size / 2;
}

void cuda_end_deferral(struct device *device)
{
    (void)device;
    process_end_deferral();
}

enum device_status cuda_prepare_launch(struct device *device, struct launch_op *launch, struct bytes *log)
{
    enum device_status status =
        process_is_forked() ? DEVICE_FAULT : prepare_variant(gpu_of(device), launch, log);
    if (status == DEVICE_OK && !launch->variant) {
        if (surely_fits(device, launch) && process_begin_deferral())
            return DEVICE_OK;
        launch->may_defer = false;
        status = prepare_variant(gpu_of(device), launch, log);
    }
    if (status != DEVICE_OK)
        return status;
    const struct variant *variant = launch->variant;
    uint64_t local_size = variant->facts.static_local_size + launch->dynamic_local_size;
    if (local_size <= device->capabilities.local_memory_size)
        return DEVICE_OK;
    bytes_print(log, "the launch needs %" PRIu64 " bytes of local memory, and the GPU has %" PRIu64,
                local_size, device->capabilities.local_memory_size);
    return DEVICE_NO_RESOURCES;
}

struct variant_run launch_begin(const struct launch_op *launch)
{
    const struct variant *variant = launch->variant;
    bool is_tuned = nvptx_facts(&variant->facts)->has_loop ||
                    range_item_count(launch->block) >= TUNED_ITEMS || settings()->candidate;
    return is_tuned ? variants_begin_run(launch) : (struct variant_run){.variant = variant};
}

bool launch_is_brief(const struct launch_op *launch, const struct variant *variant)
{
    return !nvptx_facts(&variant->facts)->has_loop && range_item_count(launch->block) <= BRIEF_ITEMS;
}

/* ---- Shapes ---- */

/* Halves a block while the range would otherwise leave multiprocessors without one. */
static uint32_t spread_threads(const struct gpu *gpu, uint64_t range_threads, uint32_t threads)
{
    while (threads > GPU_WARP_SIZE &&
           range_threads < (uint64_t)threads * gpu->device.capabilities.compute_units)
        threads /= 2;
    return threads;
}

enum device_status cuda_choose_local_size(struct device *device, const struct launch_op *launch,
                                          struct bytes *log)
{
    (void)log;
    struct launch_header *header = launch->block;
    bool must_divide = launch->kernel->observes_groups;
    uint32_t threads_left = spread_threads(gpu_of(device), range_item_count(header), GROUP_THREADS);
    for (unsigned d = 0; d < 3; d++) {
        uint64_t size = MAX(header->global_size[d], 1);
        uint32_t limit = MIN(threads_left, device->capabilities.max_local_size[d]);
        if (d == 0 && header->global_size[1] * header->global_size[2] >= threads_left / GPU_WARP_SIZE)
            limit = MIN(limit, GPU_WARP_SIZE);
        uint32_t divisor = range_divisor(size, limit, d ? 1 : GPU_WARP_SIZE);
        header->enqueued_local_size[d] = must_divide || divisor * 2 > limit ? divisor : MIN(size, limit);
        threads_left /= header->enqueued_local_size[d];
    }
    return DEVICE_OK;
}

/* Chooses the block for a kernel that cannot observe its groups. The program's own shape may suit its
 * accesses, so it is kept unless it is one-dimensional or too small to fill a multiprocessor. */
static void shape_block(const struct gpu *gpu, const struct launch_header *header,
                        const struct variant *variant, uint32_t block[3])
{
    const struct code *code = variant->code;
    const uint16_t *tuned = nvptx_specialization(&variant->specialization)->block_shape;
    for (unsigned d = 0; d < 3; d++)
        block[d] = tuned[0] ? tuned[d] : header->enqueued_local_size[d];
    uint32_t threads = thread_count(block);
    bool is_line = header->global_size[1] * header->global_size[2] == 1;
    bool is_full =
        threads >= FULL_BLOCK_THREADS && threads % GPU_WARP_SIZE == 0 && threads <= code->max_threads;
    if (is_full && (!is_line || tuned[0]))
        return;

    uint64_t extent[3] = {divide_up(header->global_size[0], variant->facts.width), header->global_size[1],
                          header->global_size[2]};
    threads = spread_threads(gpu, extent[0] * extent[1] * extent[2], code->best_threads);
    block[0] = block[1] = block[2] = 1;
    /* The block grows to a warp in x, then in y and z, and then further in x. */
    static const unsigned growth[] = {0, 1, 2, 0};
    for (size_t i = 0; i < COUNT_OF(growth); i++) {
        unsigned d = growth[i];
        uint64_t limit = MIN(extent[d], i ? gpu->device.capabilities.max_local_size[d] : GPU_WARP_SIZE);
        while (block[d] < limit && thread_count(block) * 2 <= threads)
            block[d] *= 2;
    }
}

/* ---- Issuing ---- */

/* Where a launch's grids go. If `description` is not NULL, the grid is written there instead of being
 * launched on `stream`. */
struct launch_sink {
    cu_stream stream;
    struct cu_launch *description;
};

/* Returns the size that the local arguments get. Kernels such as dpnp's read such an argument at each local
 * id, and at the next one, also where it is shorter, and then discard the value. The GPU would fault there,
 * so the size covers those reads. That takes at most 8 bytes for each thread. */
static uint64_t padded_arguments_size(const struct gpu *gpu, const struct launch_op *launch,
                                      const struct variant *variant, uint32_t threads)
{
    uint64_t available = gpu->device.capabilities.local_memory_size - variant->facts.static_local_size;
    uint64_t padded = MIN((threads + 1) * sizeof(uint64_t), available);
    return launch->dynamic_local_size ? MAX(launch->dynamic_local_size, padded) : 0;
}

static cu_result launch_grid(struct gpu *gpu, struct launch_sink sink, struct launch_op *launch,
                             const struct variant *variant, const uint64_t grid[3], const uint32_t block[3])
{
    cu_function function = NULL;
    void **parameters = (void **)&launch->block;
    unsigned shared = gpu_displaced_local_size(&variant->facts) +
                      padded_arguments_size(gpu, launch, variant, thread_count(block));
    CU_TRY(code_function(gpu, variant, thread_count(block), shared, &function));
    if (sink.description) {
        bool is_first = !sink.description->function;
        *sink.description = (struct cu_launch){function,
                                               {grid[0], grid[1], grid[2]},
                                               {block[0], block[1], block[2]},
                                               shared,
                                               .parameters = parameters};
        return is_first ? CU_SUCCESS : CU_INVALID_VALUE;
    }
    /* The driver allocates the threads' stacks at launch, so a launch that runs out of memory is retried
     * with the caches emptied. */
    for (bool is_retry = false;; is_retry = true) {
        cu_result result = cu.launch(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                     shared, sink.stream, parameters, NULL);
        if (result != CU_OUT_OF_MEMORY || is_retry)
            return result;
        cuda_empty_caches(gpu);
    }
}

/* Launches a kernel that observes its groups: each group is a block, and each sub-range is a grid. */
static cu_result issue_groups(struct gpu *gpu, struct launch_sink sink, struct launch_op *launch,
                              const struct variant *variant)
{
    struct launch_header *header = launch->block;
    for (uint64_t sub_range = 0, count = range_cut(header, gpu->max_grid); sub_range < count; sub_range++) {
        range_select_sub_range(header, gpu->max_grid, sub_range);
        CU_TRY(launch_grid(gpu, sink, launch, variant, header->sub_range_group_count, header->local_size));
    }
    return CU_SUCCESS;
}

/* Launches a kernel that cannot observe its groups. Its range is cut by work-items, into as many grids as
 * the GPU's limits demand. */
static cu_result issue_items(struct gpu *gpu, struct launch_sink sink, struct launch_op *launch,
                             const struct variant *variant)
{
    struct launch_header items = *launch->block;
    uint32_t block[3];
    uint64_t span[3], max_items[3], grid[3];
    shape_block(gpu, launch->block, variant, block);
    for (unsigned d = 0; d < 3; d++) {
        items.enqueued_local_size[d] = 1;
        span[d] = (uint64_t)block[d] * (d ? 1 : variant->facts.width);
        max_items[d] = gpu->max_grid[d] * span[d];
    }
    for (uint64_t sub_range = 0, count = range_cut(&items, max_items); sub_range < count; sub_range++) {
        range_select_sub_range(&items, max_items, sub_range);
        for (unsigned d = 0; d < 3; d++) {
            launch->block->sub_range_first_group[d] = items.sub_range_first_group[d];
            grid[d] = divide_up(items.sub_range_group_count[d], span[d]);
        }
        CU_TRY(launch_grid(gpu, sink, launch, variant, grid, block));
    }
    return CU_SUCCESS;
}

static cu_result issue(struct gpu *gpu, struct launch_sink sink, struct launch_op *launch,
                       const struct variant *variant)
{
    return (launch->kernel->observes_groups ? issue_groups : issue_items)(gpu, sink, launch, variant);
}

cu_result launch_issue(struct gpu *gpu, cu_stream stream, struct launch_op *launch,
                       const struct variant *variant)
{
    return issue(gpu, (struct launch_sink){stream, NULL}, launch, variant);
}

bool launch_describe(struct gpu *gpu, struct launch_op *launch, const struct variant *variant,
                     struct cu_launch *description)
{
    description->function = NULL;
    return !issue(gpu, (struct launch_sink){NULL, description}, launch, variant) && description->function;
}
