/* The tuner's entry points. They send each launch to the tuning round that it fits. Launches that fit none
 * are profiled, and open a new round once they have taken long enough. docs/autotuning.md has the design. */
#include "base/log.h"
#include "base/settings.h"
#include "base/thread.h"
#include "devices/variants/tuning_round.h"

#include <unistd.h>

enum {
    LEAST_LAUNCHES = 2, /* before any value counts as stable */

    /* What launches must have taken before their first round opens; each further round waits twice as long.
     * A new thread gets one time slice at once whatever its priority, which on the host's cores has to be a
     * small part of this. */
    LEAST_NANOSECONDS = 5000000,
    LEAST_HOST_NANOSECONDS = 100000000,

    /* A first launch waits this long for the winner of an earlier process, which is usually in the cache. */
    RESTORE_NANOSECONDS = 4000000,
    RESTORE_POLL_MICROSECONDS = 20,
};

static bool is_tuning(void)
{
    return settings()->tune && !settings()->candidate;
}

static struct tuning_round *find_round(const struct base_variant *base, const void *block)
{
    for (unsigned i = 0, count = base->round_count; i < count; i++)
        if (round_fits(base->rounds[i], block))
            return base->rounds[i];
    return NULL;
}

/* The header is that of the reported launch, which may be older than those that made the sizes stable. */
static struct tuning_round *open_round(struct base_variant *base, const struct launch_header *header)
{
    struct round_summary summary = {base->variant.specialization, *header, .base_ratio = 1};
    value_profile_take(&base->profile, &base->table->watched, &summary.stable, &summary.header);
    return round_create(base, &summary, atomic_exchange(&base->meter.nanoseconds, 0));
}

void autotune_start(struct base_variant *base, const struct launch_header *block)
{
    base->meter.base = base;
    if (!is_tuning())
        return;
    saved_rounds_load(base);
    struct tuning_round *round = block ? find_round(base, block) : NULL;
    if (!round || round->saved_winner == BASE_ARM)
        return;
    background_restore(round);
    for (uint64_t end = clock_now() + RESTORE_NANOSECONDS;
         round->saved_winner != BASE_ARM && clock_now() < end;)
        usleep(RESTORE_POLL_MICROSECONDS);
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
    struct tuning_round *round = open_round(base, header);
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

static bool deserves_round(const struct base_variant *base)
{
    bool uses_host = base->table->program->device->capabilities.runs_on_host_cores;
    uint64_t least =
        MAX(uses_host ? LEAST_HOST_NANOSECONDS : LEAST_NANOSECONDS, base->variant.facts.nanoseconds / 2);
    return base->round_count < MAX_TUNING_ROUNDS && base->profile.launches >= LEAST_LAUNCHES &&
           base->meter.nanoseconds >= least << base->opened_count;
}

void variants_report(const struct variant_run *run, const struct launch_header *block, uint64_t nanoseconds)
{
    struct run_meter *meter = run->meter;
    if (!is_tuning() || atomic_flag_test_and_set(&meter->is_reporting))
        return;
    struct base_variant *base = meter->base;
    nanoseconds = MAX(nanoseconds, 1);
    uint64_t elapsed =
        run_meter_add(meter, run->number, nanoseconds, base->table->program->functions->timing_nanoseconds);
    if (meter->round)
        round_report(meter->round, run, block, nanoseconds, elapsed);
    else if (deserves_round(base) && open_round(base, block))
        base->opened_count++;
    atomic_flag_clear(&meter->is_reporting);
}
