/* Assigns a round's launches to its arms, and decides when there is a trial and what it may cost.
 *
 * A round earns credit as a small share of the time that its launches take, and a larger share of the time
 * that its incumbent saves. A challenger pays for whatever it takes longer than the incumbent, and gets no
 * launch without credit. No verdict is final: each arm is tried again after ever longer intervals. */
#include "devices/variants/tuning_round.h"

#include "base/log.h"
#include "devices/common/range.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

static_assert(TRIAL_ARMS == 1 + MAX_CANDIDATES, "a trial has an arm for the base and for each candidate");

enum {
    MOST_TURNS = 8,              /* that challengers take before their times are known */
    WARM_NANOSECONDS = 10000000, /* beside a launch this long, a variant's cold start does not matter */
};

/* The share of time is lower while candidates are being compiled, which can take time from launches too. */
static const double share_of_time = 0.02, share_while_compiling = 0.008, share_of_savings = 0.25;

/* A turn is one launch that a challenger runs, and its stake is the credit that must be there first, in units
 * of the incumbent's time for a launch. The stake is first_stake while the challenger's speed is unknown, and
 * then twice its expected loss, up to highest_stake. One that looks faster than the incumbent needs none. */
static const double first_stake = 0.5, highest_stake = 2;

/* A challenger that looks at least this fast has the trial to itself, so that its gain starts soon. */
static const double promising_ratio = 0.9;

/* Credit is saved up to this many nanoseconds, or to the highest stake, so that trials stay spread out. */
static const double most_credit = 50e6;

/* An arm that leaves a trial is due again when the round has run for four times as long, within these bounds.
 * Losers of an earlier process wait for the longest interval. */
static const uint64_t shortest_interval = 1000000000, longest_interval = 30000000000;

static void add_arms(struct tuning_round *round)
{
    struct variant *base = &round->base->variant;
    const struct kernel_variants *table = round->base->table;
    const struct device_program *program = table->program;
    struct specialization proposals[MAX_CANDIDATES] = {round->summary.stable};
    size_t count =
        program->functions->propose(program->device, table->kernel, base, &round->summary.header, proposals);
    WEFT_ASSERT(count <= MAX_CANDIDATES);

    round->arms[round->arm_count++] = base;
    for (size_t i = 0; i < count; i++) {
        if (variant_same_specialization(&proposals[i], &base->specialization))
            continue;
        round->candidates[i] = (struct variant){.specialization = proposals[i], .base = base};
        round->arms[round->arm_count++] = &round->candidates[i];
    }
}

struct tuning_round *round_create(struct base_variant *base, const struct round_summary *summary,
                                  uint64_t nanoseconds)
{
    WEFT_ASSERT(base->round_count < MAX_TUNING_ROUNDS);
    struct tuning_round *round = calloc(1, sizeof *round);
    if (!round)
        return NULL;
    round->meter.base = round->base = base;
    round->meter.round = round;
    round->meter.nanoseconds = nanoseconds;
    round->credit = (double)nanoseconds * share_while_compiling;
    round->summary = *summary;
    round->loaded = round->requested = round->warmed = 1U << BASE_ARM;
    add_arms(round);

    for (uint32_t arm = 0; arm < round->arm_count; arm++)
        if (summary->judged >> arm & 1)
            round->due[arm] = arm == BASE_ARM ? shortest_interval : longest_interval;
    if (summary->incumbent < round->arm_count) {
        round->saved_winner = summary->incumbent;
        round->requested |= 1U << summary->incumbent;
    }

    base->rounds[base->round_count] = round;
    base->round_count++;
    return round;
}

void round_destroy(struct tuning_round *round)
{
    const struct device_program *program = round->base->table->program;
    for (uint32_t arm = BASE_ARM + 1; arm < round->arm_count; arm++)
        if (round->loaded >> arm & 1)
            program->functions->unload(program->device, round->arms[arm]);
    free(round);
}

/* ---- Launches ---- */

bool round_fits(const struct tuning_round *round, const void *block)
{
    const struct specialization *stable = &round->summary.stable;
    for (uint32_t i = round->base->variant.specialization.constant_count; i < stable->constant_count; i++)
        if (block_field(block, stable->constants[i].offset, stable->constants[i].size) !=
            stable->constants[i].value)
            return false;
    return true;
}

