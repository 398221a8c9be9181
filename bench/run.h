/* One run of the benchmark: what was asked for, and what was measured. */
#pragma once

#include "worker.h"

#include <stdio.h>

enum { MAX_DRIVERS = 8, MAX_ROUNDS = 99, MAX_RESULTS = 1024 };

enum section { SECTION_PEAKS, SECTION_KERNELS, SECTION_RUNTIME, SECTION_BUILDS, SECTION_RUNS, SECTION_COUNT };
enum unit { UNIT_SECONDS, UNIT_BYTES, UNIT_SHARE, UNIT_COUNT };

/* The processes that make the whole runs of one kernel. The awaited run decides the length of the long runs,
 * and leaves the cache for the second process. */
enum process {
    PROCESS_AWAITED,
    PROCESS_QUEUED_10,
    PROCESS_QUEUED_100,
    PROCESS_QUEUED_LONG,
    PROCESS_SECOND,
    PROCESS_COUNT
};

/* The figures that the whole runs of one kernel give. */
enum series {
    SERIES_AWAITED_10,
    SERIES_AWAITED_100,
    SERIES_AWAITED_LONG,
    SERIES_QUEUED_10,
    SERIES_QUEUED_100,
    SERIES_QUEUED_LONG,
    SERIES_LONGEST_LAUNCH,
    SERIES_SECOND_10,
    SERIES_SECOND_LAUNCH,
    SERIES_SECOND_STEADY_FROM,
    SERIES_COUNT
};

extern const char *const section_names[SECTION_COUNT];
extern const char *const process_names[PROCESS_COUNT];
extern const char *const series_names[SERIES_COUNT];

struct measurement {
    double samples[MAX_ROUNDS];
    int sample_count;
    bool failed;
    char note[sizeof(struct reply)];
};

struct result {
    char name[80];
    enum section section;
    enum series series; /* Only a result in SECTION_RUNS has a series. */
    enum unit unit;
    struct work work;
    struct measurement of[MAX_DRIVERS];
};

struct run {
    struct driver drivers[MAX_DRIVERS];
    int driver_count;
    cl_device_type device_type;
    enum scale scale;
    int rounds, whole_run_rounds;
    double run_limit;   /* The seconds after which a run of more than 100 launches is cut short. */
    unsigned processes; /* A bit for each process that the whole runs include. */
    bool quick, use_fastest;
    const char *only;    /* Patterns for rows and sections, separated by commas; NULL for all. */
    const char *scratch; /* The temporary folder that holds the drivers' caches. */

    char devices[MAX_DRIVERS][sizeof(struct reply)];
    struct result results[MAX_RESULTS];
    int result_count;
};

/* Measures and prints the selected rows. Returns false if a driver has no device. */
bool measure_all(struct run *run);

/* Measures and prints the whole runs of one kernel. */
void measure_whole_runs(struct run *run, const struct row *row);

struct result *add_result(struct run *run, enum section section, const char *name, enum unit unit);
/* Adds the reply's value to the samples, or keeps its failure. */
void add_sample(struct measurement *measurement, struct reply reply);
/* Returns a worker with an empty cache. */
struct worker new_worker(const struct run *run, int driver, enum scale scale);
void discard_worker(struct worker *worker);

void report_devices(const struct run *run);
void report_result(const struct run *run, const struct result *result);
void report_summary(const struct run *run);
void report_json(const struct run *run, FILE *file);
