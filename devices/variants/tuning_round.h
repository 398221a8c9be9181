/* A tuning round holds the candidates that assume one set of stable values, and serves the launches that have
 * those values. Its arms are the base variant, which is arm 0, and the candidates.
 *
 *     tuning_round.c   assigns launches to arms, and holds trials within a budget of device time
 *     background.c     compiles the candidates, within a budget of the host's processor time
 *     saved_rounds.c   keeps the outcome in the disk cache, for the next process */
#pragma once

#include "devices/variants/trial.h"
#include "devices/variants/variant_table.h"

enum { BASE_ARM = 0 };

/* What a round's proposals follow from, and what it has found. It is saved as bytes. */
struct round_summary {
    struct specialization stable; /* the base's, followed by the stable values */
    struct launch_header header;  /* of a typical launch */
    uint32_t incumbent;
    uint32_t judged;   /* a bit for each arm that has been in a trial */
    double base_ratio; /* the base's time over the incumbent's */
};

/* Returns what it costs to time a launch that takes `nanoseconds`. */
static inline uint64_t timing_cost(const struct base_variant *base, uint64_t nanoseconds)
{
    const struct variant_functions *functions = base->table->program->functions;
    uint64_t exposed =
        functions->host_timing_nanoseconds - MIN(functions->host_timing_nanoseconds, nanoseconds);
    return MAX(functions->timing_nanoseconds, exposed);
}

struct tuning_round {
    struct run_meter meter;
    struct base_variant *base;
    uint32_t arm_count;
    struct variant *arms[TRIAL_ARMS];
    struct variant candidates[MAX_CANDIDATES];

    /* What launches read to pick an arm. A set of arms is a mask, with a bit for each. */
    atomic_uint incumbent;
    atomic_uint challengers; /* those of the trial whose turn the credit covers */
    atomic_int turns;        /* launches that challengers may still take before the next report */
    atomic_uint latest_turn; /* the number of the last launch that one took */

    /* Shared with the threads that compile. */
    atomic_uint wanted;       /* arms that are due for a trial, and that no thread has begun to compile */
    atomic_uint loaded;       /* arms that have code */
    atomic_uint compilations; /* begun so far */
    atomic_uint busy_compilations; /* those that began while kernels occupied the host's cores */
    atomic_uint saved_winner;      /* an earlier process's incumbent, until it is loaded; or BASE_ARM */
    atomic_bool is_restoring;      /* a thread has begun to load that */
    atomic_uint unsaved_changes;   /* to the summary; while there are any, a thread is writing it */

    /* Guarded by the meter's flag. */
    struct round_summary summary;
    struct trial trial;
    uint32_t requested;       /* arms that have ever been wanted */
    uint32_t warmed;          /* arms that have run at least once */
    uint64_t due[TRIAL_ARMS]; /* the meter's time at which each arm is to be in a trial again */
    double usual_nanoseconds; /* a moving average of the incumbent's launches */
    double credit;            /* the device time that trials may still waste, in nanoseconds */
};

/* Makes a round and adds it to the base, which has room for it. `nanoseconds` is the time that its launches
 * have taken so far. Returns NULL if memory runs out. */
struct tuning_round *round_create(struct base_variant *base, const struct round_summary *summary,
                                  uint64_t nanoseconds);
void round_destroy(struct tuning_round *round);

/* Whether a launch has the values that the round's candidates assume. */
bool round_fits(const struct tuning_round *round, const void *block);

struct variant_run round_begin_run(struct tuning_round *round);

/* The caller holds the meter's flag. `elapsed` is the time of all launches since the previous report. */
void round_report(struct tuning_round *round, const struct variant_run *run,
                  const struct launch_header *block, uint64_t nanoseconds, uint64_t elapsed);

/* ---- background.c ---- */

/* Called when the process makes its first program. */
void background_start_clock(void);

/* Runs `run(round)` on a new thread, with a reference to the program that `run` has to drop. */
bool background_start_thread(struct tuning_round *round, void (*run)(void *));

/* Starts threads that compile the wanted arms, as far as the budget allows. */
void background_compile(struct tuning_round *round);

/* Starts a thread that loads the saved winner and makes it the incumbent, unless that has been done. */
void background_restore(struct tuning_round *round);

/* ---- saved_rounds.c ---- */

/* Adds the rounds that earlier processes saved to a base that has none. */
void saved_rounds_load(struct base_variant *base);

/* Has another thread save the round's summary, together with those of other rounds of its base. */
void saved_rounds_store(struct tuning_round *round);
