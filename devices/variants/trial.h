/* A trial compares the variant in use, the incumbent, with some challengers, from the times of launches that
 * were assigned to them at random. It only does the statistics, and is not thread-safe.
 *
 * Launches of one kernel can differ in cost by far more than its variants do. So they are sorted into strata
 * by their buffers and range, variants are compared within each stratum, and the strata count by the time
 * that they take. What the strata cannot tell apart shows as variance, and then a verdict needs more samples.
 */
#pragma once

#include "base/common.h"

enum { TRIAL_ARMS = 11, TRIAL_STRATA = 8 };

/* The count, the mean and the sum of squared deviations of some times per work-item. */
struct sample_set {
    uint32_t count;
    double mean, squares;
};

/* An arm is a variant, named by a number below TRIAL_ARMS. A trial starts zeroed. */
struct trial {
    uint32_t incumbent;
    uint32_t challengers; /* a bit for each arm; the trial is over when there is none */
    struct sample_set samples[TRIAL_ARMS][TRIAL_STRATA];

    /* The work-items and the time of each stratum, also from before this trial. */
    double stratum_items[TRIAL_STRATA], stratum_nanoseconds[TRIAL_STRATA];

    /* The incumbent's samples from before this trial, of which only the variance is used. */
    struct sample_set earlier[TRIAL_STRATA];
};

struct trial_sample {
    uint32_t arm, stratum;
    double items, nanoseconds;
};

enum trial_outcome { TRIAL_UNDECIDED, TRIAL_WINS, TRIAL_LOSES };

struct trial_verdict {
    enum trial_outcome outcome;
    uint32_t arm;
    double ratio; /* the arm's time over the incumbent's, or 1 if that is not known */
};

/* Starts a trial, in place of any that is undecided. */
void trial_start(struct trial *trial, uint32_t incumbent, uint32_t challengers);

/* Takes the time of any launch, also between trials. Returns what the incumbent usually takes for such a
 * launch, or NAN if that is not known. */
double trial_add(struct trial *trial, struct trial_sample sample);

/* Takes one challenger out of the trial, if there is evidence for a verdict on any. One that wins becomes the
 * incumbent, and the others go on against it. */
struct trial_verdict trial_judge(struct trial *trial);

/* An arm's time over the incumbent's, from whatever samples there are; INFINITY if none can be compared. */
double trial_rough_ratio(const struct trial *trial, uint32_t arm);
