/* Schedules the measurements. The drivers take turns within each row, so that a period in which the machine
 * is slow affects all of them. */
#include "run.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 2000, QUICK_STEP = 5, PEAK_ROUNDS = 3 };

const char *const section_names[] = {"peaks", "kernels", "runtime", "builds", "runs"};

static const struct row *const kernel_lists[] = {KERNEL_ROW_LISTS};

static bool is_selected(const struct run *run, enum section section, const char *name)
{
    if (!run->only)
        return true;

    char patterns[strlen(run->only) + 1];
    memcpy(patterns, run->only, sizeof patterns);
    for (char *rest = patterns; rest;) {
        const char *pattern = strsep(&rest, ",");
        if (strcmp(pattern, section_names[section]) == 0 || fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}

struct result *add_result(struct run *run, enum section section, const char *name, enum unit unit)
{
    struct result *result = &run->results[run->result_count++];

    *result = (struct result){.section = section, .unit = unit};
    snprintf(result->name, sizeof result->name, "%s", name);
    return result;
}

/* Records the failure if the reply is one. Returns true if it is not. */
static bool accept_reply(struct measurement *measurement, struct reply reply)
{
    if (reply.failed) {
        measurement->failed = true;
        snprintf(measurement->note, sizeof measurement->note, "%s", reply.text);
    }
    return !reply.failed;
}

void add_sample(struct measurement *measurement, struct reply reply)
{
    if (accept_reply(measurement, reply))
        measurement->samples[measurement->sample_count++] = reply.value;
}

struct worker new_worker(const struct run *run, int driver, enum scale scale)
{
    char *folder;

    if (asprintf(&folder, "%s/XXXXXX", run->scratch) < 0 || !mkdtemp(folder)) {
        perror("bench: cannot make a cache folder");
        exit(EXIT_FAILURE);
    }
    double sample_seconds = scale == SCALE_SMALL ? 0 : run->quick || scale == SCALE_GPU ? 0.005 : 0.02;
    return (struct worker){.driver = &run->drivers[driver],
                           .device_type = run->device_type,
                           .scale = scale,
                           .sample_seconds = sample_seconds,
                           .cache_folder = folder};
}

void discard_worker(struct worker *worker)
{
    worker_stop(worker);
    free((char *)worker->cache_folder);
}

/* Sends a request to all drivers at once, so it suits only work that is not timed. */
static void ask_all(const struct run *run, struct worker *workers, struct result *result,
                    enum request_kind kind, const struct row *row)
{
    for (int d = 0; d < run->driver_count; d++)
        if (!result->of[d].failed)
            worker_send(&workers[d], kind, row);
    for (int d = 0; d < run->driver_count; d++) {
        if (result->of[d].failed)
            continue;
        struct reply reply = worker_receive(&workers[d]);
        if (accept_reply(&result->of[d], reply) && kind == REQUEST_PREPARE) {
            result->work = reply.work;
            snprintf(result->of[d].note, sizeof result->of[d].note, "%s", reply.text);
        }
    }
}

/* Measures one row on all drivers. The result is verified again at the end, because a driver may have
 * switched to other code while it was timed. */
static void measure_row(struct run *run, struct worker *workers, enum section section, const struct row *row)
{
    struct result *result = add_result(run, section, row->name, UNIT_SECONDS);
    int rounds = section == SECTION_PEAKS ? MIN(run->rounds, PEAK_ROUNDS) : run->rounds;

    ask_all(run, workers, result, REQUEST_PREPARE, row);
    for (int d = 0; d < run->driver_count; d++)
        if (!result->of[d].failed)
            accept_reply(&result->of[d], worker_ask(&workers[d], REQUEST_WARM, NULL));
    for (int turn = 0; turn < rounds * run->driver_count; turn++) {
        int d = (turn + turn / run->driver_count) % run->driver_count;
        usleep(PAUSE_MICROSECONDS); /* Lets the last driver's threads stop spinning. */
        if (!result->of[d].failed)
            add_sample(&result->of[d], worker_ask(&workers[d], REQUEST_SAMPLE, NULL));
    }
    ask_all(run, workers, result, REQUEST_VERIFY, NULL);
    report_result(run, result);
}

static void measure_rows(struct run *run, struct worker *workers, enum section section,
                         const struct row *rows)
{
    for (const struct row *row = rows; row->name; row++)
        if (is_selected(run, section, row->name))
            measure_row(run, workers, section, row);
}

static void measure_idling(struct run *run, struct worker *workers)
{
    struct result *result = add_result(run, SECTION_RUNTIME, "idle_processor", UNIT_SHARE);

    ask_all(run, workers, result, REQUEST_PREPARE, &streaming_rows[0]);
    for (int d = 0; d < run->driver_count; d++)
        if (!result->of[d].failed)
            add_sample(&result->of[d], worker_ask(&workers[d], REQUEST_IDLE, NULL));
    report_result(run, result);
}

/* Adds the mean time from source to first result over the kernels, at their small sizes, in one process. */
static void sample_builds(const struct run *run, struct worker *worker, struct measurement *measurement)
{
    double total = 0;
    int count = 0, position = 0;

    for (size_t list = 0; list < COUNT_OF(kernel_lists); list++) {
        for (const struct row *row = kernel_lists[list]; row->name; row++) {
            if (run->quick && position++ % QUICK_STEP)
                continue;
            struct reply reply = worker_ask(worker, REQUEST_PREPARE, row);
            if (!accept_reply(measurement, reply))
                return;
            total += reply.value;
            count++;
        }
    }
    add_sample(measurement, (struct reply){.value = total / count});
    worker_stop(worker);
}

static void measure_builds(struct run *run)
{
    struct result *cold = add_result(run, SECTION_BUILDS, "build_cold", UNIT_SECONDS);
    struct result *again = add_result(run, SECTION_BUILDS, "build_second_process", UNIT_SECONDS);

    for (int d = 0; d < run->driver_count; d++) {
        struct worker worker = new_worker(run, d, SCALE_SMALL);
        sample_builds(run, &worker, &cold->of[d]);
        sample_builds(run, &worker, &again->of[d]);
        discard_worker(&worker);
    }
    report_result(run, cold);
    report_result(run, again);
}

/* Times the build of a long source. Each worker builds a small kernel first, so that starting its compiler is
 * not counted. */
static void measure_long_source(struct run *run, struct worker *workers, const struct row *row)
{
    struct result *result = add_result(run, SECTION_BUILDS, row->name, UNIT_SECONDS);

    ask_all(run, workers, result, REQUEST_PREPARE, &runtime_rows[0]);
    for (int d = 0; d < run->driver_count; d++)
        if (!result->of[d].failed)
            add_sample(&result->of[d], worker_ask(&workers[d], REQUEST_PREPARE, row));
    report_result(run, result);
}

static void measure_listing(struct run *run)
{
    struct result *time = add_result(run, SECTION_BUILDS, "list_devices", UNIT_SECONDS);
    struct result *memory = add_result(run, SECTION_BUILDS, "list_devices_memory", UNIT_BYTES);
    int rounds = run->device_type == CL_DEVICE_TYPE_GPU ? 1 : run->rounds;

    for (int turn = 0; turn < rounds * run->driver_count; turn++) {
        int d = turn % run->driver_count;
        struct worker worker = new_worker(run, d, SCALE_SMALL);
        struct reply reply = worker_ask(&worker, REQUEST_OPEN, NULL);
        add_sample(&time->of[d], reply);
        reply.value = reply.resident_bytes;
        add_sample(&memory->of[d], reply);
        discard_worker(&worker);
    }
    report_result(run, time);
    report_result(run, memory);
}

static void measure_sections(struct run *run, struct worker *workers)
{
    measure_rows(run, workers, SECTION_PEAKS, peak_rows);
    for (size_t list = 0; list < COUNT_OF(kernel_lists); list++)
        measure_rows(run, workers, SECTION_KERNELS, kernel_lists[list]);
    measure_rows(run, workers, SECTION_RUNTIME, runtime_rows);
    if (is_selected(run, SECTION_RUNTIME, "idle_processor"))
        measure_idling(run, workers);
    if (is_selected(run, SECTION_BUILDS, "build_cold") ||
        is_selected(run, SECTION_BUILDS, "build_second_process"))
        measure_builds(run);
    for (const struct row *row = long_source_rows; row->name; row++)
        if (is_selected(run, SECTION_BUILDS, row->name))
            measure_long_source(run, workers, row);
    if (is_selected(run, SECTION_BUILDS, "list_devices"))
        measure_listing(run);
}

static void measure_selected_whole_runs(struct run *run)
{
    int position = 0;

    for (size_t list = 0; list < COUNT_OF(kernel_lists); list++) {
        for (const struct row *row = kernel_lists[list]; row->name; row++) {
            char name[sizeof run->results->name];
            snprintf(name, sizeof name, "run_%s", row->name);
            if (is_selected(run, SECTION_RUNS, name) && !(run->quick && position++ % QUICK_STEP))
                measure_whole_runs(run, row);
        }
    }
}

bool measure_all(struct run *run)
{
    struct worker workers[MAX_DRIVERS];
    bool opened = true;

    for (int d = 0; d < run->driver_count; d++) {
        workers[d] = new_worker(run, d, run->scale);
        worker_send(&workers[d], REQUEST_OPEN, NULL);
    }
    for (int d = 0; d < run->driver_count; d++) {
        struct reply reply = worker_receive(&workers[d]);
        snprintf(run->devices[d], sizeof run->devices[d], "%s", reply.text);
        opened &= !reply.failed;
    }
    report_devices(run);
    if (opened)
        measure_sections(run, workers);
    for (int d = 0; d < run->driver_count; d++)
        discard_worker(&workers[d]);
    if (opened)
        measure_selected_whole_runs(run);
    return opened;
}
