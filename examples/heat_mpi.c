/* Solves the heat equation on a plate with cold edges, across MPI ranks. Each rank has its own OpenCL context
 * and a strip of rows, with a halo row above and below that it gets from its neighbours before every step.
 *
 *     mpiexec -n 4 heat_mpi [cpu|gpu]
 */
#include "common.h"

#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { SIZE = 254, WIDTH = SIZE + 2, STEPS = 200, ROW_BYTES = WIDTH * sizeof(float) };

static float plate[WIDTH][WIDTH];
static int rank, rank_count;

/* Returns the first row of the plate that a rank owns. Row 0 is the cold edge, which no rank owns. */
static int first_row(int of_rank)
{
    return 1 + SIZE * of_rank / rank_count;
}

/* Sends one row of the strip to a rank, and receives another row from a rank. */
static void shift(cl_command_queue queue, cl_mem strip, int sent_row, int to, int received_row, int from)
{
    float row[WIDTH];

    CHECK(clEnqueueReadBuffer(queue, strip, CL_TRUE, sent_row * ROW_BYTES, ROW_BYTES, row, 0, NULL, NULL));
    MPI_Sendrecv_replace(row, WIDTH, MPI_FLOAT, to, 0, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (from != MPI_PROC_NULL)
        CHECK(clEnqueueWriteBuffer(queue, strip, CL_TRUE, received_row * ROW_BYTES, ROW_BYTES, row, 0, NULL,
                                   NULL));
}

/* Advances this rank's rows of `plate`. */
static void solve(cl_device_id device)
{
    int first = first_row(rank), rows = first_row(rank + 1) - first;
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank + 1 < rank_count ? rank + 1 : MPI_PROC_NULL;
    cl_context context = make_context(&device, 1);
    cl_command_queue queue = make_queue(context, device);
    cl_program program = build_file(context, "heat_mpi.cl", "");
    cl_kernel kernel = make_kernel(program, "diffuse");
    cl_mem strips[] = {make_buffer(context, (rows + 2) * ROW_BYTES, plate[first - 1]),
                       make_buffer(context, (rows + 2) * ROW_BYTES, plate[first - 1])};
    const size_t offset[] = {1, 1}, size[] = {SIZE, rows};

    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_int), &(cl_int){WIDTH}));
    for (int step = 0; step < STEPS; step++) {
        shift(queue, strips[step % 2], 1, above, rows + 1, below);
        shift(queue, strips[step % 2], rows, below, 0, above);
        CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &strips[step % 2]));
        CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &strips[1 - step % 2]));
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, offset, size, NULL, 0, NULL, NULL));
    }
    CHECK(clEnqueueReadBuffer(queue, strips[STEPS % 2], CL_TRUE, ROW_BYTES, rows * ROW_BYTES, plate[first], 0,
                              NULL, NULL));

    clReleaseMemObject(strips[0]);
    clReleaseMemObject(strips[1]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

/* A pattern of sines keeps its shape as it fades, which gives an exact answer to compare with. */
static double exact(int row, int column, int step)
{
    double down = 9 * M_PI / (SIZE + 1), across = 2 * M_PI / (SIZE + 1);

    return sin(down * row) * sin(across * column) * pow((cos(down) + cos(across)) / 2, step);
}

/* Gathers the strips, and says whether they are right. */
static int report(void)
{
    double error = 0;
    unsigned checksum = 0;

    for (int r = 0; r < rank_count; r++)
        MPI_Bcast(plate[first_row(r)], (first_row(r + 1) - first_row(r)) * WIDTH, MPI_FLOAT, r,
                  MPI_COMM_WORLD);
    for (int row = 1; row <= SIZE; row++)
        for (int column = 1; column <= SIZE; column++)
            error += fabs(plate[row][column] - exact(row, column, STEPS)) / (SIZE * SIZE);
    for (size_t i = 0; i < sizeof plate; i++)
        checksum = checksum * 31 + ((unsigned char *)plate)[i];
    if (rank == 0)
        printf("mean error %.1e, checksum %08x\n", error, checksum);
    return error < 1e-5;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);

    /* The CPU device has the cores that this rank is bound to. Ranks take the visible GPUs in turn. */
    cl_device_id devices[MAX_DEVICES];
    cl_uint count = find_devices(device_type_named(argc > 1 ? argv[1] : NULL), devices), units;
    cl_device_id device = devices[rank % count];
    CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    printf("rank %d: %s, compute units: %u\n", rank, device_name(device), units);

    for (int row = 1; row <= SIZE; row++)
        for (int column = 1; column <= SIZE; column++)
            plate[row][column] = (float)exact(row, column, 0);
    solve(device);

    int is_right = report();
    MPI_Finalize();
    return !is_right;
}
