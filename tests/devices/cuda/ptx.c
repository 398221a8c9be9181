/* Compiles kernels to PTX, and assembles them if there is a GPU or ptxas. CTest runs this on the mock
 * driver, after the other tests have left their sources in TEST_KERNELS. */
#include "support/support.h"

#include <glob.h>

/* Builds a source and generates the code of each kernel, which a work-group query forces. */
static void generate_kernels(struct fixture *fixture, const char *path, const char *source,
                             const char *options)
{
    cl_program program = clCreateProgramWithSource(fixture->context, 1, &source, NULL, NULL);
    cl_uint count = 0;
    if (clBuildProgram(program, 1, &fixture->device, options, NULL, NULL) != CL_SUCCESS)
        fail_msg("%s:\n%s", path, build_log(fixture, program));
    assert_ok(clCreateKernelsInProgram(program, 0, NULL, &count));
    cl_kernel *kernels = host_memory(fixture, count * sizeof(cl_kernel));
    assert_ok(clCreateKernelsInProgram(program, count, kernels, NULL));
    for (cl_uint i = 0; i < count; i++) {
        /* Only the code can answer this query. */
        cl_ulong size = 0;
        if (clGetKernelWorkGroupInfo(kernels[i], fixture->device, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof size,
                                     &size, NULL) != CL_SUCCESS)
            fail_msg("%s: %s", path, fixture->message);
        clReleaseKernel(kernels[i]);
    }
    clReleaseProgram(program);
}

static void own_kernels_become_ptx(void **state)
{
    struct fixture *fixture = *state;
    static const char *const files[] = {"tests/data/cuda/kernels.cl", "tests/data/gpu/launches.cl"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *path = built_path(fixture, files[i]);
        generate_kernels(fixture, path, read_file(fixture, path, NULL), "-cl-std=CL3.0");
    }
}

/* Each saved file holds the build options, a zero byte and the source. */
static void kernels_of_other_tests_become_ptx(void **state)
{
    struct fixture *fixture = *state;
    const char *folder = getenv("TEST_KERNELS");
    glob_t files;
    if (!folder)
        skip();
    if (glob(format_text(fixture, "%s/*", folder), 0, NULL, &files) != 0)
        fail_msg("no test has left a kernel in %s", folder);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *options = read_file(fixture, files.gl_pathv[i], NULL);
        generate_kernels(fixture, files.gl_pathv[i], options + strlen(options) + 1, options);
    }
    globfree(&files);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_GPU_WITH(own_kernels_become_ptx, NEEDS_CUDA),
                     ON_GPU_WITH(kernels_of_other_tests_become_ptx, NEEDS_CUDA));
}
