/* The tuner's entry points. They send each launch to the tuning round that it fits. Launches that fit none
 * are profiled, and open a new round once they have taken long enough. docs/autotuning.md has the design. */
#include "base/log.h"
#include "base/settings.h"
#include "base/thread.h"
#include "devices/variants/tuning_round.h"

#include <unistd.h>

enum {
    LEAST_LAUNCHES = 2,          /* before any value counts as stable */
    LEAST_SAMPLED_LAUNCHES = 32, /* the same for launches that have a round already */

    /* What launches must have taken before their first round opens; each further look at the profile waits
     * twice as long, up to a limit. A new thread gets one time slice at once whatever its priority, which on
     * the host's cores has to be a small part of this. */
    LEAST_NANOSECONDS = 5000000,
    LEAST_HOST_NANOSECONDS = 100000000,
    MOST_DOUBLINGS = 8,

    /* Loading a base waits this long for the winner of an earlier process, which is usually in the cache. */
    RESTORE_NANOSECONDS = 4000000,
    RESTORE_POLL_MICROSECONDS = 20,
};

static bool is_tuning(void)
{
    return settings()->tune && !settings()->candidate;
}

/* Of the rounds that fit a launch, returns the one that assumes the most. */
static struct tuning_round *find_round(const struct base_variant *base, const void *block)
{
    struct tuning_round *found = NULL;
    for (unsigned i = 0, count = base->round_count; i < count; i++) {
        struct tuning_round *round = base->rounds[i];
        if ((!found || round->summary.stable.constant_count > found->summary.stable.constant_count) &&
            round_fits(round, block))
            found = round;
    }
    return found;
}

/* Starts the profile again, and returns a round's summary with the values that were stable. The header is
 * that of the reported launch, which may be older than those that made the sizes stable. */
static struct round_summary take_profile(struct base_variant *base, const struct launch_header *header)
{
    struct round_summary summary = {base->variant.specialization, *header, .base_ratio = 1};
    value_profile_take(&base->profile, &base->table->watched, &summary.stable, &summary.header);
    return summary;
}

static void restore_winner(struct tuning_round *round)
{
    if (!round || round->saved_winner == BASE_ARM)
        return;
    background_restore(round);
    for (uint64_t end = clock_now() + RESTORE_NANOSECONDS;
         round->saved_winner != BASE_ARM && clock_now() < end;)
        usleep(RESTORE_POLL_MICROSECONDS);
}

void autotune_start(struct base_variant *base, const struct launch_header *block)
{
    base->meter.base = base;
    if (!is_tuning())
        return;
    saved_rounds_load(base);
    restore_winner(block ? find_round(base, block) : NULL);
}

void autotune_restore_latest(struct base_variant *base)
{
    restore_winner(base->round_count ? base->rounds[0] : NULL);
}

void autotune_free(struct base_variant *base)
{
    for (unsigned i = 0; i < base->round_count; i++)
        round_destroy(base->rounds[i]);
}

enum device_status autotune_force_candidate(struct base_variant *base, const struct launch_header *header,
                                            struct bytes *log)
{
    if (base->round_count || !base->profile.launches)
        return DEVICE_OK;
    struct round_summary summary = take_profile(base, header);
    struct tuning_round *round = round_create(base, &summary, 0);
    if (!round)
        return DEVICE_NO_HOST_MEMORY;
    uint32_t count = round->arm_count - 1;
    if (!count)
        return DEVICE_OK;

    uint32_t arm = 1 + (settings()->candidate - 1) % count;
    enum device_status status = variant_compile(base->table, round->arms[arm], log);
    if (status != DEVICE_OK)
        return status;
    round->loaded |= 1U << arm;
    round->incumbent = arm;
    log_print(LOG_DEBUG, "kernel %s: candidate %u of %u is forced", base->table->kernel->name, arm, count);
    return DEVICE_OK;
}

const struct variant *variants_incumbent(const struct launch_op *launch)
{
    struct base_variant *base = CONTAINER_OF(launch->variant, struct base_variant, variant);
    const struct tuning_round *round = find_round(base, launch->block);
    return round ? round->arms[round->incumbent] : &base->variant;
}

struct variant_run variants_begin_run(const struct launch_op *launch)
{
    struct base_variant *base = CONTAINER_OF(launch->variant, struct base_variant, variant);
    struct tuning_round *round = find_round(base, launch->block);
    if (round)
        return round_begin_run(round);
    if (!settings()->tune && !settings()->candidate)
        return (struct variant_run){.variant = &base->variant};

    value_profile_add(&base->profile, &base->table->watched, launch->block);
    uint32_t number = run_meter_count(&base->meter);
    bool is_timed = base->round_count < MAX_TUNING_ROUNDS && run_meter_samples(&base->meter, number);
    return (struct variant_run){&base->variant, is_timed ? &base->meter : NULL, number};
}

static bool has_run_long_enough(const struct base_variant *base)
{
    bool uses_host = base->table->program->device->capabilities.runs_on_host_cores;
    uint64_t least =
        MAX(uses_host ? LEAST_HOST_NANOSECONDS : LEAST_NANOSECONDS, base->variant.facts.nanoseconds / 2);
    return base->round_count < MAX_TUNING_ROUNDS && base->profile.launches >= LEAST_LAUNCHES &&
           base->meter.nanoseconds >= least << MIN(base->profile_count, MOST_DOUBLINGS);
}

static bool has_round_for(const struct base_variant *base, const struct specialization *stable)
{
    for (unsigned i = 0; i < base->round_count; i++)
        if (variant_same_specialization(stable, &base->rounds[i]->summary.stable))
            return true;
    return false;
}

/* Opens a round if the profile has values that `current`, the round of the reported launch, does not assume.
 * The caller holds the flag of the base's meter. */
static void review_profile(struct base_variant *base, const struct launch_header *header,
                           const struct tuning_round *current)
{
    if (!has_run_long_enough(base))
        return;
    struct round_summary summary = take_profile(base, header);
    uint64_t nanoseconds = atomic_exchange(&base->meter.nanoseconds, 0);
    base->profile_count++;
    if ((!current || summary.stable.constant_count > current->summary.stable.constant_count) &&
        !has_round_for(base, &summary.stable))
        round_create(base, &summary, nanoseconds);
}

/* A round's timed launches are profiled too, since values that varied when it opened may settle later. */
static void profile_in_round(const struct tuning_round *round, const struct launch_header *block,
                             uint64_t elapsed)
{
    struct base_variant *base = round->base;
    if (atomic_flag_test_and_set(&base->meter.is_reporting))
        return;
    value_profile_add(&base->profile, &base->table->watched, block);
    base->meter.nanoseconds += elapsed;
    if (base->profile.launches >= LEAST_SAMPLED_LAUNCHES)
        review_profile(base, block, round);
    atomic_flag_clear(&base->meter.is_reporting);
}

void variants_report(const struct variant_run *run, const struct launch_header *block, uint64_t nanoseconds)
{
    struct run_meter *meter = run->meter;
    if (!is_tuning() || atomic_flag_test_and_set(&meter->is_reporting))
        return;
    struct base_variant *base = meter->base;
    nanoseconds = MAX(nanoseconds, 1);
    uint64_t elapsed = run_meter_add(meter, run->number, nanoseconds, timing_cost(base, nanoseconds));
    if (meter->round) {
        round_report(meter->round, run, block, nanoseconds, elapsed);
        profile_in_round(meter->round, block, elapsed);
    } else {
        review_profile(base, block, NULL);
    }
    atomic_flag_clear(&meter->is_reporting);
}
