/* Multiplies two matrices of halves with cl_weft_cooperative_matrix, which uses a GPU's matrix units, and
 * checks the result. The arguments are the type of device and the size, a multiple of 256. */
#include "common.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 10, SUB_GROUP_SIZE = 32, SIZE_STEP = 256, LARGEST_SIZE = 32768 };

/* cooperative_matrices.cl explains these sizes. */
struct tiling {
    size_t tile_m, tile_n, tile_k, part_m, part_n;
};

/* The large tiling needs 102 KiB of local memory and a GPU's many registers. */
static struct tiling choose_tiling(cl_device_id device)
{
    cl_device_type type;
    cl_ulong local_size;

    CHECK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    CHECK(clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof local_size, &local_size, NULL));
    if (!(type & CL_DEVICE_TYPE_GPU))
        return (struct tiling){64, 64, 16, 32, 32};
    return local_size >= 102 << 10 ? (struct tiling){128, 256, 64, 64, 64}
                                   : (struct tiling){128, 128, 32, 64, 64};
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);

    if (!memory)
        err(EXIT_FAILURE, "%zu elements", count);
    return memory;
}

/* Returns halves with a random sign and mantissa, and magnitudes from 1/16 to 1. */
static cl_half *random_matrix(size_t size)
{
    cl_half *matrix = allocate(size * size, sizeof *matrix);

    for (size_t i = 0; i < size * size; i++)
        matrix[i] = (cl_half)((random() & 0x8fff) + (11 << 10));
    return matrix;
}

static double value_of(cl_half bits)
{
    return (bits >> 15 ? -1.0 : 1.0) * (1024 + (bits & 1023)) / (1 << (25 - (bits >> 10 & 31)));
}

/* Returns the largest difference between c x and a (b x), for a vector x of random signs. Every element of c
 * takes part, at a small fraction of the cost of the product. */
static double largest_error(const cl_half *a, const cl_half *b, const float *c, size_t size)
{
    double *x = allocate(size, sizeof *x), *bx = allocate(size, sizeof *bx), largest = 0;

    for (size_t i = 0; i < size; i++)
        x[i] = random() % 2 ? 1 : -1;
    for (size_t row = 0; row < size; row++)
        for (size_t i = 0; i < size; i++)
            bx[row] += value_of(b[row * size + i]) * x[i];
    for (size_t row = 0; row < size; row++) {
        double error = 0;
        for (size_t i = 0; i < size; i++)
            error += c[row * size + i] * x[i] - value_of(a[row * size + i]) * bx[i];
        largest = isnan(error) ? INFINITY : fmax(largest, fabs(error));
    }
    free(x);
    free(bx);
    return largest;
}

/* Returns the time of the fastest round, in seconds. */
static double multiply(cl_device_id device, cl_half *a, cl_half *b, float *c, size_t size)
{
    struct tiling tiling = choose_tiling(device);
    char options[128];
    snprintf(options, sizeof options, "-DTILE_M=%zu -DTILE_N=%zu -DTILE_K=%zu -DPART_M=%zu -DPART_N=%zu",
             tiling.tile_m, tiling.tile_n, tiling.tile_k, tiling.part_m, tiling.part_n);

    cl_context context = make_context(&device, 1);
    cl_command_queue queue = make_queue(context, device);
    cl_program program = build_file(context, "cooperative_matrices.cl", options);
    cl_kernel kernel = make_kernel(program, "multiply");
    cl_mem buffers[] = {make_buffer(context, size * size * sizeof *a, a),
                        make_buffer(context, size * size * sizeof *b, b),
                        make_buffer(context, size * size * sizeof *c, c)};

    for (int i = 0; i < 3; i++)
        CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    CHECK(clSetKernelArg(kernel, 3, sizeof(cl_int), &(cl_int){(cl_int)size}));

    size_t group_size = SUB_GROUP_SIZE * (tiling.tile_m / tiling.part_m) * (tiling.tile_n / tiling.part_n);
    const size_t global_size[] = {size / tiling.tile_n * group_size, size / tiling.tile_m};
    const size_t local_size[] = {group_size, 1};
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds_now();
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global_size, local_size, 0, NULL, NULL));
        CHECK(clFinish(queue));
        best = fmin(best, seconds_now() - start);
    }
    CHECK(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, size * size * sizeof *c, c, 0, NULL, NULL));

    for (int i = 0; i < 3; i++)
        clReleaseMemObject(buffers[i]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return best;
}

int main(int argc, char **argv)
{
    cl_device_id devices[MAX_DEVICES];
    cl_device_type type;

    find_devices(device_type_named(argc > 1 ? argv[1] : NULL), devices);
    CHECK(clGetDeviceInfo(devices[0], CL_DEVICE_TYPE, sizeof type, &type, NULL));
    size_t size = argc > 2 ? strtoul(argv[2], NULL, 10) : type & CL_DEVICE_TYPE_GPU ? 8192 : 1024;
    if (!size || size % SIZE_STEP || size > LARGEST_SIZE)
        errx(EXIT_FAILURE, "the size must be a multiple of %d, up to %d", SIZE_STEP, LARGEST_SIZE);

    cl_half *a = random_matrix(size), *b = random_matrix(size);
    float *c = allocate(size * size, sizeof *c);
    double seconds = multiply(devices[0], a, b, c, size), count = (double)size;

    /* An element is about sqrt(size) / 5. The tolerance allows for the rounding of a whole row of them. */
    double error = largest_error(a, b, c, size), tolerance = 1e-8 * count * count;
    printf("%s: %zu x %zu in %.2f ms, %.3g TFLOP/s, error %.1e, result %s\n", device_name(devices[0]), size,
           size, seconds * 1e3, 2e-12 * count * count * count / seconds, error,
           error < tolerance ? "right" : "WRONG");
    free(a);
    free(b);
    free(c);
    return error < tolerance ? EXIT_SUCCESS : EXIT_FAILURE;
}
