/* Rows that measure peak memory bandwidth and arithmetic. The best rate of any driver counts as the machine's
 * peak. */
#include "rows.h"

#include <stdlib.h>
#include <string.h>

enum { GROUP = 64, READS_PER_ITEM = 8, ROUNDS = 1024 };

static double expect_read(const struct job *job, size_t item)
{
    const float *in =
        (const float *)job->inputs[0] + 4 * (item / GROUP * GROUP * READS_PER_ITEM + item % GROUP);
    double sum = 0;

    for (int i = 0; i < 4 * READS_PER_ITEM; i++)
        sum += in[i / 4 * 4 * GROUP + i % 4];
    return sum;
}

static void peak_read(struct job *job)
{
    int n = job_size(job, 4096, 1 << 24, 1 << 26), items = n / 4 / READS_PER_ITEM;
    cl_mem in = input_random(job, ELEMENT_FLOAT, n),
           out = output_buffer(job, ELEMENT_FLOAT, items, expect_read);

    job_build(job, "peak", job->name);
    LAUNCH(job, RANGE_1D(items, GROUP), ARG(in), ARG(out));
    job->work.bytes = 4.0 * (n + items);
}

static void peak_copy(struct job *job)
{
    int n = job_size(job, 4096, 1 << 23, 1 << 25);
    cl_mem in = input_random(job, ELEMENT_UINT, n), out = output_buffer(job, ELEMENT_UINT, n, expect_copy);

    job_build(job, "peak", job->name);
    LAUNCH(job, RANGE_1D(n / 4, 256), ARG(in), ARG(out));
    job->work.bytes = 8.0 * n;
}

static double expect_limit(const struct job *job, size_t index)
{
    (void)job;
    (void)index;
    return 2;
}

/* Prepares a row of arithmetic. The number of independent chains of operations is the end of the row's
 * name. */
static double arithmetic(struct job *job, enum element element)
{
    int items = job_size(job, GROUP, 2048, 1 << 18);
    size_t count = items * sizeof(cl_float16) / element_size(element);
    cl_mem in = input_random(job, element, count), out = output_buffer(job, element, count, expect_limit);

    job_build(job, "peak", job->name);
    LAUNCH(job, RANGE_1D(items, GROUP), ARG(in), ARG(out), ARG(ROUNDS));
    return 2 * strtod(strrchr(job->name, '_') + 1, NULL) * ROUNDS * (double)count;
}

static void peak_float(struct job *job)
{
    job->work.float_operations = arithmetic(job, ELEMENT_FLOAT);
}

static void peak_double(struct job *job)
{
    job->work.double_operations = arithmetic(job, ELEMENT_DOUBLE);
}

const struct row peak_rows[] = {
    {"peak_read", peak_read},
    {"peak_copy", peak_copy},
    {"peak_float_5", peak_float},
    {"peak_float_10", peak_float},
    {"peak_double_5", peak_double},
    {"peak_double_10", peak_double},
    {0},
};
