/* Dense and sparse linear algebra. */
#include "rows.h"

static double dot(const float *a, const float *b, size_t b_step, size_t count)
{
    double sum = 0;

    for (size_t k = 0; k < count; k++)
        sum += (double)a[k] * b[k * b_step];
    return sum;
}

static double expect_product(const struct job *job, size_t i)
{
    const float *a = job->inputs[0], *b = job->inputs[1];
    size_t n = job->n;

    return dot(a + i / n * n, b + i % n, n, n);
}

/* Prepares a matrix product in which each work-item computes `block` by `block` elements. */
static void product(struct job *job, int block, size_t local_side)
{
    int n = job_size(job, 64, 448, 2048);
    cl_mem a = input_random(job, ELEMENT_FLOAT, n * n), b = input_random(job, ELEMENT_FLOAT, n * n);
    cl_mem c = output_buffer(job, ELEMENT_FLOAT, n * n, expect_product);

    LAUNCH(job, RANGE_2D(n / block, n / block, local_side, local_side), ARG(a), ARG(b), ARG(c), ARG(n));
    job->work.float_operations = 2.0 * n * n * n;
}

static void product_by_element(struct job *job)
{
    product(job, 1, 16);
}

static void matmul_float4(struct job *job)
{
    product(job, 4, 8);
}

static void matmul_blocked(struct job *job)
{
    product(job, 4, 16);
}

/* Each half is -1, 0 or 1, so that every sum is exact whether or not a driver fuses it with its product. */
static int sign_at(size_t index)
{
    return (int)(random_word(index) % 3) - 1;
}

static cl_mem input_signs(struct job *job, size_t first, size_t count)
{
    cl_half *halves = job_memory(job, count * sizeof *halves);

    for (size_t i = 0; i < count; i++)
        halves[i] = (cl_half[]){0xBC00, 0, 0x3C00}[sign_at(first + i) + 1];
    return input_from(job, halves, count * sizeof *halves);
}

static double expect_half_product(const struct job *job, size_t i)
{
    size_t n = job->n;
    int sum = 0;

    for (size_t k = 0; k < n; k++)
        sum += sign_at(i / n * n + k) * sign_at(n * n + k * n + i % n);
    return sum;
}

static void matmul_half(struct job *job)
{
    int n = job_size(job, 64, 256, 2048);
    cl_mem a = input_signs(job, 0, n * n), b = input_signs(job, n * n, n * n);
    cl_mem c = output_buffer(job, ELEMENT_FLOAT, n * n, expect_half_product);

    LAUNCH(job, RANGE_2D(n, n, 16, 16), ARG(a), ARG(b), ARG(c), ARG(n));
}

/* The matrix on the device, and what elimination makes of it. */
struct elimination {
    cl_mem matrix;
    double result[];
};

static double expect_eliminated(const struct job *job, size_t i)
{
    return ((const struct elimination *)job->table)->result[i];
}

static void run_elimination(struct job *job)
{
    const struct elimination *elimination = job->table;
    int n = job->n;

    CHECK(clEnqueueCopyBuffer(job->target->queue, elimination->matrix, job->output.memory, 0, 0,
                              sizeof(float) * n * n, 0, NULL, NULL));
    for (int k = 0; k < n - 1; k++) {
        CHECK(clSetKernelArg(job->kernel, 2, sizeof k, &k));
        for (int d = 0; d < 2; d++)
            job->range.global[d] = round_up(n - k - 1, job->range.local[d]);
        job_enqueue_kernel(job);
    }
}

/* The matrix has a dominant diagonal, so it needs no pivoting. */
static void elimination(struct job *job)
{
    int n = job_size(job, 40, 320, 512);
    struct elimination *table = job_memory(job, sizeof *table + sizeof(double) * n * n);
    float *matrix = job_memory(job, sizeof(float) * n * n);
    double *a = table->result;

    for (int i = 0; i < n * n; i++)
        a[i] = matrix[i] = (float)(random_word(i) % 256) / 256 + (i % (n + 1) ? 0 : (float)n);
    for (int k = 0; k < n; k++)
        for (int row = k + 1; row < n; row++)
            for (int column = k + 1; column < n; column++)
                a[row * n + column] -= a[row * n + k] / a[k * n + k] * a[k * n + column];
    table->matrix = input_from(job, matrix, sizeof(float) * n * n);
    job->table = table;
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, n * n, expect_eliminated);
    LAUNCH(job, RANGE_2D(n, n, 32, 8), ARG(out), ARG(n), ARG(0));
    job->run = run_elimination;
    job->work.float_operations = 2.0 * n * n * n / 3;
}