/* Among several challengers the incumbent is drawn twice as often, since each of them is compared with it. */
static uint32_t draw_arm(uint32_t incumbent, uint32_t challengers, uint32_t number)
{
    uint32_t count = __builtin_popcount(challengers);
    uint32_t drawn = run_meter_random(~(uint64_t)number) % (count + MIN(count, 2));
    if (drawn >= count)
        return incumbent;
    while (drawn--)
        challengers &= challengers - 1;
    return __builtin_ctz(challengers);
}

struct variant_run round_begin_run(struct tuning_round *round)
{
    uint32_t number = run_meter_count(&round->meter);
    uint32_t incumbent = round->incumbent, challengers = round->challengers;
    if (!challengers || round->turns <= 0) {
        bool is_timed = run_meter_samples(&round->meter, number);
        return (struct variant_run){round->arms[incumbent], is_timed ? &round->meter : NULL, number};
    }

    uint32_t arm = draw_arm(incumbent, challengers, number);
    if (arm != incumbent) {
        round->turns--;
        round->latest_turn = number;
    }
    return (struct variant_run){round->arms[arm], &round->meter, number};
}

/* ---- Reports ---- */

/* Launches with the same buffers and range are likely to do the same amount of work. */
static uint32_t stratum_of(const struct kernel_description *kernel, const struct launch_header *block)
{
    uint64_t hash = range_item_count(block);
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        const struct argument_description *argument = &kernel->arguments[i];
        if (argument->kind == ARGUMENT_GLOBAL || argument->kind == ARGUMENT_CONSTANT ||
            argument->kind == ARGUMENT_IMAGE)
            hash = hash * 31 + block_field(block, argument->offset, sizeof(uint64_t));
    }
    return run_meter_random(hash) % TRIAL_STRATA;
}

static void add_sample(struct tuning_round *round, const struct variant *variant,
                       const struct launch_header *block, uint64_t nanoseconds)
{
    uint32_t arm = 0;
    while (round->arms[arm] != variant)
        arm++;
    bool is_cold = !(round->warmed >> arm & 1) && nanoseconds < WARM_NANOSECONDS;
    round->warmed |= 1U << arm;
    if (arm == round->incumbent)
        round->usual_nanoseconds +=
            ((double)nanoseconds - round->usual_nanoseconds) / (round->usual_nanoseconds ? 8 : 1);
    if (is_cold) {
        round->credit -= fmax((double)nanoseconds - round->usual_nanoseconds, 0);
        return;
    }

    const struct kernel_variants *table = round->base->table;
    struct trial_sample sample = {arm, stratum_of(table->kernel, block),
                                  (double)MAX(range_item_count(block), 1), (double)nanoseconds};
    double usual = trial_add(&round->trial, sample);
    if (arm != round->incumbent)
        round->credit -= isnan(usual) ? fmax(sample.nanoseconds - round->usual_nanoseconds, 0)
                                      : sample.nanoseconds - usual;
    if (round->trial.challengers && round->turns > 0)
        round->credit -= (double)timing_cost(round->base, nanoseconds);
}

static void log_verdict(const struct tuning_round *round, struct trial_verdict verdict)
{
    const struct variant *variant = round->arms[verdict.arm];
    const struct specialization *assumed = &variant->specialization;
    log_print(LOG_DEBUG,
              "kernel %s: a variant %s at %.3f of the time: number %u, width %u, groups of %ux%ux%u, "
              "%u constants%s",
              round->base->table->kernel->name, verdict.outcome == TRIAL_WINS ? "wins" : "loses",
              verdict.ratio, verdict.arm, variant->facts.width, assumed->local_size[0],
              assumed->local_size[1], assumed->local_size[2], assumed->constant_count,
              assumed->hot ? ", hot" : "");
}

