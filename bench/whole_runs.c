/* Measures a kernel's whole runs, each in a fresh process. The awaited runs of 10 and 100 launches are the
 * beginning of the long awaited run: a driver cannot know how many launches are still to come. It can see a
 * queue's length, so each queued run has a process of its own. */
#include "run.h"

#include <signal.h>

enum { MIN_SECOND_LAUNCHES = 20 };

const char *const process_names[] = {"awaited", "queued_10", "queued_100", "queued_long", "second"};

/* The process that each series comes from. */
static const enum process sources[SERIES_COUNT] = {
    [SERIES_AWAITED_10] = PROCESS_AWAITED,     [SERIES_AWAITED_100] = PROCESS_AWAITED,
    [SERIES_AWAITED_LONG] = PROCESS_AWAITED,   [SERIES_QUEUED_10] = PROCESS_QUEUED_10,
    [SERIES_QUEUED_100] = PROCESS_QUEUED_100,  [SERIES_QUEUED_LONG] = PROCESS_QUEUED_LONG,
    [SERIES_LONGEST_LAUNCH] = PROCESS_AWAITED, [SERIES_SECOND_10] = PROCESS_SECOND,
    [SERIES_SECOND_LAUNCH] = PROCESS_SECOND,   [SERIES_SECOND_STEADY_FROM] = PROCESS_SECOND,
};

const char *const series_names[] = {
    "awaited_10",  "awaited_100",    "awaited_long", "queued_10",     "queued_100",
    "queued_long", "longest_launch", "second_10",    "second_launch", "second_steady_from",
};

struct whole_run {
    struct worker worker;
    struct reply outcome; /* The times, or the first failure. */
};

struct round {
    const struct run *run;
    const struct row *row;
    int long_count; /* The launches of the long runs; 0 until the first awaited runs have decided it. */
    struct whole_run of[PROCESS_COUNT][MAX_DRIVERS];
};

/* One process of the same kind for each driver, in the order in which they are timed. */
struct batch {
    struct whole_run *runs[MAX_DRIVERS];
    int count;
};

static void keep_failure(struct whole_run *whole, struct reply reply)
{
    if (reply.failed)
        whole->outcome = reply;
}

static void ask_batch(const struct batch *batch, enum request_kind kind, const struct row *row)
{
    for (int i = 0; i < batch->count; i++)
        if (!batch->runs[i]->outcome.failed)
            worker_send(&batch->runs[i]->worker, kind, row);
    for (int i = 0; i < batch->count; i++)
        if (!batch->runs[i]->outcome.failed)
            keep_failure(batch->runs[i], worker_receive(&batch->runs[i]->worker));
}

static void send_signal(const struct whole_run *whole, int number)
{
    if (whole->worker.process)
        kill(whole->worker.process, number);
}

/* The processes start, verify and end all at once, which is not timed. While one is timed the others are
 * suspended, so that what they compile in the background does not slow it. */
static void run_batch(const struct batch *batch, const struct row *row)
{
    ask_batch(batch, REQUEST_LOAD, row);
    for (int i = 0; i < batch->count; i++)
        send_signal(batch->runs[i], SIGSTOP);
    for (int i = 0; i < batch->count; i++) {
        struct whole_run *whole = batch->runs[i];
        send_signal(whole, SIGCONT);
        if (!whole->outcome.failed)
            whole->outcome = worker_ask(&whole->worker, REQUEST_LAUNCH, NULL);
        send_signal(whole, SIGSTOP);
    }
    for (int i = 0; i < batch->count; i++)
        send_signal(batch->runs[i], SIGCONT);
    ask_batch(batch, REQUEST_CHECK, NULL);
    for (int i = 0; i < batch->count; i++)
        worker_request_exit(&batch->runs[i]->worker);
    for (int i = 0; i < batch->count; i++)
        keep_failure(batch->runs[i], worker_stop(&batch->runs[i]->worker));
}

/* Returns the whole hundreds of launches that every driver's awaited run reached. */
static int common_count(const struct round *round)
{
    int count = LONG_RUN;

    for (int d = 0; d < round->run->driver_count; d++) {
        const struct reply *outcome = &round->of[PROCESS_AWAITED][d].outcome;
        if (!outcome->failed)
            count = MIN(count, outcome->times.count);
    }
    return count - count % MEDIUM_RUN;
}

static bool is_wanted(const struct round *round, enum process process)
{
    return round->run->processes >> process & 1;
}

