/* Turns samples into a table and into JSON. Ratios above 1 favour the first driver. */
#include "run.h"

#include <stdlib.h>
#include <string.h>

enum { FASTEST_OTHER = -1 };

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

/* Returns the sample at this fraction of the sorted samples, or NaN if the measurement failed. */
static double quantile(const struct measurement *measurement, double share)
{
    struct measurement sorted = *measurement;

    if (sorted.failed)
        return NAN;
    qsort(sorted.samples, sorted.sample_count, sizeof(double), compare_doubles);
    return sorted.samples[lround(share * (sorted.sample_count - 1))];
}

static double figure(const struct run *run, const struct result *result, int driver)
{
    return quantile(&result->of[driver], run->use_fastest ? 0 : 0.5);
}

static double ratio(const struct run *run, const struct result *result, int other)
{
    double best = NAN;

    for (int d = 1; d < run->driver_count; d++)
        if (other == d || other == FASTEST_OTHER)
            best = fmin(best, figure(run, result, d));
    return best / figure(run, result, 0);
}

/* Returns the best rates per second that any driver reached in the rows that measure peaks. */
static struct work machine_peaks(const struct run *run)
{
    struct work peaks = {NAN, NAN, NAN};

    for (const struct result *probe = run->results; probe < run->results + run->result_count; probe++) {
        for (int d = 0; d < run->driver_count && probe->section == SECTION_PEAKS; d++) {
            double seconds = quantile(&probe->of[d], 0);
            peaks.bytes = fmax(peaks.bytes, probe->work.bytes / seconds);
            peaks.float_operations = fmax(peaks.float_operations, probe->work.float_operations / seconds);
            peaks.double_operations = fmax(peaks.double_operations, probe->work.double_operations / seconds);
        }
    }
    return peaks;
}

/* Prints the first driver's rate, and its share of the limit that it is nearest to. */
static void print_rate(const struct run *run, const struct result *result)
{
    struct work peaks = machine_peaks(run), work = result->work;
    double seconds = figure(run, result, 0), operations = work.float_operations + work.double_operations;
    double memory = work.bytes / peaks.bytes / seconds;
    double arithmetic =
        (work.float_operations / peaks.float_operations + work.double_operations / peaks.double_operations) /
        seconds;
    bool is_arithmetic = operations > 0 && !(memory > arithmetic);
    double rate = (is_arithmetic ? operations : work.bytes) / seconds,
           share = is_arithmetic ? arithmetic : memory;

    if (!(rate > 0))
        return;
    printf(" %8.1f %-7s", rate * 1e-9, is_arithmetic ? "GFLOP/s" : "GB/s");
    if (result->section == SECTION_KERNELS && isfinite(share))
        printf(" %3.0f%% of peak", 100 * share);
}

/* Prints one driver's figure. A question mark follows it if the upper quartile is over 20% above the
 * lower. */
static void print_figure(const struct run *run, const struct result *result, int driver)
{
    const struct measurement *measurement = &result->of[driver];
    double value = figure(run, result, driver);

    if (measurement->failed)
        printf(" %11s", "FAILED");
    else if (result->unit == UNIT_BYTES)
        printf(" %8.1f MB", value * 1e-6);
    else if (result->unit == UNIT_SHARE)
        printf(" %8.1f %% ", value * 100);
    else if (result->unit == UNIT_COUNT)
        printf(" %8.0f   ", value);
    else if (value < 1e-3)
        printf(" %8.2f us", value * 1e6);
    else
        printf(" %8.2f ms", value * 1e3);
    putchar(quantile(measurement, 0.75) > 1.2 * quantile(measurement, 0.25) ? '?' : ' ');
}

void report_devices(const struct run *run)
{
    for (int d = 0; d < run->driver_count; d++)
        printf("%s: %s\n", run->drivers[d].name, run->devices[d]);
}

static int name_width(enum section section)
{
    return section == SECTION_RUNS ? 42 : 22;
}

static void print_heading(const struct run *run, enum section section)
{
    if (section == SECTION_RUNS)
        printf("\nWhole runs of %s kernel, from source to the last result. A run of 1,000 launches is cut\n"
               "to the hundreds that every driver finishes in %g s, and left out if that is under 200.\n",
               run->quick ? "every fifth" : "each", run->run_limit);
    printf("\n%-*s", name_width(section), section_names[section]);
    for (int d = 0; d < run->driver_count; d++)
        printf(" %11s ", run->drivers[d].name);
    puts(run->driver_count > 1 ? "   ratio" : "");
}

void report_result(const struct run *run, const struct result *result)
{
    if (result == run->results || result[-1].section != result->section)
        print_heading(run, result->section);
    printf("%-*s", name_width(result->section), result->name);
    for (int d = 0; d < run->driver_count; d++)
        print_figure(run, result, d);
    if (result->unit != UNIT_SHARE && result->unit != UNIT_COUNT) {
        if (run->driver_count > 1)
            printf(" %7.2f", ratio(run, result, FASTEST_OTHER));
        print_rate(run, result);
    }
    putchar('\n');
    for (int d = 0; d < run->driver_count; d++)
        if (result->of[d].note[0])
            printf("    %s: %s\n", run->drivers[d].name, result->of[d].note);
    fflush(stdout);
}

