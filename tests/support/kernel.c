/* Builds and launches kernels. */
#include "support/internal.h"

const char *kernel_folder;

static void release_program(void *program)
{
    clReleaseProgram(program);
}

static void release_kernel(void *kernel)
{
    clReleaseKernel(kernel);
}

static cl_program create_program(struct fixture *fixture, const char *source)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(fixture->context, 1, &source, NULL, &status);

    assert_ok(status);
    fixture_own(fixture, program, release_program);
    return program;
}

char *build_log(struct fixture *fixture, cl_program program)
{
    size_t size;

    assert_ok(clGetProgramBuildInfo(program, fixture->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size));
    char *log = host_memory(fixture, size + 1);
    assert_ok(clGetProgramBuildInfo(program, fixture->device, CL_PROGRAM_BUILD_LOG, size, log, NULL));
    return log;
}

/* Saves a source and its options in kernel_folder, named by their hash so that each is kept once. A source
 * that includes files is left out, because those will be gone when it is compiled again, and so is one with
 * no kernel. */
static void keep_source(struct fixture *fixture, const char *source, const char *options)
{
    char *text = format_text(fixture, "%s%c%s", options, 0, source);
    size_t size = strlen(options) + 1 + strlen(source), hash = 0;

    for (size_t i = 0; i < size; i++)
        hash = hash * 1000003 + (unsigned char)text[i];
    if (!strstr(source, "include") && strstr(source, "kernel "))
        write_file(format_text(fixture, "%s/%zx", kernel_folder, hash), text, size);
}

void save_no_sources(void)
{
    kernel_folder = NULL;
}

cl_program build_program(struct fixture *fixture, const char *source, const char *options)
{
    cl_program program = create_program(fixture, source);
    cl_int status = clBuildProgram(program, 1, &fixture->device, options, NULL, NULL);

    if (status != CL_SUCCESS)
        fail_msg("the build failed with %d:\n%s", status, build_log(fixture, program));
    if (kernel_folder)
        keep_source(fixture, source, options ? options : "");
    return program;
}

char *failed_build_log(struct fixture *fixture, const char *source, const char *options)
{
    cl_program program = create_program(fixture, source);

    assert_status(clBuildProgram(program, 1, &fixture->device, options, NULL, NULL),
                  CL_BUILD_PROGRAM_FAILURE);
    return build_log(fixture, program);
}

cl_kernel program_kernel(struct fixture *fixture, cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);

    assert_ok(status);
    fixture_own(fixture, kernel, release_kernel);
    return kernel;
}

cl_kernel build_kernel(struct fixture *fixture, const char *source, const char *options)
{
    cl_kernel kernel;

    assert_ok(clCreateKernelsInProgram(build_program(fixture, source, options), 1, &kernel, NULL));
    fixture_own(fixture, kernel, release_kernel);
    return kernel;
}

cl_kernel set_arguments(cl_kernel kernel, const struct argument *arguments, size_t count)
{
    for (cl_uint i = 0; i < count; i++) {
        cl_int status = clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value);
        if (status != CL_SUCCESS)
            fail_msg("argument %u was refused with %d", i, status);
    }
    return kernel;
}

void launch(struct fixture *fixture, cl_kernel kernel, struct range range)
{
    cl_uint dimensions = 1 + (range.global[1] != 0) + (range.global[2] != 0);
    cl_event event = NULL;
    cl_int status = clEnqueueNDRangeKernel(fixture->queue, kernel, dimensions, range.offset, range.global,
                                           range.local[0] ? range.local : NULL, 0, NULL, &event);

    if (status == CL_SUCCESS) {
        status = clWaitForEvents(1, &event);
        clReleaseEvent(event);
    }
    if (status != CL_SUCCESS)
        fail_msg("the launch failed with %d: %s", status, fixture->message);
}
