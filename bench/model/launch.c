/* bench_model PATTERNS: launches each kernel of the benchmark whose name matches once, on the CPU, verifies
 * its result, and then prints its name. model.py runs this under QEMU, where plugin.c takes each line as the
 * end of a kernel. */
#include "rows.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static struct job job;

void job_fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fprintf(stderr, "%s: ", job.name ? job.name : "bench_model");
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

static void open_cpu(struct target *target)
{
    cl_int status;

    CHECK(clGetPlatformIDs(1, &target->platform, NULL));
    CHECK(clGetDeviceIDs(target->platform, CL_DEVICE_TYPE_CPU, 1, &target->device, NULL));
    target->context = clCreateContext(NULL, 1, &target->device, NULL, NULL, &status);
    job_check(status, "clCreateContext");
    target->queue = clCreateCommandQueueWithProperties(target->context, target->device, NULL, &status);
    job_check(status, "clCreateCommandQueueWithProperties");
}

int main(int argc, char **argv)
{
    static const struct row *const lists[] = {KERNEL_ROW_LISTS};
    static struct target target = {.scale = SCALE_MODEL};

    if (argc != 2)
        job_fail("give one pattern, such as '*' or '@(fft|matmul*)'");
    open_cpu(&target);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct row *row = lists[i]; row->name; row++) {
            if (fnmatch(argv[1], row->name, FNM_EXTMATCH))
                continue;
            job = (struct job){
                .name = row->name, .target = &target, .run = job_enqueue_kernel, .operations = 1};
            row->prepare(&job);
            job_verify(&job);
            job_release(&job);
            puts(row->name);
            fflush(stdout);
        }
    return EXIT_SUCCESS;
}
