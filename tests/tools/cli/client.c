/* An ordinary OpenCL program for `weft` to start: `cli_client cpu|gpu FILE COUNT`. It runs each kernel of a
 * source or SPIR-V file COUNT times on a buffer of 64 zeros, and prints the platforms and the first element.
 */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ITEM_COUNT = 64, MAX_KERNELS = 8 };

static void require(cl_int status)
{
    if (status == CL_SUCCESS)
        return;
    printf("status %d\n", status);
    exit(3);
}

static cl_device_id find_device(const char *kind)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_uint count = 0;
    char name[128];

    require(clGetPlatformIDs(1, &platform, &count));
    require(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    printf("%u platform: %s\n", count, name);
    require(clGetDeviceIDs(platform, strcmp(kind, "gpu") ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU, 1,
                           &device, NULL));
    return device;
}

static cl_program build(cl_context context, const char *path)
{
    static char text[1 << 16];
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(text, 1, sizeof text - 1, file) : 0;
    cl_program program = strstr(path, ".spv")
                             ? clCreateProgramWithIL(context, text, size, NULL)
                             : clCreateProgramWithSource(context, 1, &(const char *){text}, NULL, NULL);

    require(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return program;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;

    cl_int values[ITEM_COUNT] = {0};
    cl_device_id device = find_device(argv[1]);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    cl_program program = build(context, argv[2]);
    cl_kernel kernels[MAX_KERNELS];
    cl_uint kernel_count = 0;

    require(clCreateKernelsInProgram(program, MAX_KERNELS, kernels, &kernel_count));
    for (cl_uint i = 0; i < kernel_count; i++) {
        require(clSetKernelArg(kernels[i], 0, sizeof(cl_mem), &buffer));
        for (long left = strtol(argv[3], NULL, 10); left > 0; left--)
            require(clEnqueueNDRangeKernel(queue, kernels[i], 1, NULL, &(size_t){ITEM_COUNT}, NULL, 0, NULL,
                                           NULL));
        clReleaseKernel(kernels[i]);
    }
    require(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    printf("first: %d\n", values[0]);
    clReleaseProgram(program);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
