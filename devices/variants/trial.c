/* A sequential test on the ratio of two stratified means. Means are used, and not minima or medians, because
 * what a program waits for is the sum of its launches. */
#include "devices/variants/trial.h"

#include "base/assert.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_SAMPLES = 3, /* of both arms in a stratum, for that stratum to count */
    LEAST_INCUMBENT_SAMPLES =
        10,             /* likewise, with those before the trial; they show how much launches vary */
    MOST_SAMPLES = 128, /* of a challenger; then it is judged on weaker evidence */
};

/* A challenger has to be faster than this to be worth a change. */
static const double winning_ratio = 0.98;

/* Two samples are enough to end the trial of a challenger that looks this slow, since more would be costly.
 */
static const double hopeless_ratio = 2;

/* The strata that count must cover this share of the kernel's time before there is any verdict. */
static const double least_coverage = 0.9;

/* An early verdict needs this many standard errors, and one after MOST_SAMPLES needs a single one. */
static const double early_errors = 2.5;

/* What the weights of the strata keep from one trial to the next, so that they follow the program. */
static const double stratum_memory = 0.25;

struct estimate {
    double ratio, standard_error;
    double coverage;      /* the share of the kernel's time that the estimate is based on */
    uint32_t count;       /* of all the challenger's samples */
    uint32_t usual_count; /* of all the incumbent's */
};

/* The variance of a set over the square of its mean. */
static double relative_variance(const struct sample_set *set)
{
    return set->count < 2 ? 0 : set->squares / (set->count - 1) / (set->mean * set->mean);
}

void trial_start(struct trial *trial, uint32_t incumbent, uint32_t challengers)
{
    WEFT_ASSERT(!(challengers >> incumbent & 1) && !(challengers >> TRIAL_ARMS));
    bool is_restart = trial->challengers;
    trial->incumbent = incumbent;
    trial->challengers = challengers;
    for (unsigned stratum = 0; stratum < TRIAL_STRATA; stratum++) {
        trial->stratum_items[stratum] *= stratum_memory;
        trial->stratum_nanoseconds[stratum] *= stratum_memory;
        if (!is_restart || trial->samples[incumbent][stratum].count > trial->earlier[stratum].count)
            trial->earlier[stratum] = trial->samples[incumbent][stratum];
    }
    memset(trial->samples, 0, sizeof trial->samples);
}

double trial_add(struct trial *trial, struct trial_sample sample)
{
    trial->stratum_items[sample.stratum] += sample.items;
    trial->stratum_nanoseconds[sample.stratum] += sample.nanoseconds;

    /* Welford's update. */
    struct sample_set *set = &trial->samples[sample.arm][sample.stratum];
    double time = sample.nanoseconds / sample.items, deviation = time - set->mean;
    set->count++;
    set->mean += deviation / set->count;
    set->squares += deviation * (time - set->mean);

    const struct sample_set *usual = &trial->samples[trial->incumbent][sample.stratum];
    return usual->count ? usual->mean * sample.items : NAN;
}

/* A few samples can agree by chance, so a challenger is taken to vary at least as much as the incumbent does
 * now or did before the trial. */
static struct estimate compare(const struct trial *trial, uint32_t arm)
{
    struct estimate estimate = {.ratio = 1};
    double own_total = 0, own_variance = 0, usual_total = 0, usual_variance = 0, covered = 0, whole = 0;
    for (unsigned stratum = 0; stratum < TRIAL_STRATA; stratum++) {
        const struct sample_set *own = &trial->samples[arm][stratum];
        const struct sample_set *usual = &trial->samples[trial->incumbent][stratum];
        const struct sample_set *earlier = &trial->earlier[stratum];
        estimate.count += own->count;
        estimate.usual_count += usual->count + earlier->count;
        whole += trial->stratum_nanoseconds[stratum];
        if (MIN(own->count, usual->count) < LEAST_SAMPLES ||
            usual->count + earlier->count < LEAST_INCUMBENT_SAMPLES)
            continue;

        double own_time = own->mean * trial->stratum_items[stratum];
        double usual_time = usual->mean * trial->stratum_items[stratum];
        double spread = fmax(relative_variance(usual), relative_variance(earlier));
        double variance = usual_time * usual_time * spread;
        own_total += own_time;
        own_variance += fmax(own_time * own_time * relative_variance(own), variance) / own->count;
        usual_total += usual_time;
        usual_variance += variance / usual->count;
        covered += trial->stratum_nanoseconds[stratum];
    }
    if (!covered)
        return estimate;

    estimate.coverage = covered / whole;
    estimate.ratio = own_total / usual_total;
    estimate.standard_error = sqrt(own_variance + usual_variance) / usual_total;
    return estimate;
}

double trial_rough_ratio(const struct trial *trial, uint32_t arm)
{
    double own_total = 0, usual_total = 0;
    for (unsigned stratum = 0; stratum < TRIAL_STRATA; stratum++) {
        const struct sample_set *own = &trial->samples[arm][stratum];
        const struct sample_set *usual = &trial->samples[trial->incumbent][stratum];
        if (own->count && usual->count) {
            own_total += own->mean * trial->stratum_items[stratum];
            usual_total += usual->mean * trial->stratum_items[stratum];
        }
    }
    return usual_total ? own_total / usual_total : INFINITY;
}

static enum trial_outcome outcome_of(struct estimate estimate)
{
    bool is_final = estimate.count >= MOST_SAMPLES;
    if (estimate.coverage < least_coverage)
        return is_final ? TRIAL_LOSES : TRIAL_UNDECIDED;

    double margin = estimate.standard_error * (is_final ? 1 : early_errors);
    if (estimate.ratio < winning_ratio && estimate.ratio + margin < 1)
        return TRIAL_WINS;

    bool cannot_win = estimate.ratio - margin > winning_ratio;
    return is_final || cannot_win ? TRIAL_LOSES : TRIAL_UNDECIDED;
}

struct trial_verdict trial_judge(struct trial *trial)
{
    for (uint32_t arm = 0; arm < TRIAL_ARMS; arm++) {
        if (!(trial->challengers >> arm & 1))
            continue;
        struct estimate estimate = compare(trial, arm);
        enum trial_outcome outcome = outcome_of(estimate);
        double rough_ratio = trial_rough_ratio(trial, arm);
        if (outcome == TRIAL_UNDECIDED && estimate.count >= 2 &&
            estimate.usual_count >= LEAST_INCUMBENT_SAMPLES && isfinite(rough_ratio) &&
            rough_ratio > hopeless_ratio) {
            outcome = TRIAL_LOSES;
            estimate.ratio = rough_ratio;
        }
        if (outcome == TRIAL_UNDECIDED)
            continue;
        trial->challengers &= ~(1U << arm);
        if (outcome == TRIAL_WINS)
            trial->incumbent = arm;
        return (struct trial_verdict){outcome, arm, estimate.ratio};
    }
    return (struct trial_verdict){TRIAL_UNDECIDED, 0, 1};
}
