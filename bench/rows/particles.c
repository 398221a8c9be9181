/* Kernels that compare each point with many others. */
#include "rows.h"

enum { NEIGHBOURS = 32, CLUSTERS = 16, FEATURES = 12 };

static const float cutoff_squared = 0.5F;

static double distance_squared(const float *a, const float *b)
{
    double x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];

    return x * x + y * y + z * z;
}

static double expect_nbody(const struct job *job, size_t i)
{
    const float *bodies = job->inputs[0], *self = bodies + i / 4 * 4;
    size_t axis = i % 4;
    double sum = 0;

    for (int j = 0; j < job->n && axis < 3; j++) {
        const float *other = bodies + 4 * j;
        double softened = distance_squared(self, other) + 0.01;
        sum += (other[axis] - self[axis]) * other[3] / (softened * sqrt(softened));
    }
    return sum / job->n;
}

static void nbody(struct job *job)
{
    int n = job_size(job, 256, 4096, 65536);
    cl_mem bodies = input_random(job, ELEMENT_FLOAT, 4 * n);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, 4 * n, expect_nbody);

    LAUNCH(job, RANGE_1D(n, 128), ARG(bodies), ARG(out), ARG_LOCAL(128 * sizeof(cl_float4)), ARG(n));
    job->output.tolerance = 1e-4;
    job->work.float_operations = 19.0 * n * n;
}

static double expect_potential(const struct job *job, size_t i)
{
    const float *atoms = job->inputs[0];
    double sum = 0;

    for (const float *other = atoms; other < atoms + 4 * (size_t)job->n; other += 4) {
        double squared = distance_squared(atoms + 4 * i, other);
        sum += other[3] * fmax(0.25 - squared, 0) * exp(-squared) / sqrt(squared + 0.01);
    }
    return sum;
}

static void pairs_in_few_groups(struct job *job)
{
    int n = job_size(job, 128, 2048, 4096);
    cl_mem atoms = input_random(job, ELEMENT_FLOAT, 4 * n);
    cl_mem potentials = output_buffer(job, ELEMENT_FLOAT, n, expect_potential);

    LAUNCH(job, RANGE_1D(job->target->scale == SCALE_GPU ? 1024 : 16, 1), ARG(atoms), ARG(potentials),
           ARG(n));
    job->output.tolerance = 1e-4;
    job->work.float_operations = 8.0 * n * n;
}

static double expect_energy(const struct job *job, size_t i)
{
    const float *positions = job->inputs[0];
    const int *neighbours = job->inputs[1];
    double sum = 0;

    for (size_t j = 0; j < NEIGHBOURS; j++) {
        double squared = distance_squared(positions + 4 * i, positions + 4 * neighbours[j * job->n + i]);
        sum += (pow(squared + 0.8, -6) - pow(squared + 0.8, -3)) * fmax(cutoff_squared - squared, 0);
    }
    return sum;
}

static void neighbour_forces(struct job *job)
{
    int n = job_size(job, 300, 100000, 500000);
    int *lists = job_memory(job, NEIGHBOURS * n * sizeof *lists);

    for (int i = 0; i < NEIGHBOURS * n; i++)
        lists[i] = (int)((i + random_word(i) % 1024) % n);
    cl_mem positions = input_random(job, ELEMENT_FLOAT, 4 * n);
    cl_mem neighbours = input_from(job, lists, NEIGHBOURS * n * sizeof *lists);
    cl_mem energy = output_buffer(job, ELEMENT_FLOAT, n, expect_energy);
    LAUNCH(job, RANGE_1D(n, 128), ARG(positions), ARG(neighbours), ARG(energy), ARG(n), ARG(NEIGHBOURS),
           ARG(cutoff_squared));
    job->work = (struct work){(4.0 * NEIGHBOURS + 20) * n, 16.0 * NEIGHBOURS * n, 0};
}

static double expect_cluster(const struct job *job, size_t point)
{
    const float *features = job->inputs[0], *centres = job->inputs[1];
    double nearest = INFINITY;
    int best = 0;

    for (int cluster = 0; cluster < CLUSTERS; cluster++) {
        double distance = 0;
        for (size_t d = 0; d < FEATURES; d++)
            distance += pow(features[d * job->n + point] - centres[cluster * FEATURES + d], 2);
        best = distance < nearest ? cluster : best;
        nearest = fmin(nearest, distance);
    }
    return best;
}

static void kmeans(struct job *job)
{
    int n = job_size(job, 500, 250000, 2500000);
    cl_mem features = input_random(job, ELEMENT_FLOAT, FEATURES * n);
    cl_mem centres = input_random(job, ELEMENT_FLOAT, FEATURES * CLUSTERS);
    cl_mem membership = output_buffer(job, ELEMENT_UINT, n, expect_cluster);

    LAUNCH(job, RANGE_1D(n, 256), ARG(features), ARG(centres), ARG(membership), ARG(n), ARG(CLUSTERS),
           ARG(FEATURES));
    job->output.outliers = 0.001;
    job->work = (struct work){(4.0 * FEATURES + 4) * n, 3.0 * FEATURES * CLUSTERS * n, 0};
}

const struct row particle_rows[] = {
    {"nbody", nbody},
    {"pairs_in_few_groups", pairs_in_few_groups},
    {"neighbour_forces", neighbour_forces},
    {"kmeans", kmeans},
    {0},
};
