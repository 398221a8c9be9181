/* Lists the OpenCL drivers ("platforms") that the ICD loader finds, and the devices of each. */
#include "common.h"

#include <stdio.h>

static void print_device(cl_device_id device)
{
    cl_device_type type;
    cl_uint units;
    cl_ulong memory;

    CHECK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    CHECK(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL));

    const char *kind = type & CL_DEVICE_TYPE_CPU ? "CPU" : type & CL_DEVICE_TYPE_GPU ? "GPU" : "other";
    printf("  %s: %s, %u compute units, %.1f GiB\n", kind, device_name(device), units,
           (double)memory / (1 << 30));
}

static void print_platform(cl_platform_id platform)
{
    char name[256], version[256];
    cl_uint count;

    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL));
    printf("%s (%s)\n", name, version);
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS)
        return;

    cl_device_id devices[count];
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices, NULL));
    for (cl_uint i = 0; i < count; i++)
        print_device(devices[i]);
}

int main(void)
{
    /* OpenCL's lists take two calls: one for the length, one for the items. */
    cl_uint count;
    if (clGetPlatformIDs(0, NULL, &count) != CL_SUCCESS || count == 0) {
        fputs("found no OpenCL driver\n", stderr);
        return 1;
    }

    cl_platform_id platforms[count];
    CHECK(clGetPlatformIDs(count, platforms, NULL));
    for (cl_uint i = 0; i < count; i++)
        print_platform(platforms[i]);
    return 0;
}
