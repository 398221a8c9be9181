/* Kernels that read each cell's neighbours on a grid. */
#include "rows.h"

enum { FILTER_RADIUS = 2, FILTER_SIDE = 2 * FILTER_RADIUS + 1, DIRECTIONS = 9 };

static double cell(const struct job *job, size_t i)
{
    if (job->output.element == ELEMENT_DOUBLE)
        return ((const double *)job->inputs[0])[i];
    return ((const float *)job->inputs[0])[i];
}

static double expect_jacobi(const struct job *job, size_t i)
{
    size_t n = job->n, x = i % n, y = i / n;

    if (x == 0 || y == 0 || x == n - 1 || y == n - 1)
        return cell(job, i);
    return (cell(job, i - 1) + cell(job, i + 1) + cell(job, i - n) + cell(job, i + n)) / 4;
}

static void jacobi(struct job *job, enum element element, size_t local_width, size_t local_height)
{
    int n = job->n;
    cl_mem in = input_random(job, element, n * n), out = output_buffer(job, element, n * n, expect_jacobi);

    LAUNCH(job, RANGE_2D(n, n, local_width, local_height), ARG(in), ARG(out), ARG(n), ARG(n));
    job->work.bytes = 2.0 * n * n * (double)element_size(element);
}

static void jacobi_float(struct job *job)
{
    job_size(job, 50, 2500, 5600);
    jacobi(job, ELEMENT_FLOAT, 16, 16);
}

static void jacobi_double(struct job *job)
{
    job_size(job, 50, 2000, 4000);
    jacobi(job, ELEMENT_DOUBLE, 64, 4);
}

static double expect_heat(const struct job *job, size_t i)
{
    size_t n = job->n;
    double sum = 0;

    for (size_t step = 1; step < n * n * n; step *= n) {
        size_t position = i / step % n, line = i - position * step;
        sum += cell(job, line + (position + 1) % n * step) + cell(job, line + (position + n - 1) % n * step);
    }
    return 0.4 * cell(job, i) + 0.1 * sum;
}

static void heat_3d_double(struct job *job)
{
    int n = job_size(job, 32, 160, 256);
    cl_mem in = input_random(job, ELEMENT_DOUBLE, n * n * n);
    cl_mem out = output_buffer(job, ELEMENT_DOUBLE, n * n * n, expect_heat);

    LAUNCH(job, ((struct range){{n, n, n}, {32, 4, 2}}), ARG(in), ARG(out), ARG(n));
    job->work.bytes = 16.0 * n * n * n;
}

static double expect_wave(const struct job *job, size_t i)
{
    size_t n = job->n, padded = n + 4;
    size_t centre = ((i / n / n + 2) * padded + i / n % n + 2) * padded + i % n + 2;
    double sum = -7.5 * cell(job, centre);

    for (size_t step = 1; step <= padded * padded; step *= padded)
        sum += (cell(job, centre - step) + cell(job, centre + step)) * 4 / 3 -
               (cell(job, centre - 2 * step) + cell(job, centre + 2 * step)) / 12;
    return sum;
}

static void wave_3d(struct job *job)
{
    int n = job_size(job, 20, 180, 316);
    cl_mem in = input_random(job, ELEMENT_FLOAT, (n + 4) * (n + 4) * (n + 4));
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, n * n * n, expect_wave);

    LAUNCH(job, RANGE_2D(n, n, 32, 4), ARG(in), ARG(out), ARG(n));
    job->work.bytes = 8.0 * n * n * n;
}

/* Returns the weighted sum of the cells around cell i, or their mean if `weights` is NULL. */
static double filter(const struct job *job, size_t i, int radius, const float *weights)
{
    int n = job->n, x = (int)(i % n), y = (int)(i / n), side = 2 * radius + 1;
    double sum = 0;

    for (int tap = 0; tap < side * side; tap++)
        sum +=
            (weights ? weights[tap] : 1.0 / (side * side)) *
            cell(job, clamp_index(y + tap / side - radius, n) * n + clamp_index(x + tap % side - radius, n));
    return sum;
}

static double expect_convolution(const struct job *job, size_t i)
{
    return filter(job, i, FILTER_RADIUS, job->inputs[1]);
}

