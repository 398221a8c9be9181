/* Picks the variants of launches, proposes candidates, and turns a launch into dispatches.
 * compiler/targets/vulkan/launch.h says how the generated code expects to be launched. */
#include "devices/vulkan/launch.h"

#include "devices/common/grid.h"
#include "devices/common/proposals.h"
#include "devices/common/range.h"
#include "devices/vulkan/code/shader.h"

#include <string.h>

enum {
    BEST_THREADS = 256,
    SMALL_RANGE_ITEMS = 4096, /* The shape of its workgroups makes no difference to a smaller launch. */
    USUAL_COMPUTE_UNIT_THREADS = 1024,
    LEAST_LOCAL_STEP = 256,
};

/* ---- Variants ---- */

static void propose_shape(struct proposals *proposals, const struct device *device,
                          const struct launch_header *header)
{
    struct vulkan_specialization other;
    const uint16_t *shape = other.group_shape;
    if (proposals_other_block(header, other.group_shape) &&
        (uint32_t)shape[0] * shape[1] * shape[2] <= device->capabilities.target.max_group_size)
        memcpy(&proposals_add(proposals, &proposals->items[0])->target, &other, sizeof other);
}

static size_t propose(struct device *device, const struct kernel_description *kernel,
                      const struct variant *base, const struct launch_header *header,
                      struct specialization candidates[MAX_CANDIDATES])
{
    struct proposals proposals = {candidates, 1};
    uint64_t threads = adapter_of(device)->compute_unit_threads;
    if (!kernel->observes_groups && base->specialization.aligned_pointers) {
        proposals_add_wide(&proposals, header,
                           device->capabilities.compute_units *
                               (threads ? threads : USUAL_COMPUTE_UNIT_THREADS));
        propose_shape(&proposals, device, header);
    }
    proposals_add(&proposals, &candidates[0])->hot = true;

    /* The freedom to reorder accesses can cost registers, so one candidate goes without it. */
    proposals_add(&proposals, &base->specialization)->exclusive_arguments = 0;
    return proposals.count;
}

enum device_status vulkan_create_program(struct device *device, struct module *module,
                                         struct device_program **program)
{
    /* A launch is timed by two timestamps in its batch. */
    static const struct variant_functions functions = {shader_load,
                                                       shader_unload,
                                                       propose,
                                                       .timing_nanoseconds = 4000,
                                                       .host_timing_nanoseconds = 5000,
                                                       .exit_waits_for_load = true};
    return variants_create(device, &functions, module, program);
}

/* A Vulkan driver must run any shader in the largest workgroup, and spills registers if it has to. */
enum device_status vulkan_kernel_limit(struct device *device, struct device_program *program,
                                       const struct kernel_description *kernel, enum kernel_limit limit,
                                       uint64_t *value, struct bytes *log)
{
    const struct compiler_target *target = &device->capabilities.target;
    if (limit == KERNEL_GROUP_MULTIPLE || limit == KERNEL_MAX_GROUP_SIZE) {
        *value = limit == KERNEL_GROUP_MULTIPLE ? target->sub_group_size : target->max_group_size;
        return DEVICE_OK;
    }
    const struct variant *general = NULL;
    enum device_status status = variants_general(program, kernel, &general, log);
    if (status == DEVICE_OK)
        *value = general->facts.private_size;
    return status;
}

/* ---- Shapes. Each one costs a compilation, so there are as few as speed allows. ---- */

static const uint32_t one_item[] = {1, 1, 1};

/* The result does not depend on the variant's width, so a candidate needs the shapes of its base. */
static void shape_workgroup(const struct device *device, const struct launch_header *header,
                            const struct variant *variant, uint32_t size[3])
{
    static const uint32_t line[] = {64, 1, 1}, square[] = {8, 8, 1};
    uint32_t most = device->capabilities.target.max_group_size;
    struct block_demands demands = {vulkan_specialization(&variant->specialization)->group_shape, one_item,
                                    most, MIN(most, BEST_THREADS)};
    if (demands.tuned_shape[0] || range_item_count(header) >= SMALL_RANGE_ITEMS)
        grid_shape_block(device, header, demands, size);
    else
        memcpy(size, header->global_size[1] > 1 ? square : line, sizeof line);
}

static void start_walk(const struct adapter *adapter, const struct launch_op *launch,
                       const struct variant *variant, struct grid_walk *walk)
{
    if (launch->kernel->observes_groups) {
        grid_walk_groups(walk, launch->block, adapter->max_grid, one_item);
        return;
    }
    uint32_t size[3];
    shape_workgroup(&adapter->device, launch->block, variant, size);
    grid_walk_items(walk, launch->block, adapter->max_grid, size, (uint32_t[]){variant->facts.width, 1, 1});
}

