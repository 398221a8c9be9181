/* Builds, launches and times a job's kernel. */
#include "job.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void job_check(cl_int status, const char *call)
{
    if (status != CL_SUCCESS)
        job_fail("error %d from %s", status, call);
}

double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int job_size(struct job *job, int small, int cpu, int gpu)
{
    /* An emulator gets a size halfway between the first two, at which the edges of a range matter little. */
    int model = small;
    while (4.0 * model * model <= (double)small * cpu)
        model *= 2;
    job->n = (int[]){small, cpu, gpu, model}[job->target->scale];
    return job->n;
}

void job_own(struct job *job, void *object, void (*release)(void *object))
{
    if (job->owned_count == MAX_OWNED)
        job_fail("the job owns too many objects");
    job->owned[job->owned_count].object = object;
    job->owned[job->owned_count++].release = release;
}

void *job_memory(struct job *job, size_t size)
{
    void *memory = calloc(1, size);

    if (!memory)
        job_fail("out of memory");
    job_own(job, memory, free);
    return memory;
}

void job_release(struct job *job)
{
    for (int i = job->owned_count; i-- > 0;)
        job->owned[i].release(job->owned[i].object);
    if (job->kernel)
        clReleaseKernel(job->kernel);
    if (job->program)
        clReleaseProgram(job->program);
    *job = (struct job){0};
}

/* Builds a source, or SPIR-V if `spirv_size` is not 0. */
static void build(struct job *job, const char *code, size_t spirv_size, const char *kernel)
{
    const struct target *target = job->target;
    double start = seconds_now();
    cl_int status;

    job->program = spirv_size ? clCreateProgramWithIL(target->context, code, spirv_size, &status)
                              : clCreateProgramWithSource(target->context, 1, &code, NULL, &status);
    job_check(status, "creating the program");
    if (clBuildProgram(job->program, 1, &target->device, "", NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(job->program, target->device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        job_fail("the build failed: %s", log);
    }
    job->kernel = clCreateKernel(job->program, kernel, &status);
    job_check(status, "clCreateKernel");
    job->build_seconds = seconds_now() - start;
}

void job_build_source(struct job *job, const char *source, const char *kernel)
{
    build(job, source, 0, kernel);
}

void job_build(struct job *job, const char *file, const char *kernel)
{
    static char code[1 << 20];
    char program[PATH_MAX], path[PATH_MAX + NAME_MAX];
    bool spirv = getenv("BENCH_SPIRV");

    if (!realpath("/proc/self/exe", program))
        job_fail("cannot find the benchmark's folder");
    snprintf(path, sizeof path, "%s/kernels/%s.%s", dirname(program), file, spirv ? "spv" : "cl");
    FILE *stream = fopen(path, "rb");
    if (!stream)
        job_fail("cannot read %s", path);
    size_t size = fread(code, 1, sizeof code - 1, stream);
    fclose(stream);
    code[size] = '\0';
    build(job, code, spirv ? size : 0, kernel);
}

void job_set_up_kernel(struct job *job)
{
    if (!job->kernel)
        job_build(job, job->name, job->name);
    for (int i = 0; i < job->argument_count; i++) {
        const struct saved_argument *argument = &job->arguments[i];
        CHECK(clSetKernelArg(job->kernel, i, argument->size, argument->has_value ? &argument->value : NULL));
    }
}

static void save_argument(struct job *job, const struct argument *argument)
{
    struct saved_argument saved = {.size = argument->size, .has_value = argument->value != NULL};

    if (job->argument_count == MAX_ARGUMENTS || (saved.has_value && saved.size > sizeof saved.value))
        job_fail("the kernel's arguments are too many or too large");
    if (saved.has_value)
        memcpy(&saved.value, argument->value, saved.size);
    job->arguments[job->argument_count++] = saved;
}

void job_launch(struct job *job, struct range range, const struct argument *arguments)
{
    job->argument_count = 0;
    for (const struct argument *argument = arguments; argument->size; argument++)
        save_argument(job, argument);
    if (!job->defers_kernel)
        job_set_up_kernel(job);
    for (int i = 0; i < 3 && range.local[i]; i++)
        range.global[i] = round_up(range.global[i], range.local[i]);
    job->range = range;
}

void job_enqueue_kernel(struct job *job)
{
    const struct range *range = &job->range;
    cl_uint dimensions = range->global[2] ? 3 : range->global[1] ? 2 : 1;

    CHECK(clEnqueueNDRangeKernel(job->target->queue, job->kernel, dimensions, NULL, range->global,
                                 range->local[0] ? range->local : NULL, 0, NULL, NULL));
}

double job_time(struct job *job, int repeats)
{
    const struct output *output = &job->output;
    double start = seconds_now();

    for (int i = 0; i < repeats; i++) {
        if (output->accumulates)
            CHECK(clEnqueueFillBuffer(job->target->queue, output->memory, &(cl_uint){0}, sizeof(cl_uint), 0,
                                      output->count * sizeof(cl_uint), 0, NULL, NULL));
        job->run(job);
    }
    CHECK(clFinish(job->target->queue));
    return seconds_now() - start;
}
