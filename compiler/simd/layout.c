/* Decides how many work-items make a vector, and which. */
#include "compiler/simd/shape.h"

enum { MAX_PRIVATE_BYTES = 512 << 10, LOOP_WEIGHT = 8, MAX_WEIGHED_DEPTH = 5 };

static uint64_t private_size(const struct simd *simd)
{
    uint64_t size = 0;
    FOR_EACH_FUNCTION (function, simd->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                size += LLVMIsAAllocaInst(instruction) ? simd_variable_size(simd, instruction) : 0;
    return size;
}

/* The most lanes that a tile of the group can fill. */
static unsigned useful_width(const struct simd *simd)
{
    unsigned best = 1;
    for (unsigned along = 0; along < 3; along++) {
        if (!simd_known_local_size(simd, along))
            return SIMD_MAX_WIDTH;
        unsigned columns = power_of_two_above(simd_known_local_size(simd, along));
        for (unsigned across = 0; across < 3 && columns > 1; across++)
            best = MAX(best, across == along
                                 ? columns
                                 : columns * MIN(power_of_two_above(simd_known_local_size(simd, across)),
                                                 SIMD_MAX_ROWS));
    }
    return MIN(best, SIMD_MAX_WIDTH);
}

void simd_choose_width(struct simd *simd)
{
    unsigned width = simd->job->specialization->width;
    if (!width) {
        width = MIN(simd->machine.vector_bits / 32, useful_width(simd));
        for (uint64_t size = private_size(simd); width > 1 && size * width > MAX_PRIVATE_BYTES;)
            width /= 2;
    }
    if (simd->spins || simd->for_debugger)
        width = 1;
    if (simd->uses_sub_groups)
        width = simd->job->target->sub_group_size;
    simd->layout = (struct simd_layout){width, width, 1, {0, 1, 2}, simd->uses_sub_groups};
}

/* ---- The tile ---- */

static float access_cost(const struct analysis *analysis, LLVMValueRef access)
{
    const struct simd *simd = analysis->simd;
    struct shape shape = shape_of(analysis, access_pointer(access));
    int64_t size = (int64_t)LLVMStoreSizeOfType(simd->data, access_type(access));
    int64_t stride = shape.stride < 0 ? -shape.stride : shape.stride;
    float rows = shape.by_row ? (float)simd->layout.rows : 1;
    if (shape.kind == SHAPE_VARYING || stride > 4 * size)
        return (float)simd->layout.width * (LLVMIsALoadInst(access) ? 2.0F : 3.0F);
    return rows * (stride ? 1.5F * (float)stride / (float)size : 1) + (shape.kind == SHAPE_LIKELY ? rows : 0);
}

static float function_cost(const struct analysis *analysis)
{
    float total = 0;
    for (size_t i = 0; i < analysis->flow.cfg.blocks.count; i++) {
        const struct cfg_block *block = analysis->flow.cfg.blocks.items[i];
        float cost = flow_node_of(&analysis->flow, block)->diverges ? 4 : 0;
        FOR_EACH_INSTRUCTION (instruction, block->ir) {
            if (access_pointer(instruction))
                cost += access_cost(analysis, instruction);
            else
                cost += (float)instruction_cost(instruction) *
                        (shape_of(analysis, instruction).kind == SHAPE_VARYING ? 0.5F : 0.25F);
        }
        for (unsigned depth = MIN(cfg_loop_depth(block), MAX_WEIGHED_DEPTH); depth; depth--)
            cost *= LOOP_WEIGHT;
        total += cost;
    }
    return total;
}

static uint64_t vectors_per_group(const struct simd *simd, const struct simd_layout *layout)
{
    unsigned steps[3] = {layout->columns, layout->rows, 1};
    uint64_t count = 1;
    for (unsigned axis = 0; axis < 3; axis++)
        count *= divide_up(simd_known_local_size(simd, layout->dimensions[axis]), steps[axis]);
    return count;
}

enum { MAX_TILES = 24 };

/* Those that waste few lanes, the likeliest first. Rows are only worth trying where full columns do not fit.
 */
static unsigned list_tiles(const struct simd *simd, struct simd_layout *tiles)
{
    static const unsigned orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    unsigned width = simd->layout.width, count = 0, kept = 0;
    uint64_t fewest = UINT64_MAX;
    for (unsigned i = 0; i < COUNT_OF(orders); i++) {
        const unsigned *order = orders[i];
        for (unsigned rows = 1;
             rows <= SIMD_MAX_ROWS && rows < width && simd_known_local_size(simd, order[0]) > 1; rows *= 2) {
            struct simd_layout tile = {width, width / rows, rows, {order[0], order[1], order[2]}, false};
            if (rows > 1 ? simd_known_local_size(simd, order[1]) > rows / 2 : order[1] < order[2]) {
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
    return kept;
}

void simd_choose_tile(struct simd *simd)
{
    if (simd->layout.linear || !simd_known_local_size(simd, 0))
        return;
    struct simd_layout tiles[MAX_TILES], best = simd->layout;
    unsigned count = list_tiles(simd, tiles);
    float lowest = 0;
    for (unsigned i = 0; i < count; i++) {
        struct analyses analyses = {0};
        simd->layout = tiles[i];
        if (count > 1 && !analyses_build(&analyses, simd))
            break;
        float cost = 0;
        for (size_t j = 0; j < analyses.functions.count; j++)
            cost += function_cost(analyses.functions.items[j]) * (float)vectors_per_group(simd, &tiles[i]);
        if (!i || cost < 0.9F * lowest) {
            best = tiles[i];
            lowest = cost;
        }
    }
    simd->layout = best;
}
