/* Shares one job among all devices. They are in one context, and each writes its own sub-buffer of one
 * buffer. Every round measures their speeds, and the next gives each a share to match. */
#include "common.h"

#include <stdio.h>

/* A share is a number of blocks, which keeps the sub-buffers aligned. */
enum { BLOCK = 4096, BLOCKS = 1024, COUNT = BLOCK * BLOCKS, ROUNDS = 3 };

struct worker {
    cl_command_queue queue;
    size_t blocks;
    double speed;
    cl_event event;
};

static cl_uint steps[COUNT];

static void start_share(struct worker *worker, cl_kernel kernel, cl_mem whole, size_t first_block)
{
    size_t offset = first_block * BLOCK, size = worker->blocks * BLOCK;
    cl_buffer_region region = {offset * sizeof(cl_uint), size * sizeof(cl_uint)};
    cl_int status;
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);

    CHECK(status);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &part));
    CHECK(clEnqueueNDRangeKernel(worker->queue, kernel, 1, &offset, &size, NULL, 0, NULL, &worker->event));
    CHECK(clFlush(worker->queue));
    clReleaseMemObject(part);
}

static void finish_share(struct worker *worker)
{
    cl_ulong start, end;

    CHECK(clWaitForEvents(1, &worker->event));
    CHECK(clGetEventProfilingInfo(worker->event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    CHECK(clGetEventProfilingInfo(worker->event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    worker->speed = (double)worker->blocks / (double)(end - start + 1);
    clReleaseEvent(worker->event);
}

static void run_round(struct worker *workers, cl_uint count, cl_kernel kernel, cl_mem whole)
{
    double total_speed = 0;
    size_t given = 0;

    for (cl_uint i = 0; i < count; i++)
        total_speed += workers[i].speed;
    for (cl_uint i = 0; i < count; i++) {
        size_t fair = 1 + (size_t)((BLOCKS - count) * workers[i].speed / total_speed);
        workers[i].blocks = i + 1 < count ? fair : BLOCKS - given;
        start_share(&workers[i], kernel, whole, given);
        given += workers[i].blocks;
    }
    for (cl_uint i = 0; i < count; i++)
        finish_share(&workers[i]);
}

int main(void)
{
    cl_device_id devices[MAX_DEVICES];
    cl_uint count = find_devices(CL_DEVICE_TYPE_ALL, devices);
    cl_context context = make_context(devices, count);
    cl_program program = build_file(context, "cpu_and_gpu.cl", "");
    cl_kernel kernel = make_kernel(program, "count_steps");
    cl_mem whole = make_buffer(context, sizeof steps, NULL);
    struct worker workers[MAX_DEVICES];

    for (cl_uint i = 0; i < count; i++)
        workers[i] = (struct worker){make_queue(context, devices[i]), .speed = 1};
    for (int round = 0; round < ROUNDS; round++)
        run_round(workers, count, kernel, whole);

    /* The driver gathers the parts from wherever they are. */
    CHECK(clEnqueueReadBuffer(workers[0].queue, whole, CL_TRUE, 0, sizeof steps, steps, 0, NULL, NULL));
    unsigned long total = 0;
    for (int i = 0; i < COUNT; i++)
        total += steps[i];
    printf("the numbers up to %d take %lu steps in all\n", COUNT, total);

    for (cl_uint i = 0; i < count; i++) {
        printf("%5.1f%% on %s\n", 100.0 * (double)workers[i].blocks / BLOCKS, device_name(devices[i]));
        clReleaseCommandQueue(workers[i].queue);
    }
    clReleaseMemObject(whole);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseContext(context);
    return 0;
}
