/* One run of the benchmark: what was asked for, and what was measured. */
#pragma once

#include "worker.h"

#include <stdio.h>

enum { MAX_DRIVERS = 8, MAX_ROUNDS = 99, MAX_RESULTS = 128 };

enum section { SECTION_PEAKS, SECTION_KERNELS, SECTION_RUNTIME, SECTION_BUILDS, SECTION_COUNT };
enum unit { UNIT_SECONDS, UNIT_BYTES, UNIT_SHARE };

extern const char *const section_names[SECTION_COUNT];

struct measurement {
    double samples[MAX_ROUNDS];
    int sample_count;
    bool failed;
    char note[sizeof(struct reply)];
};

struct result {
    const char *name;
    enum section section;
    enum unit unit;
    struct work work;
    struct measurement of[MAX_DRIVERS];
};

struct run {
    struct driver drivers[MAX_DRIVERS];
    int driver_count;
    cl_device_type device_type;
    enum scale scale;
    int rounds;
    bool quick, use_fastest;
    const char *only;    /* Patterns for rows and sections, separated by commas; NULL for all. */
    const char *scratch; /* Holds the drivers' caches. */

    char devices[MAX_DRIVERS][sizeof(struct reply)];
    struct result results[MAX_RESULTS];
    int result_count;
};

/* Measures and prints the selected rows. Returns false if a driver has no device. */
bool measure_all(struct run *run);

void report_devices(const struct run *run);
void report_result(const struct run *run, const struct result *result);
void report_summary(const struct run *run);
void report_json(const struct run *run, FILE *file);