static void run_process(struct round *round, enum process process, int first_driver, struct launch_plan plan)
{
    struct batch batch = {.count = round->run->driver_count};

    for (int turn = 0; turn < batch.count; turn++) {
        batch.runs[turn] = &round->of[process][(first_driver + turn) % batch.count];
        batch.runs[turn]->worker.plan = plan;
    }
    if (is_wanted(round, process))
        run_batch(&batch, round->row);
}

static void run_round(struct round *round, int first_driver)
{
    const struct run *run = round->run;
    struct launch_plan awaited = {true, MAX(MEDIUM_RUN, round->long_count), LONG_RUN, run->run_limit};
    struct launch_plan second = {true, MIN_SECOND_LAUNCHES, LONG_RUN, run->run_limit / 2};

    for (int d = 0; d < run->driver_count; d++) {
        for (enum process process = 0; process < PROCESS_SECOND; process++)
            round->of[process][d] = (struct whole_run){.worker = new_worker(run, d, run->scale)};
        round->of[PROCESS_SECOND][d] = round->of[PROCESS_AWAITED][d]; /* The two share a cache folder. */
    }
    run_process(round, PROCESS_AWAITED, first_driver, awaited);
    if (!round->long_count)
        round->long_count = common_count(round);
    run_process(round, PROCESS_QUEUED_10, first_driver, (struct launch_plan){.max_count = SHORT_RUN});
    run_process(round, PROCESS_QUEUED_100, first_driver, (struct launch_plan){.max_count = MEDIUM_RUN});
    if (round->long_count > MEDIUM_RUN)
        run_process(round, PROCESS_QUEUED_LONG, first_driver,
                    (struct launch_plan){.max_count = round->long_count});
    run_process(round, PROCESS_SECOND, first_driver, second);

    for (int d = 0; d < run->driver_count; d++)
        for (enum process process = 0; process < PROCESS_SECOND; process++)
            discard_worker(&round->of[process][d].worker);
}

/* Returns the outcome of the process that a series comes from, with the series' figure as its value. */
static struct reply sample_of(const struct round *round, enum series series, int driver)
{
    struct reply reply = round->of[sources[series]][driver].outcome;
    const struct launch_times *times = &reply.times;

    switch (series) {
    case SERIES_AWAITED_10:
    case SERIES_SECOND_10:          reply.value = times->after_short_run; break;
    case SERIES_AWAITED_100:        reply.value = times->after_hundreds[0]; break;
    case SERIES_AWAITED_LONG:       reply.value = times->after_hundreds[round->long_count / MEDIUM_RUN - 1]; break;
    case SERIES_LONGEST_LAUNCH:     reply.value = times->longest; break;
    case SERIES_SECOND_LAUNCH:      reply.value = times->steady; break;
    case SERIES_SECOND_STEADY_FROM: reply.value = times->steady_from; break;
    default:                        reply.value = times->total; break;
    }
    return reply;
}

/* Adds a result for each series. The name of a long run has the number of launches that it really made. */
static void add_results(struct run *run, const struct round *round)
{
    for (enum series series = 0; series < SERIES_COUNT; series++) {
        bool is_long = series == SERIES_AWAITED_LONG || series == SERIES_QUEUED_LONG;
        enum unit unit = series == SERIES_SECOND_STEADY_FROM ? UNIT_COUNT : UNIT_SECONDS;
        char name[sizeof run->results->name];

        if (!is_wanted(round, sources[series]) || (is_long && round->long_count == MEDIUM_RUN))
            continue;
        if (is_long)
            snprintf(name, sizeof name, "run_%s/%s_%d", round->row->name,
                     series == SERIES_AWAITED_LONG ? "awaited" : "queued", round->long_count);
        else
            snprintf(name, sizeof name, "run_%s/%s", round->row->name, series_names[series]);
        add_result(run, SECTION_RUNS, name, unit)->series = series;
    }
}

void measure_whole_runs(struct run *run, const struct row *row)
{
    static int rounds_so_far; /* Rotates which driver is timed first. */
    struct round round = {.run = run, .row = row};
    int first_result = run->result_count;

    for (int i = 0; i < run->whole_run_rounds; i++) {
        run_round(&round, rounds_so_far++ % run->driver_count);
        if (i == 0)
            add_results(run, &round);
        for (int r = first_result; r < run->result_count; r++)
            for (int d = 0; d < run->driver_count; d++)
                add_sample(&run->results[r].of[d], sample_of(&round, run->results[r].series, d));
    }
    for (int r = first_result; r < run->result_count; r++)
        report_result(run, &run->results[r]);
}
