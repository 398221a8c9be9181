/* Helper functions that the examples share. */
#include "common.h"

#include <err.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void check(cl_int status, const char *file, int line)
{
    if (status != CL_SUCCESS)
        errx(EXIT_FAILURE, "%s:%d: OpenCL error %d", file, line, status);
}

cl_uint find_devices(cl_device_type type, cl_device_id devices[MAX_DEVICES])
{
    enum { MAX_PLATFORMS = 16 };
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0, count;

    clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS; i++)
        if (clGetDeviceIDs(platforms[i], type, MAX_DEVICES, devices, &count) == CL_SUCCESS)
            return count < MAX_DEVICES ? count : MAX_DEVICES;
    errx(EXIT_FAILURE, "found no such OpenCL device");
}

cl_device_type device_type_named(const char *name)
{
    if (!name)
        return CL_DEVICE_TYPE_DEFAULT;
    if (strcmp(name, "cpu") != 0 && strcmp(name, "gpu") != 0)
        errx(EXIT_FAILURE, "the device is cpu or gpu, not %s", name);
    return name[0] == 'c' ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
}

const char *device_name(cl_device_id device)
{
    static char name[256];

    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    return name;
}

static char *read_beside_program(const char *name)
{
    char program[PATH_MAX], path[2 * PATH_MAX], *text = NULL;
    size_t capacity = 0;

    if (!realpath("/proc/self/exe", program))
        err(EXIT_FAILURE, "/proc/self/exe");
    snprintf(path, sizeof path, "%s/%s", dirname(program), name);

    FILE *file = fopen(path, "r");
    if (!file || getdelim(&text, &capacity, '\0', file) < 0)
        err(EXIT_FAILURE, "%s", path);
    fclose(file);
    return text;
}

cl_program build_file(cl_context context, const char *name, const char *options)
{
    char *source = read_beside_program(name);
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, NULL, &status);

    CHECK(status);
    free(source);
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) == CL_SUCCESS)
        return program;

    static char log[1 << 16];
    cl_device_id devices[MAX_DEVICES];
    CHECK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL));
    CHECK(clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    errx(EXIT_FAILURE, "%s does not build:\n%s", name, log);
}

cl_context make_context(const cl_device_id *devices, cl_uint count)
{
    cl_int status;
    cl_context context = clCreateContext(NULL, count, devices, NULL, NULL, &status);

    CHECK(status);
    return context;
}

cl_command_queue make_queue(cl_context context, cl_device_id device)
{
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_int status;
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, properties, &status);

    CHECK(status);
    return queue;
}

cl_kernel make_kernel(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);

    CHECK(status);
    return kernel;
}

cl_mem make_buffer(cl_context context, size_t size, void *contents)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, contents ? CL_MEM_COPY_HOST_PTR : 0, size, contents, &status);

    CHECK(status);
    return buffer;
}

void write_picture(const char *path, const cl_uchar4 *pixels, int width, int height)
{
    FILE *file = fopen(path, "wb");

    if (!file)
        err(EXIT_FAILURE, "%s", path);
    fprintf(file, "P6\n%d %d\n255\n", width, height);
    for (int i = 0; i < width * height; i++)
        fwrite(pixels[i].s, 1, 3, file);
    if (ferror(file) || fclose(file) != 0)
        err(EXIT_FAILURE, "%s", path);
    printf("wrote %s\n", path);
}

double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
