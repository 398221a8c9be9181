/* Kernels whose work-items cooperate through barriers or atomics. */
#include "rows.h"

#include <complex.h>

enum { GROUP = 256, SOFTMAX_COLUMNS = 1000, FFT_POINTS = 256 };

static double expect_reduction(const struct job *job, size_t group)
{
    const float *in = job->inputs[0];
    double sum = 0;

    for (size_t i = group * GROUP; i < MIN((group + 1) * GROUP, (size_t)job->n); i++)
        sum += in[i];
    return sum;
}

static void reduction(struct job *job)
{
    int n = job_size(job, 2000, 4000100, 32000100);
    cl_mem in = input_random(job, ELEMENT_FLOAT, n);
    cl_mem sums = output_buffer(job, ELEMENT_FLOAT, divide_up(n, GROUP), expect_reduction);

    LAUNCH(job, RANGE_1D(n, GROUP), ARG(in), ARG(sums), ARG_LOCAL(GROUP * sizeof(float)), ARG(n));
    job->work.bytes = 4.0 * n;
}

static double expect_softmax(const struct job *job, size_t i)
{
    const float *in = job->inputs[0], *row = in + i - i % SOFTMAX_COLUMNS;
    double sum = 0;

    for (int j = 0; j < SOFTMAX_COLUMNS; j++)
        sum += exp((double)row[j]);
    return exp((double)in[i]) * SOFTMAX_COLUMNS / sum;
}

static void softmax(struct job *job)
{
    int rows = job_size(job, 2, 2000, 32000), count = rows * SOFTMAX_COLUMNS;
    cl_mem in = input_random(job, ELEMENT_FLOAT, count);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, count, expect_softmax);

    LAUNCH(job, RANGE_1D(rows * 64, 64), ARG(in), ARG(out), ARG(SOFTMAX_COLUMNS));
    job->work.bytes = 8.0 * count;
}

static double expect_exclusive_scan(const struct job *job, size_t i)
{
    const cl_uint *in = job->inputs[0];
    cl_uint sum = 0;

    for (size_t j = i - i % GROUP; j < i; j++)
        sum += in[j];
    return sum;
}

static double expect_inclusive_scan(const struct job *job, size_t i)
{
    return (cl_uint)expect_exclusive_scan(job, i) + ((const cl_uint *)job->inputs[0])[i];
}

/* Prepares a row in which each work-group reads GROUP words and writes GROUP words. */
static void transform_blocks(struct job *job, int words_per_item, reference_function *reference)
{
    int n = job->n;
    cl_mem in = input_random(job, ELEMENT_UINT, n), out = output_buffer(job, ELEMENT_UINT, n, reference);

    LAUNCH(job, RANGE_1D(n / words_per_item, GROUP / words_per_item), ARG(in), ARG(out),
           ARG_LOCAL(GROUP * sizeof(cl_uint)));
    job->work.bytes = 8.0 * n;
}

static void scan_doubling(struct job *job)
{
    job_size(job, 1024, 1 << 21, 1 << 25);
    transform_blocks(job, 1, expect_inclusive_scan);
}

static void scan_tree(struct job *job)
{
    job_size(job, 1024, 1 << 21, 1 << 25);
    transform_blocks(job, 2, expect_exclusive_scan);
}

/* Returns the key at position i in sorted order: the smallest that has more than i keys at or below it. */
static double expect_sorted(const struct job *job, size_t i)
{
    const cl_uint *block = (const cl_uint *)job->inputs[0] + i - i % GROUP;
    cl_uint key = 0;

    for (cl_uint bit = 1U << 31; bit; bit >>= 1) {
        size_t below = 0;
        for (int j = 0; j < GROUP; j++)
            below += block[j] < (key | bit);
        if (below <= i % GROUP)
            key |= bit;
    }
    return key;
}

static void bitonic_sort(struct job *job)
{
    job_size(job, 1024, 1 << 18, 1 << 23);
    transform_blocks(job, 1, expect_sorted);
}

static double expect_fft(const struct job *job, size_t i)
{
    size_t frequency = i / 2 % FFT_POINTS;
    const float *in = (const float *)job->inputs[0] + (i / 2 - frequency) * 2;
    double complex sum = 0, turn = 1, step = cexp(-2 * M_PI * I * (double)frequency / FFT_POINTS);

    for (int j = 0; j < FFT_POINTS; j++, turn *= step)
        sum += (in[2 * j] + I * in[2 * j + 1]) * turn;
    return i % 2 ? cimag(sum) : creal(sum);
}

static void fft_in_place(struct job *job)
{
    int n = job_size(job, 1024, 1 << 18, 1 << 24);
    cl_mem in = input_random(job, ELEMENT_FLOAT, 2 * n);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, 2 * n, expect_fft);

    LAUNCH(job, RANGE_1D(n / 2, FFT_POINTS / 2), ARG(in), ARG(out), ARG_LOCAL(FFT_POINTS * sizeof(cl_float2)),
           ARG(__builtin_ctz(FFT_POINTS)));
    job->output.tolerance = 1e-4;
    job->work = (struct work){16.0 * n, 5 * log2(FFT_POINTS) * n, 0};
}

static void fft(struct job *job)
{
    int n = job_size(job, 1024, 1 << 18, 1 << 24);
    cl_mem in = input_random(job, ELEMENT_FLOAT, 2 * n);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, 2 * n, expect_fft);

    LAUNCH(job, RANGE_1D(n / 2, FFT_POINTS / 2), ARG(in), ARG(out));
    job->output.tolerance = 1e-4;
    job->work = (struct work){16.0 * n, 5 * log2(FFT_POINTS) * n, 0};
}

static double expect_bin(const struct job *job, size_t bin)
{
    return ((const cl_uint *)job->table)[bin];
}

