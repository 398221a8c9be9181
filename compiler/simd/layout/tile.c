/* Lists the tiles that fit a group, and compares them by their estimated cost. */
#include "compiler/simd/layout/tile.h"

#include "compiler/simd/layout/cost.h"

#include <stdlib.h>

enum { MAX_TILES = 24, CACHE_LINE = 64 };

static uint64_t vectors_per_group(const struct simd *simd, const struct simd_layout *layout)
{
    unsigned steps[3] = {layout->columns, layout->rows, 1};
    uint64_t count = 1;
    for (unsigned axis = 0; axis < 3; axis++)
        count *= divide_up(simd_known_local_size(simd, layout->dimensions[axis]), steps[axis]);
    return count;
}

/* Merged groups have one tile at each width, in which no group is cut by the edge of a row or a column. A
 * width too small for that takes the groups one by one. */
static struct simd_layout tile_of_merged_groups(const struct simd *simd, unsigned width)
{
    unsigned along = simd->merging.as_rows ? 0 : simd->merging.dimension, rows = 1;
    if (simd->merging.as_rows)
        rows = MIN(MAX(width / power_of_two_ceiling(simd_known_local_size(simd, 0)), 1), SIMD_MAX_ROWS);
    return (struct simd_layout){width, width / rows, rows,
                                .dimensions = {along, (along + 1) % 3, (along + 2) % 3}};
}

/* Lists the tiles of a width that waste few lanes, the most promising first, and returns their number.
 * More rows are tried only while the columns do not divide the group's size. */
static unsigned list_tiles(const struct simd *simd, unsigned width, struct simd_layout *tiles)
{
    static const unsigned orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    if (simd->merging.is_on) {
        tiles[0] = tile_of_merged_groups(simd, width);
        return 1;
    }
    unsigned count = 0, kept = 0;
    uint64_t fewest = UINT64_MAX;
    bool is_free = simd_known_local_size(simd, 0) && !simd->uses_sub_groups;
    for (unsigned i = 0; is_free && i < COUNT_OF(orders); i++) {
        const unsigned *order = orders[i];
        for (unsigned rows = 1;
             rows <= SIMD_MAX_ROWS && rows < width && simd_known_local_size(simd, order[0]) > 1; rows *= 2) {
            struct simd_layout tile = {width, width / rows, rows,
                                       .dimensions = {order[0], order[1], order[2]}};
            if (rows > 1 ? simd_known_local_size(simd, order[1]) > rows / 2 : order[1] < order[2]) {
                WEFT_ASSERT(count < MAX_TILES);
                tiles[count++] = tile;
                fewest = MIN(fewest, vectors_per_group(simd, &tile));
            }
            if (simd_known_local_size(simd, order[0]) % tile.columns == 0)
                break;
        }
    }
    for (unsigned i = 0; i < count; i++)
        if (vectors_per_group(simd, &tiles[i]) < 2 * fewest)
            tiles[kept++] = tiles[i];
    if (!kept)
        tiles[kept++] = (struct simd_layout){width, width, 1, {0, 1, 2}, .linear = simd->uses_sub_groups};
    return kept;
}

bool tile_choose(struct simd *simd, unsigned width, struct analyses *chosen)
{
    struct simd_layout tiles[MAX_TILES];
    unsigned count = list_tiles(simd, width, tiles), best = 0;
    float lowest = 0;
    for (unsigned i = 0; i < count; i++) {
        struct analyses analyses;
        simd->layout = tiles[i];
        if (!analyses_build(&analyses, simd))
            return false;
        float cost = cost_of_vector(&analyses) * (float)vectors_per_group(simd, &tiles[i]);
        if (!i || cost < 0.9F * lowest) {
            best = i;
            lowest = cost;
            *chosen = analyses;
        }
    }
    simd->layout = tiles[best];
    return true;
}

/* Returns the greatest loop depth of the global accesses that stay in a cache line in the layout `along`
 * and leave it in the layout `across`, or -1 if there are none. Elements under 4 bytes do not count,
 * because a square group would use too little of each line. */
static int depth_of_runs(const struct analysis *along, const struct analysis *across)
{
    int depth = -1;
    for (size_t i = 0; i < along->flow.cfg.blocks.count; i++) {
        const struct cfg_block *block = along->flow.cfg.blocks.items[i];
        FOR_EACH_INSTRUCTION (access, block->ir) {
            LLVMValueRef pointer = ir_accessed_pointer(access);
            if (!pointer || LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) != SPACE_GLOBAL)
                continue;
            struct shape near = shape_of(along, pointer), far = shape_of(across, pointer);
            if (near.kind != SHAPE_VARYING && llabs(near.stride) >= 4 && llabs(near.stride) < CACHE_LINE &&
                (far.kind == SHAPE_VARYING || llabs(far.stride) >= CACHE_LINE))
                depth = MAX(depth, (int)cfg_loop_depth(block));
        }
    }
    return depth;
}

static bool transposes(const struct analysis *first, const struct analysis *second)
{
    int depth = depth_of_runs(first, second);
    return depth >= 0 && depth == depth_of_runs(second, first);
}

void tile_advise_groups(struct simd *simd, unsigned width, struct cpu_facts *facts)
{
    const struct analysis *kernels[3];
    unsigned count = simd->job->specialization->dimensions, best = 0;
    float lowest = 0;
    for (unsigned along = 0; along < count; along++) {
        struct analyses analyses;
        simd->layout =
            (struct simd_layout){width, width, 1, .dimensions = {along, (along + 1) % 3, (along + 2) % 3}};
        if (!analyses_build(&analyses, simd))
            return;
        kernels[along] = analyses.functions.items[0];
        float cost = cost_of_vector(&analyses);
        if (!along || cost < 0.7F * lowest) {
            best = along;
            lowest = cost;
        }
    }
    facts->best_dimension = best;
    for (unsigned other = 0; other < count; other++)
        if (other != best && transposes(kernels[best], kernels[other]))
            facts->square_dimensions = 1U << best | 1U << other;
}

unsigned tile_width_without_waste(const struct simd *simd, unsigned width, unsigned native)
{
    struct simd_layout tiles[MAX_TILES];
    uint64_t lanes = vectors_per_group(simd, &simd->layout) * simd->layout.width;
    for (; width > native; width /= 2)
        for (unsigned i = list_tiles(simd, width, tiles); i-- > 0;)
            if (tiles[i].dimensions[0] == simd->layout.dimensions[0] &&
                8 * vectors_per_group(simd, &tiles[i]) * width <= 9 * lanes)
                return width;
    return width;
}

float tile_speed_up(const struct simd *simd, const struct analyses *analyses)
{
    float items = (float)simd->layout.width;
    if (simd_known_local_size(simd, 0))
        items = (float)(simd_known_local_size(simd, 0) * simd_known_local_size(simd, 1) *
                        simd_known_local_size(simd, 2)) /
                (float)vectors_per_group(simd, &simd->layout);
    return items * cost_of_item(analyses) / MAX(cost_of_vector(analyses), 1);
}
