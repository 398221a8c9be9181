/* Kernels that touch each element once. */
#include "rows.h"

static double expect_vector_add(const struct job *job, size_t i)
{
    const float *a = job->inputs[0], *b = job->inputs[1];

    return a[i] + b[i];
}

static void vector_add(struct job *job)
{
    int n = job_size(job, 1000, 8000000, 32000000);
    cl_mem a = input_random(job, ELEMENT_FLOAT, n), b = input_random(job, ELEMENT_FLOAT, n);
    cl_mem sum = output_buffer(job, ELEMENT_FLOAT, n, expect_vector_add);

    LAUNCH(job, RANGE_1D(n, 0), ARG(a), ARG(b), ARG(sum), ARG(n));
    job->work.bytes = 12.0 * n;
}

static double expect_triad(const struct job *job, size_t i)
{
    const double *b = job->inputs[0], *c = job->inputs[1];

    return b[i] + 3 * c[i];
}

static void triad_double(struct job *job)
{
    int n = job_size(job, 1000, 4000037, 16000037);
    cl_mem b = input_random(job, ELEMENT_DOUBLE, n), c = input_random(job, ELEMENT_DOUBLE, n);
    cl_mem a = output_buffer(job, ELEMENT_DOUBLE, n, expect_triad);

    LAUNCH(job, RANGE_1D(n, 256), ARG(b), ARG(c), ARG(a), ARG(3.0), ARG(n));
    job->work.bytes = 24.0 * n;
}

static double expect_saxpy(const struct job *job, size_t i)
{
    const float *x = job->inputs[0], *y = job->inputs[1];

    return 2.5 * x[i] + y[i];
}

static void saxpy_float4(struct job *job)
{
    int n = job_size(job, 1024, 1 << 23, 1 << 25);
    cl_mem x = input_random(job, ELEMENT_FLOAT, n), y = input_random(job, ELEMENT_FLOAT, n);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, n, expect_saxpy);

    LAUNCH(job, RANGE_1D(n / 4, 128), ARG(x), ARG(y), ARG(out), ARG(2.5F));
    job->work.bytes = 12.0 * n;
}

static double expect_grid_stride(const struct job *job, size_t i)
{
    return fmax(2.0 * ((const float *)job->inputs[0])[i] - 1, 0);
}

static void grid_stride(struct job *job)
{
    int n = job_size(job, 16000, 8000000, 32000000);
    cl_mem in = input_random(job, ELEMENT_FLOAT, n);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, n, expect_grid_stride);

    LAUNCH(job, RANGE_1D(n / 30, 256), ARG(in), ARG(out), ARG(n));
    job->work.bytes = 8.0 * n;
}

static double expect_move_structs(const struct job *job, size_t i)
{
    const float *in = job->inputs[0];
    size_t field = i % 6;
    double fall = field % 3 == 2 ? 9.81 * 0.125 : 0;

    return field < 3 ? in[i] + (in[i + 3] - fall) * 0.125 : in[i] - fall;
}

static void move_structs(struct job *job)
{
    int n = job_size(job, 500, 1000000, 5000000);
    cl_mem in = input_random(job, ELEMENT_FLOAT, 6 * n);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, 6 * n, expect_move_structs);

    LAUNCH(job, RANGE_1D(n, 100), ARG(in), ARG(out), ARG(0.125F), ARG(n));
    job->work.bytes = 48.0 * n;
}

static double expect_cubic(const struct job *job, size_t i)
{
    double v = ((const float *)job->inputs[0])[i];

    return 0.25 * v * v * v + 0.5 * v * v - 1.5 * v + 2;
}

static void single_item_groups(struct job *job)
{
    int n = job_size(job, 1000, 1000000, 1000000);
    cl_mem x = input_random(job, ELEMENT_FLOAT, n), y = output_buffer(job, ELEMENT_FLOAT, n, expect_cubic);

    LAUNCH(job, RANGE_1D(n, 1), ARG(x), ARG(y));
    job->work.bytes = 8.0 * n;
}

const struct row streaming_rows[] = {
    {"vector_add", vector_add},
    {"triad_double", triad_double},
    {"saxpy_float4", saxpy_float4},
    {"grid_stride", grid_stride},
    {"move_structs", move_structs},
    {"single_item_groups", single_item_groups},
    {0},
};
