/* Decides whether the rows of the tile follow the runs of a kernel that takes its id apart. That leaves
 * lanes idle at the end of each run. Otherwise a vector that spans two runs fails its guards, and gathers. */
#include "compiler/simd/analysis/splits.h"
#include "compiler/simd/layout/cost.h"

/* A shorter group has too few work-items to fill the rows. With longer runs, guards hardly ever fail. */
enum { LEAST_GROUP_LENGTH = 32, LONGEST_RUN = 4096 };

/* The length that a run is taken to have if a divisor is not known, and the cycles that a row and a split
 * at the start of a run take. */
enum { ASSUMED_RUN_LENGTH = 24, ROW_COST = 4, SPLIT_COST = 8 };

/* The least estimated speed-up for which runs are followed. If a divisor is not known it may be 1, so the
 * gain must be worth that risk. */
static const float least_gain = 1.3F, least_risky_gain = 2;

struct run_length {
    uint64_t items;
    bool is_known;
    bool has_gaps; /* Some vectors of the current layout span two runs. */
};

static struct run_length find_run_length(const struct splits *splits, const struct analysis *kernel)
{
    struct run_length length = {UINT32_MAX, true, false};
    for (size_t i = 0; i < splits->list.count; i++) {
        struct split split = splits->list.items[i];
        length.items = MIN(length.items, split.divisor ? split.divisor : ASSUMED_RUN_LENGTH);
        length.is_known = length.is_known && split.divisor;
        length.has_gaps = length.has_gaps || shape_of(kernel, split.instruction).kind != SHAPE_AFFINE;
    }
    return length;
}

/* Returns the fraction of the lanes that have work, in rows of that many columns. */
static float occupancy(struct run_length length, unsigned columns)
{
    return (float)length.items / (float)round_up(length.items, columns);
}

/* Analyses the kernel for a vector that lies in one run, or for one that does not. */
static bool analyse(struct simd *simd, const struct splits *splits, bool is_in_run, struct analyses *analyses)
{
    static const struct shape varying = {.kind = SHAPE_VARYING}, fixed = {.kind = SHAPE_AFFINE},
                              counting = {.kind = SHAPE_AFFINE, .stride = 1, .signed_exact = true};
    struct map assumed = {.arena = simd->arena};
    for (size_t i = 0; i < splits->list.count; i++) {
        LLVMValueRef split = splits->list.items[i].instruction;
        const struct shape *in_run = trend_of(splits, split) == TREND_COUNTING ? &counting : &fixed;
        map_put(&assumed, split, (void *)(is_in_run ? in_run : &varying));
    }
    return analyses_estimate(analyses, simd, &assumed);
}

/* Returns the layout for runs, or one that does not follow them if that is expected to be faster. The
 * estimates are made at the native width, which simd->layout has on entry. */
static struct simd_layout choose(struct simd *simd, const struct splits *splits, struct run_length length,
                                 struct simd_layout usual)
{
    struct analyses inside, across;
    if (!analyse(simd, splits, true, &inside) || !analyse(simd, splits, false, &across))
        return usual;
    unsigned native = simd->layout.width;
    float fast = cost_of_vector(&inside), slow = cost_of_vector(&across);
    if (cost_survey(&inside).scattered >= cost_survey(&across).scattered)
        return usual;
    simd->facts->tuning_flags |= TUNING_OTHER_RUNS;

    struct workload work = cost_survey(&inside);
    float spanning = MIN((float)MAX(usual.columns, native) / (float)length.items, 1);
    float starting = (float)(SPLIT_COST * splits->list.count * native) / (float)length.items;
    float gain =
        (fast + spanning * (slow - fast)) / ((fast + ROW_COST) / occupancy(length, native) + starting);
    bool pays = length.is_known ? gain > least_gain : gain > least_risky_gain && work.in_loops > 0.5F;
    if (pays == ((simd->job->specialization->tuning_flags & TUNING_OTHER_RUNS) != 0))
        return usual;

    unsigned width = simd->job->specialization->width ? usual.width : layout_best_width(simd, &work, native);
    unsigned columns = width;
    while (columns > native &&
           (!length.is_known || occupancy(length, columns) < 0.9F * occupancy(length, native)))
        columns /= 2;
    columns = MAX(columns, width / SIMD_MAX_ROWS);
    return width == 1
               ? usual
               : (struct simd_layout){width, columns, width / columns, {0, 1, 2}, .follows_runs = true};
}

bool simd_lay_out_runs(struct simd *simd, const struct analyses *analyses)
{
    struct simd_layout usual = simd->layout;
    uint32_t group_length = simd_known_local_size(simd, 0);
    if (simd->uses_sub_groups || simd->merging.is_on || primitive_is_used(simd, PRIMITIVE_BARRIER) ||
        primitive_is_used(simd, PRIMITIVE_YIELD) || usual.packed || usual.dimensions[0] ||
        (group_length && group_length < LEAST_GROUP_LENGTH))
        return false;
    struct splits splits = splits_find(analyses->functions.items[0]);
    struct run_length length = find_run_length(&splits, analyses->functions.items[0]);
    if (!length.has_gaps || length.items > LONGEST_RUN)
        return false;

    unsigned native = simd->machine.vector_bits / 32;
    simd->layout = (struct simd_layout){native, native, 1, .dimensions = {0, 1, 2}};
    simd->layout = choose(simd, &splits, length, usual);
    if (!simd->layout.follows_runs)
        return false;
    /* Narrowing needs the ranges of the ids, which the rewriting hides. It may replace a split. */
    simd_narrow(analyses);
    splits = splits_find(analyses->functions.items[0]);
    simd_follow_runs(simd, &splits);
    return true;
}