static void histogram(struct job *job, int value_bytes, struct range range)
{
    size_t bin_count = (size_t)1 << 8 * value_bytes;
    cl_mem data = input_random(job, ELEMENT_UCHAR, job->n * value_bytes);
    cl_mem bins = output_buffer(job, ELEMENT_UINT, bin_count, expect_bin);
    cl_uint *counts = job_memory(job, bin_count * sizeof *counts);
    const cl_uchar *bytes = job->inputs[0];

    for (int i = 0; i < job->n; i++)
        counts[value_bytes == 1 ? bytes[i] : bytes[2 * i] | bytes[2 * i + 1] << 8]++;
    job->table = counts;
    job->output.accumulates = true;
    LAUNCH(job, range, ARG(data), ARG(bins), ARG(job->n));
    job->work.bytes = (double)job->n * value_bytes;
}

static void histogram_local(struct job *job)
{
    int n = job_size(job, 1 << 15, 1 << 22, 1 << 26);

    histogram(job, 1, RANGE_1D(n / 64, GROUP));
}

static void histogram_global(struct job *job)
{
    int n = job_size(job, 2000, 500000, 16000000);

    histogram(job, 2, RANGE_1D(n, GROUP));
}

enum { WEIGHTED_BINS = 256, WEIGHTED_PER_GROUP = 16 * GROUP };

static double expect_weighted_bin(const struct job *job, size_t i)
{
    const cl_uchar *keys = job->inputs[0];
    const float *weights = job->inputs[1];
    size_t first = i / WEIGHTED_BINS * WEIGHTED_PER_GROUP;
    double sum = 0;

    for (size_t at = first; at < first + WEIGHTED_PER_GROUP; at++)
        sum += keys[at] == i % WEIGHTED_BINS ? weights[at] : 0;
    return sum;
}

static void histogram_weighted(struct job *job)
{
    int n = job_size(job, 2 * WEIGHTED_PER_GROUP, 1 << 21, 1 << 24), groups = n / WEIGHTED_PER_GROUP;
    cl_mem keys = input_random(job, ELEMENT_UCHAR, n), weights = input_random(job, ELEMENT_FLOAT, n);
    cl_mem sums = output_buffer(job, ELEMENT_FLOAT, groups * WEIGHTED_BINS, expect_weighted_bin);

    LAUNCH(job, RANGE_1D(groups * GROUP, GROUP), ARG(keys), ARG(weights), ARG(sums),
           ARG((int)WEIGHTED_PER_GROUP));
    job->work.bytes = 5.0 * n;
}

static double expect_whole_scan(const struct job *job, size_t i)
{
    return ((const cl_uint *)job->table)[i];
}

static void scan_chained(struct job *job)
{
    int n = job_size(job, 8 * GROUP, 4096 * GROUP, 4096 * GROUP);
    size_t state_size = (2 * (size_t)n / GROUP + 2) * sizeof(cl_uint);
    cl_mem in = input_random(job, ELEMENT_UINT, n),
           state = input_from(job, job_memory(job, state_size), state_size);
    cl_mem out = output_buffer(job, ELEMENT_UINT, n, expect_whole_scan);
    cl_uint *sums = job_memory(job, n * sizeof *sums);

    for (int i = 0; i < n; i++)
        sums[i] = (i ? sums[i - 1] : 0) + ((const cl_uint *)job->inputs[0])[i];
    job->table = sums;
    LAUNCH(job, RANGE_1D(n, GROUP), ARG(in), ARG(out), ARG_LOCAL(GROUP * sizeof(cl_uint)), ARG(state));
    job->work.bytes = 8.0 * n;
}

static double expect_centre(const struct job *job, size_t group)
{
    const int *starts = (const int *)job->inputs[0] + group * GROUP;
    const float *values = job->inputs[1];
    double sums[GROUP] = {0}, mean = 0;

    for (int i = 0; i < GROUP; i++)
        for (int j = starts[i]; j < starts[i + 1]; j++)
            sums[i] += values[j];
    for (int round = 0; round < 8; round++) {
        double total = 0;
        for (int i = 0; i < GROUP; i++)
            total += round ? fmin(fmax(sums[i], mean / 2), 2 * mean) : sums[i];
        mean = total / GROUP;
    }
    return mean;
}

static void segment_centres(struct job *job)
{
    int n = job_size(job, 2 * GROUP, 512 * GROUP, 16384 * GROUP);
    int *starts = job_memory(job, (n + 1) * sizeof *starts);

    for (int i = 0; i < n; i++)
        starts[i + 1] = starts[i] + (int)(random_word(i) % 6);
    cl_mem start_buffer = input_from(job, starts, (n + 1) * sizeof *starts);
    cl_mem values = input_random(job, ELEMENT_FLOAT, starts[n]);
    cl_mem centres = output_buffer(job, ELEMENT_FLOAT, n / GROUP, expect_centre);
    LAUNCH(job, RANGE_1D(n, GROUP), ARG(start_buffer), ARG(values), ARG(centres),
           ARG_LOCAL(GROUP * sizeof(float)));
    job->work.bytes = 4.0 * n + 4.0 * starts[n];
}

const struct row group_rows[] = {
    {"reduction", reduction},
    {"softmax", softmax},
    {"scan_doubling", scan_doubling},
    {"scan_tree", scan_tree},
    {"scan_chained", scan_chained},
    {"segment_centres", segment_centres},
    {"bitonic_sort", bitonic_sort},
    {"fft", fft},
    {"fft_in_place", fft_in_place},
    {"histogram_local", histogram_local},
    {"histogram_global", histogram_global},
    {"histogram_weighted", histogram_weighted},
    {0},
};