static double expect_matrix_vector(const struct job *job, size_t i)
{
    return dot((const float *)job->inputs[0] + i * job->n, job->inputs[1], 1, job->n);
}

static void matrix_vector(struct job *job)
{
    int n = job_size(job, 100, 3000, 5600);
    cl_mem matrix = input_random(job, ELEMENT_FLOAT, n * n), x = input_random(job, ELEMENT_FLOAT, n);
    cl_mem y = output_buffer(job, ELEMENT_FLOAT, n, expect_matrix_vector);

    LAUNCH(job, RANGE_1D(n, 64), ARG(matrix), ARG(x), ARG(y), ARG(n));
    job->work.bytes = 4.0 * n * n;
}

static double expect_sparse_rows(const struct job *job, size_t row)
{
    const int *starts = job->inputs[0], *columns = job->inputs[1];
    const float *values = job->inputs[2], *x = job->inputs[3];
    double sum = 0;

    for (int j = starts[row]; j < starts[row + 1]; j++)
        sum += (double)values[j] * x[columns[j]];
    return sum;
}

/* The sparse matrix is banded, with 4 to 27 entries in each row. */
static void sparse_rows(struct job *job)
{
    int n = job_size(job, 500, 250000, 1000000);
    int *starts = job_memory(job, (n + 1) * sizeof *starts);

    for (int row = 0; row < n; row++)
        starts[row + 1] = starts[row] + 4 + (int)(random_word(row) % 24);
    int *columns = job_memory(job, starts[n] * sizeof *columns);
    for (int row = 0; row < n; row++)
        for (int j = starts[row]; j < starts[row + 1]; j++)
            columns[j] = (row + 64 * (j - starts[row]) + (int)(random_word(j) % 64)) % n;

    cl_mem start_buffer = input_from(job, starts, (n + 1) * sizeof *starts);
    cl_mem column_buffer = input_from(job, columns, starts[n] * sizeof *columns);
    cl_mem values = input_random(job, ELEMENT_FLOAT, starts[n]), x = input_random(job, ELEMENT_FLOAT, n);
    cl_mem y = output_buffer(job, ELEMENT_FLOAT, n, expect_sparse_rows);
    LAUNCH(job, RANGE_1D(n, 128), ARG(start_buffer), ARG(column_buffer), ARG(values), ARG(x), ARG(y), ARG(n));
    job->work.bytes = 8.0 * starts[n] + 12.0 * n;
}

static double expect_transpose(const struct job *job, size_t i)
{
    return ((const float *)job->inputs[0])[i % job->n * job->n + i / job->n];
}

static void transpose(struct job *job)
{
    int n = job_size(job, 48, 2000, 5600);
    cl_mem in = input_random(job, ELEMENT_FLOAT, n * n);
    cl_mem out = output_buffer(job, ELEMENT_FLOAT, n * n, expect_transpose);

    LAUNCH(job, RANGE_2D(n, n, 16, 16), ARG(in), ARG(out), ARG(n));
    job->work.bytes = 8.0 * n * n;
}

static void product_in_groups_of_one(struct job *job)
{
    int n = job_size(job, 64, 256, 512);
    cl_mem a = input_random(job, ELEMENT_FLOAT, n * n), b = input_random(job, ELEMENT_FLOAT, n * n);
    cl_mem c = output_buffer(job, ELEMENT_FLOAT, n * n, expect_product);

    LAUNCH(job, RANGE_2D(n, n, 1, 1), ARG(a), ARG(b), ARG(c), ARG(n));
    job->work.float_operations = 2.0 * n * n * n;
}

const struct row matrix_rows[] = {
    {"matmul_naive", product_by_element},
    {"matmul_tiled", product_by_element},
    {"matmul_float4", matmul_float4},
    {"matmul_blocked", matmul_blocked},
    {"matmul_half", matmul_half},
    {"elimination", elimination},
    {"product_in_groups_of_one", product_in_groups_of_one},
    {"matrix_vector", matrix_vector},
    {"sparse_rows", sparse_rows},
    {"transpose_naive", transpose},
    {"transpose_tiled", transpose},
    {0},
};
