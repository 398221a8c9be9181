/* Multiplies two matrices on every device, with local memory and barriers, and compares the result and the
 * speed with plain C. `make demo` runs this. */
#include "common.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 1024, TILE = 16, ROUNDS = 5 };

static float a[SIZE][SIZE], b[SIZE][SIZE], expected[SIZE][SIZE], product[SIZE][SIZE];

/* multiply_in_c and multiply_on_device return the time of their fastest round, in seconds. */
static double multiply_in_c(void)
{
    double best = INFINITY;

    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds_now();
        memset(expected, 0, sizeof expected);
        for (int row = 0; row < SIZE; row++)
            for (int k = 0; k < SIZE; k++)
                for (int column = 0; column < SIZE; column++)
                    expected[row][column] += a[row][k] * b[k][column];
        best = fmin(best, seconds_now() - start);
    }
    return best;
}

static double multiply_on_device(cl_device_id device)
{
    cl_context context = make_context(&device, 1);
    cl_command_queue queue = make_queue(context, device);
    cl_program program = build_file(context, "matrix_product.cl", "");
    cl_kernel kernel = make_kernel(program, "multiply");
    cl_mem buffers[] = {make_buffer(context, sizeof a, a), make_buffer(context, sizeof b, b),
                        make_buffer(context, sizeof product, NULL)};

    for (int i = 0; i < 3; i++)
        CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    CHECK(clSetKernelArg(kernel, 3, sizeof(cl_int), &(cl_int){SIZE}));

    const size_t global_size[] = {SIZE, SIZE}, local_size[] = {TILE, TILE};
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds_now();
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global_size, local_size, 0, NULL, NULL));
        CHECK(clFinish(queue));
        best = fmin(best, seconds_now() - start);
    }
    CHECK(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof product, product, 0, NULL, NULL));

    for (int i = 0; i < 3; i++)
        clReleaseMemObject(buffers[i]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return best;
}

static void print_speed(const char *name, double seconds)
{
    printf("%-44s %8.2f ms %8.1f GFLOP/s", name, seconds * 1e3, 2e-9 * SIZE * SIZE * SIZE / seconds);
}

int main(void)
{
    cl_device_id devices[MAX_DEVICES];
    cl_uint count = find_devices(CL_DEVICE_TYPE_ALL, devices);
    int status = EXIT_SUCCESS;

    /* With small whole numbers no sum is rounded, so every device must give the same bits. */
    for (int row = 0; row < SIZE; row++) {
        for (int column = 0; column < SIZE; column++) {
            a[row][column] = (float)(random() % 17 - 8);
            b[row][column] = (float)(random() % 17 - 8);
        }
    }
    printf("The product of two %d x %d matrices, best of %d rounds\n", SIZE, SIZE, ROUNDS);
    double plain = multiply_in_c();
    print_speed("plain C, one thread", plain);
    putchar('\n');

    for (cl_uint i = 0; i < count; i++) {
        double seconds = multiply_on_device(devices[i]);
        int is_right = memcmp(product, expected, sizeof product) == 0;
        print_speed(device_name(devices[i]), seconds);
        printf(" %7.1f x plain C, result %s\n", plain / seconds, is_right ? "right" : "WRONG");
        status |= !is_right;
    }
    return status;
}
