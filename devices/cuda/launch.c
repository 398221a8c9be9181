/* Kernel launches on the GPU: picks their variants, and issues their grids.
 * compiler/targets/nvptx/launch.h says how the generated code expects to be launched. */
#include "devices/cuda/launch.h"

#include "compiler/targets/nvptx/launch.h"
#include "devices/common/grid.h"
#include "devices/cuda/candidates.h"
#include "devices/cuda/code.h"
#include "devices/cuda/memory/memory.h"
#include "devices/cuda/memory/textures.h"

enum {
    /* A kernel within both of these, before optimisation, is taken to fit the largest block. */
    SMALL_KERNEL_INSTRUCTIONS = 400,
    SMALL_KERNEL_PRIVATE_SIZE = 128,
    LEAST_ADVISED_GROUP_SIZE = 256, /* NVIDIA's driver gives this answer for every kernel. */
};

/* ---- Variants ---- */

enum device_status cuda_create_program(struct device *device, struct module *module,
                                       struct device_program **program)
{
    /* A launch is timed by two events, and cuts a batch in two. */
    static const struct variant_functions functions = {code_load,
                                                       code_unload,
                                                       cuda_propose,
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

/* Programs often launch the largest group that they are told of. A multiprocessor that holds only one group
 * idles at each barrier, so the answer leaves registers for two, unless that would make it very small. */
static uint32_t advised_group_size(const struct gpu *gpu, const struct code *code)
{
    uint32_t size = gpu->device.capabilities.target.max_group_size;
    while (size > LEAST_ADVISED_GROUP_SIZE && 2 * size * code->registers > gpu->registers_per_block)
        size /= 2;
    return MIN(size, code->max_threads);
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
        *value = limit == KERNEL_MAX_GROUP_SIZE ? advised_group_size(gpu_of(device), code) : code->stack_size;
    }
    return status;
}

enum device_status cuda_prepare_launch(struct device *device, struct launch_op *launch, struct bytes *log)
{
    enum device_status status = textures_bind(gpu_of(device), launch, log);
    return status == DEVICE_OK ? grid_prepare_launch(device, launch, gpu_of(device)->max_grid, NULL, log)
                               : status;
}

struct variant_run launch_begin(const struct launch_op *launch)
{
    const struct variant *variant = launch->variant;
    return grid_begin_run(launch, nvptx_facts(&variant->facts)->has_loop);
}

bool launch_is_brief(const struct launch_op *launch, const struct variant *variant)
{
    return grid_is_brief(launch, nvptx_facts(&variant->facts)->has_loop);
}

/* ---- Issuing ---- */

/* Where a launch's grids go. If `description` is not NULL, the grid is written there instead of being
 * launched on `stream`. */
struct launch_sink {
    cu_stream stream;
    struct cu_launch *description;
};

static cu_result launch_grid(struct gpu *gpu, struct launch_sink sink, struct launch_op *launch,
                             const struct variant *variant, const uint64_t grid[3], const uint32_t block[3])
{
    cu_function function = NULL;
    void **parameters = (void **)&launch->block;
    unsigned shared = gpu_displaced_local_size(&variant->facts) +
                      grid_local_arguments_size(&gpu->device, launch, variant, grid_thread_count(block));
    CU_TRY(code_function(gpu, variant, grid_thread_count(block), shared, &function));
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

static cu_result issue(struct gpu *gpu, struct launch_sink sink, struct launch_op *launch,
                       const struct variant *variant)
{
    const uint32_t *thread_items = nvptx_facts(&variant->facts)->thread_items;
    struct grid_walk walk;
    if (launch->kernel->observes_groups) {
        grid_walk_groups(&walk, launch->block, gpu->max_grid, thread_items);
    } else {
        const struct code *code = variant->code;
        struct block_demands demands = {nvptx_specialization(&variant->specialization)->block_shape,
                                        thread_items, code->max_threads, code->best_threads};
        uint32_t block[3];
        grid_shape_block(&gpu->device, launch->block, demands, block);
        grid_walk_items(&walk, launch->block, gpu->max_grid, block, thread_items);
    }
    while (grid_walk_next(&walk)) {
        gpu_fold_block(walk.block);
        CU_TRY(launch_grid(gpu, sink, launch, variant, walk.grid, walk.block));
    }
    return CU_SUCCESS;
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
