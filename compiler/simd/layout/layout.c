/* Chooses the layout: how many work-items make a vector, and whether the kernel's own vector types stay
 * packed. It also tells the autotuner which other choices are worth timing. "Native" is the width of one
 * register of floats. */
#include "compiler/passes/reducible.h"
#include "compiler/pipeline/explain.h"
#include "compiler/simd/analysis/missing_barriers.h"
#include "compiler/simd/layout/cost.h"
#include "compiler/simd/layout/tile.h"

enum { MAX_PRIVATE_BYTES = 512 << 10, CACHED_PRIVATE_BYTES = 16 << 10 };

/* Code sizes, in instructions on whole registers. Short code gains nothing from a wider vector, and code
 * beyond the last two limits is not worth its compile time. */
enum { SHORT_CODE_SIZE = 50, LONG_CODE_SIZE = 80, WIDE_CODE_SIZE = 2000, WIDE_CODE_SIZE_WHEN_HOT = 12000 };

/* A kernel of more instructions than this takes many seconds longer to compile as vector code. */
enum { HUGE_CODE_SIZE = 30000 };

static uint64_t private_size(const struct simd *simd)
{
    uint64_t size = 0;
    FOR_EACH_FUNCTION (function, simd->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                size += LLVMIsAAllocaInst(instruction) ? simd_variable_size(simd, instruction) : 0;
    return size;
}

/* Returns the greatest width that a tile of the group can fill without too much private memory. */
static unsigned widest(const struct simd *simd)
{
    unsigned best = 1;
    for (unsigned along = 0; along < 3; along++) {
        unsigned columns = simd_known_local_size(simd, 0)
                               ? power_of_two_ceiling(simd_known_local_size(simd, along))
                               : SIMD_MAX_WIDTH;
        for (unsigned across = 0; across < 3 && columns > 1; across++)
            best = MAX(best, across == along
                                 ? columns
                                 : columns * MIN(power_of_two_ceiling(simd_known_local_size(simd, across)),
                                                 SIMD_MAX_ROWS));
    }
    for (uint64_t size = private_size(simd);
         best > SIMD_MAX_WIDTH || (best > 1 && size * best > MAX_PRIVATE_BYTES);)
        best /= 2;
    return best;
}

/* Gives `weft explain` the reason for the width, and returns true. */
static bool because(const struct simd *simd, const char *reason)
{
    explain_width(simd->job, "%s", reason);
    return true;
}

static const char *reason_for_fixed_width(const struct simd *simd)
{
    if (simd->uses_sub_groups)
        return "the kernel uses sub-groups, and each is one vector";
    return simd->job->specialization->hot ? "the autotuner timed it against other widths"
                                          : "it was asked for";
}

static const char *reason_for_widest(const struct simd *simd)
{
    if (2 * private_size(simd) * widest(simd) > MAX_PRIVATE_BYTES)
        return "the private arrays of more work-items would take too much memory";
    return widest(simd) == 1 ? "a work-group has only one work-item" : "a work-group fills no wider vector";
}

bool simd_is_scalar(const struct simd *simd)
{
    unsigned forced = simd->job->specialization->width;
    if (simd->uses_sub_groups)
        return false;
    if (simd->for_debugger)
        return because(simd, "the program is built with -g, for a debugger");
    if (forced)
        return forced == 1 && because(simd, reason_for_fixed_width(simd));
    return (widest(simd) == 1 && because(simd, reason_for_widest(simd))) ||
           (!making_reducible_is_affordable(simd->job) &&
            because(simd, "its gotos form loops with too many entries"));
}

static float register_bits(const struct simd *simd)
{
    return 0.8F * (float)simd->machine.registers * (float)simd->machine.vector_bits;
}

/* Returns the greatest width from `least` to `most` at which the live values fit in the registers. */
static unsigned fitting_width(const struct simd *simd, const struct workload *work, unsigned least,
                              unsigned most)
{
    unsigned width = most;
    while (width > least && work->live * (float)width > register_bits(simd))
        width /= 2;
    return width;
}

static bool is_mostly_solitary(const struct workload *work)
{
    return work->solitary > 0 && workload_is_mostly_scattered(work);
}

/* Tells whether a kernel is huge, and its lanes follow their own paths through their own data, as in a path
 * tracer. Its vector code takes several times as long to compile, and runs with few active lanes. */
static bool is_huge_and_divergent(const struct workload *work)
{
    return work->size > HUGE_CODE_SIZE && work->in_divergent_loops > 0.25F &&
           work->scattered > 0.125F * (work->on_scalars + work->on_vectors);
}

/* Returns the width for a kernel that spends its time in binary searches, or 0 for any other. Each step of a
 * search waits for its load and cannot be predicted, and all lanes take about as many steps. Many lanes
 * therefore pay, even if their values do not fit in the registers. A kernel with barriers would also have to
 * save those values, so it keeps its usual width. */
static unsigned width_for_searches(const struct simd *simd, const struct workload *work, unsigned native)
{
    if (work->searching <= work->scattered / 3 ||
        work->scattered < (work->on_scalars + work->on_vectors) / 8 ||
        4 * work->size > WIDE_CODE_SIZE_WHEN_HOT || private_size(simd) > 0 ||
        primitive_is_used(simd, PRIMITIVE_BARRIER))
        return 0;
    return tile_width_without_waste(simd, MIN(4 * native, widest(simd)), native);
}

static bool prefers_packing(const struct simd *simd, const struct workload *work, unsigned native)
{
    float excess = MAX(work->live * (float)native / register_bits(simd), 1);
    float split = (work->on_scalars + work->on_vectors) * MIN(excess, 3) + 2 * work->vector_accesses;
    float narrowing = (float)native / (float)fitting_width(simd, work, 1, native);
    return work->on_scalars * narrowing + work->on_vectors + 1.5F * work->crossings < split;
}

/* Returns the greatest width that is likely to pay. A vector of several registers hides latency, and
 * shares scalar work and uniform loads among more lanes. It loses where lanes wait for each other in
 * divergent loops, or each reads a row of its own. */
static unsigned most_lanes(const struct simd *simd, const struct workload *work, unsigned native)
{
    bool has_barriers = primitive_is_used(simd, PRIMITIVE_BARRIER);
    unsigned factor = work->in_loops > 0.5F || has_barriers || workload_is_mostly_scattered(work) ? 4
                      : work->size > SHORT_CODE_SIZE                                              ? 2
                                                                                                  : 1;
    factor = MAX(factor, simd->machine.least_registers);
    if (work->in_divergent_loops > 0.5F && (work->scattered == 0 || private_size(simd) > 0))
        factor = 2;
    if (workload_is_mostly_scattered(work) && work->scattered_stores > work->scattered / 4)
        factor = 2;
    if (is_mostly_solitary(work))
        return 1;
    if (work->strided > (work->on_scalars + work->on_vectors) / 2)
        factor = 1;
    unsigned allowance = simd->job->specialization->hot ? WIDE_CODE_SIZE_WHEN_HOT : WIDE_CODE_SIZE;
    while (factor > 1 &&
           (factor * work->size > allowance || private_size(simd) * factor * native > CACHED_PRIVATE_BYTES ||
            (!simd_known_local_size(simd, 0) && simd->job->kernel->observes_groups &&
             simd_local_size_multiple(simd, 0) < factor * native)))
        factor /= 2;
    return MIN(factor * native, widest(simd));
}

unsigned layout_best_width(const struct simd *simd, const struct workload *work, unsigned native)
{
    return fitting_width(simd, work, native, most_lanes(simd, work, native));
}

/* Returns the widths worth timing, as a mask of powers of two. */
static unsigned other_widths(const struct simd *simd, const struct workload *work, unsigned native)
{
    unsigned width = simd->layout.width;
    if (workload_is_mostly_scattered(work))
        return 1 | MIN(native, widest(simd));
    /* Long straight code waits for its own results, which a wider vector hides at the cost of some spills. */
    if (work->in_loops < 0.5F && !primitive_is_used(simd, PRIMITIVE_BARRIER))
        return work->size > LONG_CODE_SIZE && 4 * work->size <= WIDE_CODE_SIZE_WHEN_HOT &&
                       2 * width <= widest(simd)
                   ? 2 * width
                   : 0;
    return width > 2 * native || 2 * width > widest(simd) ? width / 2 : 2 * width;
}

/* Names the limit that decided a width which the cost model chose. */
static const char *reason_for_width(const struct simd *simd, const struct workload *work, unsigned width,
                                    unsigned native)
{
    if (width_for_searches(simd, work, native))
        return "more lanes keep more loads of its binary searches in flight";
    unsigned most = most_lanes(simd, work, native);
    if (most == 1 && widest(simd) > 1)
        return "each work-item walks through memory of its own in a divergent loop";
    if (width < most && fitting_width(simd, work, width, most) > width)
        return "a wider vector would leave lanes unused at the edge of a work-group";
    if (width < most)
        return work->on_vectors > work->on_scalars
                   ? "the kernel's own vector types fill the registers"
                   : "the values of more work-items would not fit in the registers";
    if (width < native)
        return reason_for_widest(simd);
    return width == native ? "that fills one vector register"
                           : "several registers for each value hide the latency of its work";
}

bool simd_choose_layout(struct simd *simd, struct analyses *analyses)
{
    const struct specialization *specialization = simd->job->specialization;
    unsigned native = simd->machine.vector_bits / 32;
    unsigned fixed = simd->uses_sub_groups ? job_sub_group_size(simd->job) : specialization->width;
    struct cpu_facts *facts = simd->facts;
    if (!simd->job->kernel->observes_groups && specialization->dimensions > 1)
        tile_advise_groups(simd, native, facts);
    if (!tile_choose(simd, fixed ? fixed : MIN(native, widest(simd)), analyses))
        return false;

    unsigned least = !fixed && kernel_may_lack_barrier(analyses->functions.items[0]) ? simd->layout.width : 1;
    struct workload work = cost_survey(analyses);
    bool has_scalar_loops = fixed != 1 && !simd->spins && !simd->uses_sub_groups &&
                            !is_huge_and_divergent(&work) &&
                            (is_mostly_solitary(&work) || tile_speed_up(simd, analyses) < 0.75F) &&
                            simd_extract_scalar_loops(analyses);
    if (has_scalar_loops) {
        if (!simd_normalise(simd) || !tile_choose(simd, simd->layout.width, analyses))
            return false;
        work = cost_survey(analyses);
    }
    bool packed = work.on_vectors > 0 && prefers_packing(simd, &work, native) !=
                                             ((specialization->tuning_flags & TUNING_OTHER_PACKING) != 0);
    unsigned width = fixed ? fixed : width_for_searches(simd, &work, native);
    float gain = tile_speed_up(simd, analyses);
    bool stays_scalar =
        !width &&
        ((gain < 0.75F && work.strided == 0 &&
          because(simd, "gathers, divergence and lane-by-lane work are estimated to make vectors slower")) ||
         (is_huge_and_divergent(&work) &&
          because(simd, "the kernel is huge, and its work-items take different paths")) ||
         (!packed && simd_loops_vectorise_better(analyses->functions.items[0]) &&
          because(simd, "the kernel's own loops are vectorised instead")));
    if (stays_scalar)
        width = 1;
    if (!width)
        width = tile_width_without_waste(
            simd, fitting_width(simd, &work, packed ? 1 : native, most_lanes(simd, &work, native)), native);
    if (!stays_scalar && simd->job->explanation)
        because(simd, fixed ? reason_for_fixed_width(simd) : reason_for_width(simd, &work, width, native));
    if (width < least && because(simd, "a barrier may be missing, so neighbouring work-items run in step"))
        width = least;
    if (width != simd->layout.width && !tile_choose(simd, width, analyses))
        return false;
    simd->layout.packed = packed;

    /* Splitting the vector types of a huge kernel is not offered, because compiling that candidate would
     * delay all the others. */
    if (work.on_vectors > work.on_scalars / 2 && (!packed || work.size <= WIDE_CODE_SIZE_WHEN_HOT))
        facts->tuning_flags |= TUNING_OTHER_PACKING;
    unsigned widths = stays_scalar ? MIN(native, widest(simd)) : other_widths(simd, &work, native);
    /* Width 1 is worth timing too if the estimated gain over it is small, or leaves some loops out. */
    if (!stays_scalar && (gain < 2 || has_scalar_loops || simd->spins))
        widths |= 1;
    facts->other_widths = fixed ? 0 : widths & ~width & -least;
    return true;
}
