/* The cost of launches, transfers and allocations. */
#include "rows.h"

#define CL_ENABLE_BETA_EXTENSIONS /* Newer headers declare command buffers only with this. */
#include <CL/cl_ext.h>
#include <string.h>

enum { COUNTERS = 64, MEBIBYTE = 1 << 20, FILL_PATTERN = 0x12345678 };

static void run_and_finish(struct job *job)
{
    job_enqueue_kernel(job);
    CHECK(clFinish(job->target->queue));
}

static void launch_round_trip(struct job *job)
{
    job_build(job, "tiny", "empty");
    job->range = RANGE_1D(1, 1);
    job->run = run_and_finish;
}

static void run_chain(struct job *job)
{
    for (int i = 0; i < job->operations; i++)
        job_enqueue_kernel(job);
    CHECK(clFinish(job->target->queue));
}

static double expect_chain_length(const struct job *job, size_t index)
{
    (void)index;
    return job->operations;
}

static void prepare_chain(struct job *job, int length)
{
    cl_mem counters = output_buffer(job, ELEMENT_UINT, COUNTERS, expect_chain_length);

    job_build(job, "tiny", "increment");
    LAUNCH(job, RANGE_1D(COUNTERS, COUNTERS), ARG(counters));
    job->output.accumulates = true;
    job->operations = length;
    job->run = run_chain;
}

static void launch_in_chain(struct job *job)
{
    prepare_chain(job, job_size(job, 100, 10000, 10000));
}

#define EXTENSION_FUNCTION(job, name) \
    ((name##_fn)clGetExtensionFunctionAddressForPlatform((job)->target->platform, #name))

static struct {
    cl_command_buffer_khr commands;
    clEnqueueCommandBufferKHR_fn enqueue;
    clReleaseCommandBufferKHR_fn release;
} recording;

static void run_recording(struct job *job)
{
    CHECK(recording.enqueue(0, NULL, recording.commands, 0, NULL, NULL));
    CHECK(clFinish(job->target->queue));
}

static void release_recording(void *commands)
{
    recording.release(commands);
}

static void launch_in_replay(struct job *job)
{
    char extensions[1 << 14];
    cl_int status;

    prepare_chain(job, 100);
    CHECK(clGetDeviceInfo(job->target->device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    if (!strstr(extensions, "cl_khr_command_buffer")) {
        job->note = "has no command buffers, so the chain is enqueued";
        return;
    }
    recording.enqueue = EXTENSION_FUNCTION(job, clEnqueueCommandBufferKHR);
    recording.release = EXTENSION_FUNCTION(job, clReleaseCommandBufferKHR);
    recording.commands =
        EXTENSION_FUNCTION(job, clCreateCommandBufferKHR)(1, &job->target->queue, NULL, &status);
    job_check(status, "clCreateCommandBufferKHR");
    job_own(job, recording.commands, release_recording);
    for (int i = 0; i < job->operations; i++)
        CHECK(EXTENSION_FUNCTION(job, clCommandNDRangeKernelKHR)(recording.commands, NULL, NULL, job->kernel,
                                                                 1, NULL, job->range.global, job->range.local,
                                                                 0, NULL, NULL, NULL));
    CHECK(EXTENSION_FUNCTION(job, clFinalizeCommandBufferKHR)(recording.commands));
    job->run = run_recording;
}

/* Transfers move job->n bytes of the first input, which is the first object that the job owns. */

double expect_copy(const struct job *job, size_t index)
{
    return ((const cl_uint *)job->inputs[0])[index];
}

static cl_mem source_buffer(const struct job *job)
{
    return job->owned[0].object;
}

static void prepare_transfer(struct job *job, void (*run)(struct job *job))
{
    if (!job->n)
        job_size(job, MEBIBYTE, 64 * MEBIBYTE, 256 * MEBIBYTE);
    input_random(job, ELEMENT_UCHAR, job->n);
    job->work.bytes = job->n;
    job->run = run;
}

static void run_read(struct job *job)
{
    cl_uchar *copy = (cl_uchar *)job->table;
    const cl_uchar *original = job->inputs[0];

    for (int i = job->n - 1; i >= 0; i -= MEBIBYTE / 4)
        copy[i] = ~original[i];
    CHECK(
        clEnqueueReadBuffer(job->target->queue, source_buffer(job), CL_TRUE, 0, job->n, copy, 0, NULL, NULL));
    for (int i = job->n - 1; i >= 0; i -= MEBIBYTE / 4)
        if (copy[i] != original[i])
            job_fail("byte %d was read wrongly", i);
}

static void read_large(struct job *job)
{
    prepare_transfer(job, run_read);
    job->table = job_memory(job, job->n);
    run_read(job);
    if (memcmp(job->table, job->inputs[0], job->n) != 0)
        job_fail("the bytes read differ from those written");
}

static void read_4_bytes(struct job *job)
{
    job->n = 4;
    read_large(job);
    job->work.bytes = 0;
}

static void run_write(struct job *job)
{
    CHECK(clEnqueueWriteBuffer(job->target->queue, job->output.memory, CL_TRUE, 0, job->n, job->inputs[0], 0,
                               NULL, NULL));
}

static void write_large(struct job *job)
{
    prepare_transfer(job, run_write);
    output_buffer(job, ELEMENT_UINT, job->n / sizeof(cl_uint), expect_copy);
}

static void run_copy(struct job *job)
{
    CHECK(clEnqueueCopyBuffer(job->target->queue, source_buffer(job), job->output.memory, 0, 0, job->n, 0,
                              NULL, NULL));
}

static void copy_large(struct job *job)
{
    write_large(job);
    job->run = run_copy;
}

static void run_fill(struct job *job)
{
    CHECK(clEnqueueFillBuffer(job->target->queue, job->output.memory, &(cl_uint){FILL_PATTERN},
                              sizeof(cl_uint), 0, job->n, 0, NULL, NULL));
}

static double expect_pattern(const struct job *job, size_t index)
{
    (void)job;
    (void)index;
    return FILL_PATTERN;
}

static void fill_large(struct job *job)
{
    prepare_transfer(job, run_fill);
    output_buffer(job, ELEMENT_UINT, job->n / sizeof(cl_uint), expect_pattern);
}

static void run_create_write_release(struct job *job)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(job->target->context, CL_MEM_READ_WRITE, job->n, NULL, &status);

    job_check(status, "clCreateBuffer");
    CHECK(
        clEnqueueWriteBuffer(job->target->queue, buffer, CL_TRUE, 0, job->n, job->inputs[0], 0, NULL, NULL));
    CHECK(clReleaseMemObject(buffer));
}

static void create_write_release(struct job *job)
{
    job->n = MEBIBYTE;
    prepare_transfer(job, run_create_write_release);
}

const struct row runtime_rows[] = {
    {"launch_round_trip", launch_round_trip},
    {"launch_in_chain", launch_in_chain},
    {"launch_in_replay", launch_in_replay},
    {"read_4_bytes", read_4_bytes},
    {"create_write_release", create_write_release},
    {"write_large", write_large},
    {"read_large", read_large},
    {"copy_large", copy_large},
    {"fill_large", fill_large},
    {0},
};