static bool is_in_series(const struct result *result, enum section section, enum series series)
{
    return result->section == section && (section != SECTION_RUNS || result->series == series);
}

static void print_mean(const struct run *run, enum section section, enum series series, int other)
{
    const struct result *worst = NULL;
    double logarithms = 0;
    int count = 0;

    for (const struct result *result = run->results; result < run->results + run->result_count; result++) {
        if (!is_in_series(result, section, series) || isnan(ratio(run, result, other)))
            continue;
        if (!worst || ratio(run, result, other) < ratio(run, worst, other))
            worst = result;
        logarithms += log(ratio(run, result, other));
        count++;
    }
    if (!worst)
        return;
    if (section == SECTION_RUNS)
        printf("%s, ", series_names[series]);
    printf("%s against %s: geometric mean %.2f over %d kernels, lowest %.2f (%s)\n", run->drivers[0].name,
           other == FASTEST_OTHER ? "the fastest other on each" : run->drivers[other].name,
           exp(logarithms / count), count, ratio(run, worst, other), worst->name);
}

/* Prints each driver's highest figure in a series of the whole runs. */
static void print_highest(const struct run *run, enum series series)
{
    for (int d = 0; d < run->driver_count; d++) {
        const struct result *highest = NULL;
        for (const struct result *result = run->results; result < run->results + run->result_count; result++)
            if (is_in_series(result, SECTION_RUNS, series) && !result->of[d].failed &&
                (!highest || figure(run, result, d) > figure(run, highest, d)))
                highest = result;
        if (!highest)
            continue;
        printf("%s, highest of %s:", series_names[series], run->drivers[d].name);
        print_figure(run, highest, d);
        printf("(%s)\n", highest->name);
    }
}

void report_summary(const struct run *run)
{
    struct work peaks = machine_peaks(run);

    putchar('\n');
    if (isfinite(peaks.bytes))
        printf("peaks: %.1f GB/s, %.1f GFLOP/s in float, %.1f in double\n", peaks.bytes * 1e-9,
               peaks.float_operations * 1e-9, peaks.double_operations * 1e-9);
    for (int d = 1; d < run->driver_count; d++)
        print_mean(run, SECTION_KERNELS, SERIES_COUNT, d);
    if (run->driver_count > 2)
        print_mean(run, SECTION_KERNELS, SERIES_COUNT, FASTEST_OTHER);
    for (int d = 1; d < run->driver_count; d++)
        for (enum series series = 0; series < SERIES_SECOND_STEADY_FROM; series++)
            print_mean(run, SECTION_RUNS, series, d);
    print_highest(run, SERIES_LONGEST_LAUNCH);
    print_highest(run, SERIES_SECOND_STEADY_FROM);
}

static void write_string(FILE *file, const char *before, const char *text)
{
    fprintf(file, "%s\"", before);
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        fprintf(file, *byte < ' ' || strchr("\"\\", *byte) ? "\\u%04x" : "%c", *byte);
    fputc('"', file);
}

static void write_result(const struct run *run, const struct result *result, FILE *file)
{
    static const char *const unit_names[] = {"seconds", "bytes", "share", "count"};

    write_string(file, "\n{\"name\": ", result->name);
    write_string(file, ", \"section\": ", section_names[result->section]);
    write_string(file, ", \"unit\": ", unit_names[result->unit]);
    fprintf(file, ", \"bytes\": %.0f, \"operations\": %.0f, \"drivers\": [", result->work.bytes,
            result->work.float_operations + result->work.double_operations);
    for (int d = 0; d < run->driver_count; d++) {
        const struct measurement *measurement = &result->of[d];
        write_string(file, d ? ", {\"note\": " : "{\"note\": ", measurement->note);
        fprintf(file, measurement->failed ? ", \"value\": null" : ", \"value\": %.4g",
                figure(run, result, d));
        fputs(", \"samples\": [", file);
        for (int i = 0; i < measurement->sample_count; i++)
            fprintf(file, "%s%.4g", i ? ", " : "", measurement->samples[i]);
        fputs("]}", file);
    }
    fputs("]}", file);
}

void report_json(const struct run *run, FILE *file)
{
    fputs("{\"drivers\": [", file);
    for (int d = 0; d < run->driver_count; d++) {
        write_string(file, d ? ", {\"name\": " : "{\"name\": ", run->drivers[d].name);
        write_string(file, ", \"device\": ", run->devices[d]);
        fputc('}', file);
    }
    fputs("], \"rows\": [", file);
    for (int i = 0; i < run->result_count; i++) {
        fputs(i ? "," : "", file);
        write_result(run, &run->results[i], file);
    }
    fputs("]}\n", file);
}
