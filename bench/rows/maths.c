/* Kernels whose time goes to transcendental functions. Their struct work counts only memory traffic. */
#include "rows.h"

enum { WALK_STEPS = 64 };

static double normal_distribution(double x)
{
    return erfc(-x * M_SQRT1_2) / 2;
}

static double expect_black_scholes(const struct job *job, size_t i)
{
    const float *a = job->inputs[0], *b = job->inputs[1], *c = job->inputs[2];
    double price = 5 + 25.0 * a[i], strike = 1 + 99.0 * b[i], years = 0.25 + 9.75 * c[i];
    double spread = 0.3 * sqrt(years), upper = (log(price / strike) + 0.02 * years) / spread + spread / 2;

    return price * normal_distribution(upper) -
           strike * exp(-0.02 * years) * normal_distribution(upper - spread);
}

static void black_scholes(struct job *job)
{
    int n = job_size(job, 1000, 1000000, 16000000);
    cl_mem a = input_random(job, ELEMENT_FLOAT, n), b = input_random(job, ELEMENT_FLOAT, n);
    cl_mem c = input_random(job, ELEMENT_FLOAT, n);
    cl_mem call = output_buffer(job, ELEMENT_FLOAT, n, expect_black_scholes);

    LAUNCH(job, RANGE_1D(n, 128), ARG(a), ARG(b), ARG(c), ARG(call), ARG(0.02F), ARG(0.3F), ARG(n));
    job->output.tolerance = 1e-4;
    job->work.bytes = 16.0 * n;
}

static double expect_activations(const struct job *job, size_t i)
{
    double in = ((const float *)job->inputs[0])[i], x = 8 * in - 4;

    return x * normal_distribution(x) + tanh(x) + pow(in + 0.01, 2.2);
}

static void activations(struct job *job)
{
    int n = job_size(job, 1024, 1 << 20, 1 << 25);
    cl_mem in = input_random(job, ELEMENT_FLOAT, n);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, n, expect_activations);

    LAUNCH(job, RANGE_1D(n, 0), ARG(in), ARG(out));
    job->work.bytes = 8.0 * n;
}

static double expect_great_circle(const struct job *job, size_t i)
{
    double latitude = ((const double *)job->inputs[0])[i], longitude = ((const double *)job->inputs[1])[i];

    return acos(sin(latitude) * sin(-0.5) + cos(latitude) * cos(-0.5) * cos(longitude - 2.0));
}

static void great_circle_double(struct job *job)
{
    int n = job_size(job, 1000, 500000, 16000000);
    cl_mem latitudes = input_random(job, ELEMENT_DOUBLE, n),
           longitudes = input_random(job, ELEMENT_DOUBLE, n);
    cl_mem out = output_buffer(job, ELEMENT_DOUBLE, n, expect_great_circle);

    LAUNCH(job, RANGE_1D(n, 64), ARG(latitudes), ARG(longitudes), ARG(out), ARG(-0.5), ARG(2.0), ARG(n));
    job->work.bytes = 24.0 * n;
}

static double weibull(double x, double shape)
{
    return shape * pow(x, shape - 1) * exp(-pow(x, shape));
}

static double expect_likelihood(const struct job *job, size_t i)
{
    double x = 0.1 + 3 * ((const double *)job->inputs[0])[i];

    return log(0.3 * weibull(x, 0.8) + 0.7 * weibull(x, 2.3));
}

static void likelihood_double(struct job *job)
{
    int n = job_size(job, 1024, 1 << 18, 1 << 24);
    cl_mem samples = input_random(job, ELEMENT_DOUBLE, n);
    cl_mem out = output_buffer(job, ELEMENT_DOUBLE, n, expect_likelihood);

    LAUNCH(job, RANGE_1D(n, 256), ARG(samples), ARG(out), ARG(0.8), ARG(2.3));
    job->work.bytes = 16.0 * n;
}

static double next_uniform(cl_uint *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return ldexp((*state >> 8) + 1, -24);
}

static double expect_walk(const struct job *job, size_t i)
{
    cl_uint state = ((const cl_uint *)job->inputs[0])[i] | 1;
    double position = 0;

    for (int step = 0; step < WALK_STEPS; step++) {
        double radius = sqrt(-2 * log(next_uniform(&state)));
        position += radius * cos(2 * M_PI * next_uniform(&state));
    }
    return position;
}

static void monte_carlo(struct job *job)
{
    int n = job_size(job, 256, 1 << 15, 1 << 21);
    cl_mem seeds = input_random(job, ELEMENT_UINT, n),
           out = output_buffer(job, ELEMENT_FLOAT, n, expect_walk);

    LAUNCH(job, RANGE_1D(n, 64), ARG(seeds), ARG(out), ARG(WALK_STEPS));
    job->output.tolerance = 1e-4;
}

const struct row maths_rows[] = {
    {"black_scholes", black_scholes},
    {"activations", activations},
    {"great_circle_double", great_circle_double},
    {"likelihood_double", likelihood_double},
    {"monte_carlo", monte_carlo},
    {0},
};