static void convolution(struct job *job)
{
    int n = job_size(job, 40, 1000, 4000);
    cl_mem in = input_random(job, ELEMENT_FLOAT, n * n);
    cl_mem weights = input_random(job, ELEMENT_FLOAT, FILTER_SIDE * FILTER_SIDE);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, n * n, expect_convolution);

    LAUNCH(job, RANGE_2D(n, n, 0, 0), ARG(in), ARG(weights), ARG(out), ARG(n), ARG(n), ARG(FILTER_RADIUS));
    job->work = (struct work){8.0 * n * n, 2.0 * FILTER_SIDE * FILTER_SIDE * n * n, 0};
}

enum { LAYER_SIDE = 28, LAYER_AREA = LAYER_SIDE * LAYER_SIDE };

static double expect_layer(const struct job *job, size_t i)
{
    const float *in = job->inputs[0], *weights = (const float *)job->inputs[1] + i / LAYER_AREA * job->n * 9;
    double sum = 0;

    for (int tap = 0; tap < 9 * job->n; tap++) {
        int y = (int)(i % LAYER_AREA / LAYER_SIDE) + tap % 9 / 3 - 1, x = (int)(i % LAYER_SIDE) + tap % 3 - 1;
        if (y >= 0 && y < LAYER_SIDE && x >= 0 && x < LAYER_SIDE)
            sum += (double)weights[tap] * in[tap / 9 * LAYER_AREA + y * LAYER_SIDE + x];
    }
    return sum;
}

static void flat_layer(struct job *job)
{
    int planes = job_size(job, 4, 64, 512), n = planes * LAYER_AREA;
    cl_mem in = input_random(job, ELEMENT_FLOAT, n);
    cl_mem weights = input_random(job, ELEMENT_FLOAT, planes * planes * 9);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, n, expect_layer);

    LAUNCH(job, RANGE_1D(n, 256), ARG(in), ARG(weights), ARG(out), ARG(planes), ARG((int)LAYER_SIDE));
    job->work = (struct work){8.0 * n, 18.0 * planes * n, 0};
}

static double expect_blur(const struct job *job, size_t i)
{
    return filter(job, i, 1, NULL);
}

static void blur_tiled(struct job *job)
{
    int n = job_size(job, 48, 1600, 5600);
    cl_mem in = input_random(job, ELEMENT_FLOAT, n * n);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, n * n, expect_blur);

    LAUNCH(job, RANGE_2D(n, n, 16, 16), ARG(in), ARG(out), ARG(n), ARG(n));
    job->work.bytes = 8.0 * n * n;
}

static double expect_lattice(const struct job *job, size_t i)
{
    static const int cx[] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    static const int opposite[] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
    int n = job->n, x = (int)(i % n), y = (int)(i / n % n), direction = (int)(i / n / n);
    double f[DIRECTIONS], density = 0, ux = 0, uy = 0;

    for (int q = 0; q < DIRECTIONS; q++) {
        f[q] = cell(job, (q * n + (y + n - cy[q]) % n) * n + (x + n - cx[q]) % n);
        density += f[q];
        ux += cx[q] * f[q];
        uy += cy[q] * f[q];
    }
    if (((const cl_uchar *)job->inputs[1])[y * n + x] < 4)
        return f[opposite[direction]];

    double weight = direction == 0 ? 4.0 / 9 : direction < 5 ? 1.0 / 9 : 1.0 / 36;
    double along = 3 * (cx[direction] * ux + cy[direction] * uy) / density;
    double speed_squared = (ux * ux + uy * uy) / (density * density);
    double equilibrium = weight * density * (1 + along + along * along / 2 - 1.5 * speed_squared);
    return f[direction] + 1.5 * (equilibrium - f[direction]);
}

static void lattice_boltzmann(struct job *job)
{
    int n = job_size(job, 64, 832, 1920);
    cl_mem in = input_random(job, ELEMENT_FLOAT, DIRECTIONS * n * n);
    cl_mem terrain = input_random(job, ELEMENT_UCHAR, n * n);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, DIRECTIONS * n * n, expect_lattice);

    LAUNCH(job, RANGE_2D(n, n, 64, 1), ARG(in), ARG(terrain), ARG(out), ARG(n), ARG(n), ARG(1.5F));
    job->work.bytes = (8.0 * DIRECTIONS + 1) * n * n;
}

const struct row stencil_rows[] = {
    {"jacobi_float", jacobi_float},
    {"jacobi_double", jacobi_double},
    {"heat_3d_double", heat_3d_double},
    {"wave_3d", wave_3d},
    {"convolution", convolution},
    {"blur_tiled", blur_tiled},
    {"lattice_boltzmann", lattice_boltzmann},
    {"flat_layer", flat_layer},
    {0},
};
