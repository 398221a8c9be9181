/* Lets two shear layers roll up into vortices, and writes fluid.ppm. The state stays on the device, in two
 * buffers that take turns.
 *
 *     fluid [cpu|gpu]
 */
#include "common.h"

#include <math.h>
#include <stdio.h>

enum { SIZE = 256, STEPS = 3200 };

static float cells[9 * SIZE * SIZE];
static cl_uchar4 pixels[SIZE * SIZE];

/* A kernel's arguments are copied when it is enqueued, so they may be set again at once. */
static void enqueue(cl_command_queue queue, cl_kernel kernel, cl_mem first, cl_mem second)
{
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &first));
    if (second)
        CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &second));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){SIZE, SIZE}, NULL, 0, NULL, NULL));
}

static double mean_density(cl_command_queue queue, cl_mem state)
{
    double mass = 0;

    CHECK(clEnqueueReadBuffer(queue, state, CL_TRUE, 0, sizeof cells, cells, 0, NULL, NULL));
    for (int i = 0; i < 9 * SIZE * SIZE; i++)
        mass += cells[i];
    return mass / (SIZE * SIZE);
}

int main(int argc, char **argv)
{
    cl_device_id devices[MAX_DEVICES];
    find_devices(device_type_named(argc > 1 ? argv[1] : NULL), devices);
    cl_context context = make_context(devices, 1);
    cl_command_queue queue = make_queue(context, devices[0]);

    char options[32];
    snprintf(options, sizeof options, "-D SIZE=%d", SIZE);
    cl_program program = build_file(context, "fluid.cl", options);
    cl_kernel start = make_kernel(program, "start"), advance = make_kernel(program, "advance"),
              paint = make_kernel(program, "paint");
    cl_mem states[] = {make_buffer(context, sizeof cells, NULL), make_buffer(context, sizeof cells, NULL)};
    cl_mem picture = make_buffer(context, sizeof pixels, NULL);

    double began = seconds_now();
    enqueue(queue, start, states[0], NULL);
    for (int step = 0; step < STEPS; step++)
        enqueue(queue, advance, states[step % 2], states[1 - step % 2]);
    enqueue(queue, paint, states[STEPS % 2], picture);
    CHECK(clEnqueueReadBuffer(queue, picture, CL_TRUE, 0, sizeof pixels, pixels, 0, NULL, NULL));
    printf("%s: %d steps in %.2f s\n", device_name(devices[0]), STEPS, seconds_now() - began);
    write_picture("fluid.ppm", pixels, SIZE, SIZE);

    /* No fluid may appear or vanish. */
    double density = mean_density(queue, states[STEPS % 2]);
    printf("the mean density went from 1 to %.5f\n", density);

    clReleaseMemObject(picture);
    clReleaseMemObject(states[0]);
    clReleaseMemObject(states[1]);
    clReleaseKernel(start);
    clReleaseKernel(advance);
    clReleaseKernel(paint);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return !(fabs(density - 1) < 1e-3);
}
