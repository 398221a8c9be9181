/* Proposes candidates, in the order of what they have gained on the benchmark's kernels. */
#include "devices/cuda/candidates.h"

#include "base/settings.h"
#include "devices/common/grid.h"
#include "devices/common/proposals.h"
#include "devices/common/range.h"
#include "devices/cuda/code.h"

#include <string.h>

/* A candidate whose threads run several work-items must still fill this part of the GPU. */
enum { LEAST_OCCUPANCY_DIVISOR = 16 };

struct launch_shape {
    const struct launch_header *header;
    uint64_t most_thread_items;
};

static struct specialization *add_hot(struct proposals *proposals)
{
    struct specialization *candidate = proposals_add(proposals, &proposals->items[0]);
    candidate->hot = true;
    return candidate;
}

static void set_target_part(struct specialization *candidate, struct nvptx_specialization part)
{
    memcpy(&candidate->target, &part, sizeof part);
}

/* Proposes that a thread of a kernel that does not observe its groups runs a box of work-items. */
static void propose_box(struct proposals *proposals, struct launch_shape shape, uint32_t width,
                        uint16_t height, bool is_hot)
{
    if ((uint64_t)width * height > shape.most_thread_items ||
        (shape.header->global_size[0] < (uint64_t)GRID_ROW_THREADS * width && !settings()->candidate))
        return;
    struct specialization *candidate = proposals_add(proposals, &proposals->items[0]);
    candidate->width = width;
    candidate->hot = is_hot;
    set_target_part(candidate, (struct nvptx_specialization){.height = height});
}

/* Work-items share the loads in their loops best as a square. Without a loop they gain most from wide
 * accesses. */
static void propose_boxes(struct proposals *proposals, struct launch_shape shape, bool has_loop)
{
    if (shape.header->global_size[1] < 4) {
        propose_box(proposals, shape, 4, 1, false);
        propose_box(proposals, shape, 2, 1, false);
    } else if (has_loop) {
        propose_box(proposals, shape, 2, 4, true);
        uint16_t side = shape.most_thread_items < 16 ? 2 : 4;
        propose_box(proposals, shape, side, side, true);
        propose_box(proposals, shape, 4, 1, false);
    } else {
        propose_box(proposals, shape, 4, 1, false);
        propose_box(proposals, shape, 2, 2, true);
        propose_box(proposals, shape, 4, 2, false);
    }
}

static void propose_block(struct proposals *proposals, const struct launch_header *header)
{
    struct nvptx_specialization part = {0};
    if (proposals_other_block(header, part.block_shape))
        set_target_part(proposals_add(proposals, &proposals->items[0]), part);
}

/* Proposes that groups run in smaller blocks. */
static void propose_cut_groups(struct proposals *proposals, struct launch_shape shape)
{
    static const uint32_t widths[] = {4, 8, 2};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        if (widths[i] <= shape.most_thread_items &&
            gpu_can_cut_group(proposals->items[0].local_size, widths[i]))
            add_hot(proposals)->width = widths[i];
}

/* Whether the launch's groups would all be resident at once, were it not for the code's registers. */
static bool registers_delay_groups(const struct gpu *gpu, const struct code *code,
                                   const struct launch_header *header)
{
    uint64_t threads = divide_up(range_item_count(header), gpu->device.capabilities.compute_units);
    return code->registers > GPU_FEW_REGISTERS && threads <= gpu->multiprocessor_threads &&
           threads * code->registers > gpu->registers_per_block;
}

size_t cuda_propose(struct device *device, const struct kernel_description *kernel,
                    const struct variant *base, const struct launch_header *header,
                    struct specialization candidates[MAX_CANDIDATES])
{
    const struct nvptx_facts *facts = nvptx_facts(&base->facts);
    uint64_t least_threads = (uint64_t)device->capabilities.compute_units *
                             gpu_of(device)->multiprocessor_threads / LEAST_OCCUPANCY_DIVISOR;
    struct launch_shape shape = {header, settings()->candidate ? UINT64_MAX
                                                               : range_item_count(header) / least_threads};
    struct proposals proposals = {candidates, 1};

    if (facts->can_merge_atomics)
        proposals_add(&proposals, &candidates[0])->tuning_flags = TUNING_MERGED_ATOMICS;
    if (kernel->observes_groups && registers_delay_groups(gpu_of(device), base->code, header))
        proposals_add(&proposals, &candidates[0])->tuning_flags = TUNING_FEWER_REGISTERS;
    if (facts->may_coarsen && kernel->observes_groups)
        propose_cut_groups(&proposals, shape);
    else if (facts->may_coarsen && base->specialization.aligned_pointers)
        propose_boxes(&proposals, shape, facts->has_loop);
    add_hot(&proposals);
    if (!kernel->observes_groups || base->specialization.local_size[0])
        add_hot(&proposals)->tuning_flags = TUNING_MORE_REGISTERS;

    if (facts->can_prefetch)
        proposals_add(&proposals, &candidates[0])->tuning_flags = TUNING_WIDE_FETCHES;

    /* The freedom to reorder accesses can cost registers, so one candidate goes without it. */
    proposals_add(&proposals, &base->specialization)->exclusive_arguments = 0;
    if (!kernel->observes_groups)
        propose_block(&proposals, header);
    return proposals.count;
}