/* The size of the local arguments is rounded up by at most an eighth. */
static struct pipeline_shape shape_of(const struct adapter *adapter, const struct launch_op *launch,
                                      const struct variant *variant, const struct grid_walk *walk)
{
    const struct device *device = &adapter->device;
    uint64_t size = grid_local_arguments_size(device, launch, variant, grid_thread_count(walk->block));
    uint64_t step = LEAST_LOCAL_STEP;
    while (step * 16 < size)
        step *= 2;
    return (struct pipeline_shape){
        {walk->block[0], walk->block[1], walk->block[2]},
        MIN(round_up(size, step), device->capabilities.local_memory_size - variant->facts.static_local_size)};
}

/* ---- Pipelines ---- */

/* Gives the shape of a pipeline that the launch needs and the variant lacks, or returns false. */
static bool find_missing_shape(const struct adapter *adapter, const struct launch_op *launch,
                               const struct variant *variant, struct pipeline_shape *shape)
{
    struct grid_walk walk;
    for (start_walk(adapter, launch, variant, &walk); grid_walk_next(&walk);) {
        *shape = shape_of(adapter, launch, variant, &walk);
        if (!shader_find_pipeline(variant, shape))
            return true;
    }
    return false;
}

/* Any launch can fall back on its base, so that always gets its pipelines, and so does the incumbent. */
static enum device_status add_pipelines(struct device *device, struct launch_op *launch, struct bytes *log)
{
    struct adapter *adapter = adapter_of(device);
    const struct variant *variants[] = {launch->variant, variants_incumbent(launch)};
    struct pipeline_shape shape;
    for (size_t i = 0; i < (variants[0] == variants[1] ? 1U : 2U); i++)
        while (find_missing_shape(adapter, launch, variants[i], &shape)) {
            if (launch->may_defer) {
                launch->variant = NULL;
                return DEVICE_OK;
            }
            VkResult result = shader_add_pipeline(adapter, variants[i], &shape, false);
            if (result)
                return shader_report(launch->kernel, result, log);
        }
    return DEVICE_OK;
}

enum device_status vulkan_prepare_launch(struct device *device, struct launch_op *launch, struct bytes *log)
{
    return grid_prepare_launch(device, launch, adapter_of(device)->max_grid, add_pipelines, log);
}

static bool can_run(const struct adapter *adapter, const struct launch_op *launch,
                    const struct variant *variant)
{
    struct pipeline_shape shape;
    return variant == launch->variant || !find_missing_shape(adapter, launch, variant, &shape);
}

struct variant_run vulkan_begin_run(struct adapter *adapter, struct launch_op *launch)
{
    const struct variant *base = launch->variant;
    struct variant_run run = grid_begin_run(launch, vulkan_facts(&base->facts)->has_loop);
    return can_run(adapter, launch, run.variant) ? run : (struct variant_run){.variant = base};
}

const struct variant *vulkan_best_variant(struct adapter *adapter, struct launch_op *launch)
{
    const struct variant *incumbent = variants_incumbent(launch);
    return can_run(adapter, launch, incumbent) ? incumbent : launch->variant;
}

/* ---- Dispatches ---- */

VkResult vulkan_encode_launch(struct encoder *encoder, struct launch_op *launch,
                              const struct variant *variant)
{
    const struct adapter *adapter = encoder->adapter;
    const struct shader *shader = variant->code;
    struct grid_walk walk;
    struct memory_region block = {0};
    start_walk(adapter, launch, variant, &walk);
    if (vulkan_facts(&variant->facts)->reads_block) {
        VK_TRY(encoder_allocate_upload(encoder, launch->kernel->block_size, &block));
        memcpy(region_host(&block), launch->block, launch->kernel->block_size);
    }

    encoder_start_op(encoder, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    while (grid_walk_next(&walk)) {
        uint32_t words[VULKAN_MAX_PUSH_SIZE / sizeof(uint32_t)];
        uint32_t size = vulkan_write_push_constants(&variant->facts, launch->block, region_address(&block),
                                                    shader->constants.address, words);
        struct pipeline_shape shape = shape_of(adapter, launch, variant, &walk);
        encoder_dispatch(encoder, shader_find_pipeline(variant, &shape), words, size, walk.grid);
    }
    return VK_SUCCESS;
}