/* Applies the verdicts for which there is evidence. Returns whether the saved outcome is out of date. */
static bool judge(struct tuning_round *round)
{
    struct round_summary *summary = &round->summary;
    uint64_t now = round->meter.nanoseconds;
    bool has_changed = false;
    for (struct trial_verdict verdict; (verdict = trial_judge(&round->trial)).outcome != TRIAL_UNDECIDED;) {
        log_verdict(round, verdict);
        uint32_t loser = verdict.outcome == TRIAL_WINS ? round->incumbent : verdict.arm;
        round->due[loser] = now + MIN(MAX(3 * now, shortest_interval), longest_interval);
        has_changed |= verdict.outcome == TRIAL_WINS || !(summary->judged >> loser & 1);
        summary->judged |= 1U << loser | 1U << verdict.arm;
        if (verdict.outcome == TRIAL_WINS) {
            double base_ratio = loser == BASE_ARM ? 1 : summary->base_ratio;
            summary->base_ratio = verdict.arm == BASE_ARM ? 1 : base_ratio / verdict.ratio;
            summary->incumbent = round->incumbent = verdict.arm;
        } else if (verdict.arm == BASE_ARM) {
            summary->base_ratio = fmax(verdict.ratio, 1);
        }
        round->challengers &= round->trial.challengers;
    }
    return has_changed;
}

/* Asks for the code of the arms that are due, and starts a trial among those that have it. The trial starts
 * again when a new candidate gets its code, because one as fast as the incumbent would keep that waiting
 * long. */
static void plan_trial(struct tuning_round *round)
{
    uint32_t due = 0;
    for (uint32_t arm = 0; arm < round->arm_count; arm++)
        if (arm != round->incumbent && round->due[arm] <= round->meter.nanoseconds)
            due |= 1U << arm;
    if (due & ~round->requested) {
        round->wanted |= due & ~round->requested;
        round->requested |= due;
    }
    if (round->wanted)
        background_compile(round);

    uint32_t ready = due & round->loaded, running = round->trial.challengers;
    if (running ? ready & ~running & ~round->summary.judged : ready)
        trial_start(&round->trial, round->incumbent, ready);
}

/* Queued launches are reported long after they were assigned. Turns are therefore given out only when the
 * earlier ones have been paid for, and one at a time while a challenger's speed is unknown. Challengers that
 * look slow wait until all have been timed, so that they do not use up the credit of a faster one. */
static void grant_turns(struct tuning_round *round, uint32_t reported)
{
    if (!round->trial.challengers || (int32_t)(reported - round->latest_turn) < 0)
        return;
    uint32_t admitted = 0, looking_slow = 0, favourite = 0;
    bool has_unknown = false;
    double turns = MOST_TURNS, best_ratio = promising_ratio;
    for (uint32_t arm = 0; arm < round->arm_count; arm++) {
        if (!(round->trial.challengers >> arm & 1))
            continue;
        double ratio = trial_rough_ratio(&round->trial, arm);
        double stake =
            round->usual_nanoseconds * (isinf(ratio) ? first_stake : fmin(2 * (ratio - 1), highest_stake));
        has_unknown |= isinf(ratio);
        if (ratio <= best_ratio) {
            best_ratio = ratio;
            favourite = 1U << arm;
        }
        if (stake > 0 && !isinf(ratio))
            looking_slow |= 1U << arm;
        if (stake > 0 && round->credit < stake)
            continue;
        admitted |= 1U << arm;
        if (stake > 0)
            turns = fmin(turns, isinf(ratio) ? 1 : round->credit / stake);
    }
    if (has_unknown)
        admitted &= ~looking_slow;
    round->challengers = favourite ? favourite : admitted;
    round->turns = admitted && round->usual_nanoseconds ? (int)turns : 0;
}

void round_report(struct tuning_round *round, const struct variant_run *run,
                  const struct launch_header *block, uint64_t nanoseconds, uint64_t elapsed)
{
    if (round->saved_winner != BASE_ARM) {
        background_restore(round);
        return;
    }
    double savings = round->incumbent == BASE_ARM ? 0 : round->summary.base_ratio - 1;
    double share = round->requested & ~round->loaded ? share_while_compiling : share_of_time;
    round->credit += (double)elapsed * (share + share_of_savings * savings);
    round->credit = fmin(round->credit, fmax(most_credit, highest_stake * round->usual_nanoseconds));

    add_sample(round, run->variant, block, nanoseconds);
    if (judge(round))
        saved_rounds_store(round);
    plan_trial(round);
    grant_turns(round, run->number);
}
