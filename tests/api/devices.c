/* Tests the platform, devices, sub-devices, contexts and queues. */
#include "support/objects.h"

#include <CL/cl_icd.h>

static void every_entry_of_the_dispatch_table_is_filled(void **state)
{
    struct fixture *fixture = *state;
    void *const *table = *(void *const *const *)fixture->device;
    size_t entry_of_3_1 = offsetof(cl_icd_dispatch, clSetContextDestructorCallback) / sizeof(void *) + 1;

    for (size_t i = 0; i <= entry_of_3_1; i++)
        assert_non_null(table[i]);
    assert_ptr_equal(table[entry_of_3_1], clGetExtensionFunctionAddressForPlatform(
                                              fixture->platform, "clGetKernelSuggestedLocalWorkSizeKHR"));
    assert_null(clGetExtensionFunctionAddressForPlatform(fixture->platform, "clNoSuchFunction"));
    const cl_icd_dispatch *entries = (const cl_icd_dispatch *)table;
    assert_refused(entries->clCreateFromEGLImageKHR(fixture->context, 0, 0, 0, 0, &status),
                   CL_INVALID_OPERATION);
}

static void the_default_device_is_a_gpu_if_there_is_one(void **state)
{
    struct fixture *fixture = *state;
    cl_device_id expected = fixture->device, actual = NULL;

    if (clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_GPU, 1, &actual, NULL) == CL_SUCCESS)
        expected = actual;
    cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_DEFAULT, NULL, NULL, NULL);
    assert_ok(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &actual, NULL));
    assert_ptr_equal(actual, expected);
    assert_ok(clReleaseContext(context));
    assert_status(clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_CUSTOM, 1, &actual, NULL),
                  CL_DEVICE_NOT_FOUND);
    assert_status(clGetDeviceIDs(fixture->platform, 1 << 20, 1, &actual, NULL), CL_INVALID_DEVICE_TYPE);
}

static void a_query_writes_nothing_without_room(void **state)
{
    struct fixture *fixture = *state;
    char text[] = "untouched";
    size_t size = 0;

    assert_status(clGetPlatformInfo(fixture->platform, CL_PLATFORM_VENDOR, 4, text, NULL), CL_INVALID_VALUE);
    assert_string_equal(text, "untouched");
    assert_ok(clGetPlatformInfo(fixture->platform, CL_PLATFORM_VENDOR, 5, text, &size));
    assert_true(size == 5 && !strcmp(text, "Weft"));
    assert_status(clGetDeviceInfo(fixture->device, 0x7777, 0, NULL, &size), CL_INVALID_VALUE);
}

static void bad_contexts_and_queues_are_refused(void **state)
{
    struct fixture *fixture = *state;
    cl_context_properties platform = (cl_context_properties)fixture->platform;
    cl_context_properties twice[] = {CL_CONTEXT_PLATFORM, platform, CL_CONTEXT_PLATFORM, platform, 0};
    cl_queue_properties sized[] = {CL_QUEUE_SIZE, 1024, 0}, unknown[] = {CL_QUEUE_PROPERTIES, 1 << 9, 0};

    assert_refused(clCreateContext(twice, 1, &fixture->device, NULL, NULL, &status), CL_INVALID_PROPERTY);
    assert_refused(clCreateContext(NULL, 1, &fixture->device, NULL, fixture, &status), CL_INVALID_VALUE);
    assert_refused(clCreateCommandQueueWithProperties(fixture->context, fixture->device, sized, &status),
                   CL_INVALID_VALUE);
    assert_refused(clCreateCommandQueueWithProperties(fixture->context, fixture->device, unknown, &status),
                   CL_INVALID_VALUE);
    assert_refused(clCreateCommandQueue(fixture->context, (cl_device_id)fixture->queue, 0, &status),
                   CL_INVALID_DEVICE);
}

static void CL_CALLBACK count_destruction(cl_context context, void *count)
{
    (void)context;
    ++*(atomic_int *)count;
}

static void a_context_lives_until_its_last_object_goes(void **state)
{
    struct fixture *fixture = *state;
    atomic_int count = 0;
    cl_context context = clCreateContext(NULL, 1, &fixture->device, NULL, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, 0, 4, NULL, NULL);

    assert_ok(clSetContextDestructorCallback(context, count_destruction, &count));
    assert_ok(clReleaseContext(context));
    assert_int_equal(count, 0);
    assert_ok(clReleaseMemObject(buffer));
    assert_int_equal(count, 1);
}

static void use_sub_devices(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 3, 1, 0, 0};
    cl_device_id devices[3] = {fixture->device};
    cl_uint units = 0;
    cl_build_status built = CL_BUILD_NONE;

    assert_ok(clCreateSubDevices(fixture->device, counts, 2, devices + 1, NULL));
    assert_ok(clGetDeviceInfo(devices[1], CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    assert_int_equal(units, 3);
    assert_status(clCreateSubDevices(devices[1], counts, 0, NULL, &units), CL_INVALID_DEVICE_PARTITION_COUNT);
    fixture_use_devices(fixture, devices, 3);
    assert_true(clReleaseDevice(devices[1]) == CL_SUCCESS && clReleaseDevice(devices[2]) == CL_SUCCESS);

    const char *source = "kernel void k(global int *a) { a[get_global_id(0)] += get_global_id(0); }";
    cl_program program = clCreateProgramWithSource(fixture->context, 1, &source, NULL, NULL);
    assert_ok(clBuildProgram(program, 1, devices, "", NULL, NULL));
    assert_ok(
        clGetProgramBuildInfo(program, devices[2], CL_PROGRAM_BUILD_STATUS, sizeof built, &built, NULL));
    assert_int_equal(built, CL_BUILD_SUCCESS);

    cl_mem buffer = make_buffer(fixture, 4096 * sizeof(cl_int), NULL);
    cl_kernel kernel = SET_ARGUMENTS(program_kernel(fixture, program, "k"), ARG(buffer));
    cl_event events[2];
    for (size_t i = 0, half = 2048; i < 2; i++) {
        cl_command_queue queue = make_queue(fixture, devices[1 + i], 0);
        assert_ok(
            clEnqueueNDRangeKernel(queue, kernel, 1, &(size_t){i * half}, &half, NULL, 0, NULL, &events[i]));
        own_event(fixture, events[i]);
    }
    assert_ok(clWaitForEvents(2, events));
    assert_buffer(fixture, buffer, counting(fixture, 4096), 4096);
    assert_ok(clReleaseProgram(program));
    fixture_close(fixture);
}

static void sub_devices_share_buffers_and_the_build_of_their_parent(void **state)
{
    assert_succeeded(run_child(*state, use_sub_devices, STRINGS("WEFT_CPU_THREADS=4")));
}

static void a_launch_without_a_local_size_uses_the_suggested_one(void **state)
{
    struct fixture *fixture = *state;
    cl_mem buffer = make_buffer(fixture, sizeof(cl_ulong), NULL);
    const char *source = "kernel void k(global ulong *a) { if (!get_global_id(0)) *a = get_local_size(0); }";
    cl_kernel kernels[] = {build_kernel(fixture, source, ""), build_kernel(fixture, source, "-cl-std=CL3.0")};

    for (size_t i = 0; i < 2 * 40; i++) {
        size_t size = 1 + i / 2 * 37, suggested = 0;
        RUN_KERNEL(fixture, kernels[i % 2], RANGE(size, 0), ARG(buffer));
        assert_ok(((clGetKernelSuggestedLocalWorkSizeKHR_fn)clGetExtensionFunctionAddressForPlatform(
            fixture->platform, "clGetKernelSuggestedLocalWorkSizeKHR"))(fixture->queue, kernels[i % 2], 1,
                                                                        NULL, &size, &suggested));
        assert_buffer(fixture, buffer, &suggested, 1);
    }
}

static void count_gpus(cl_device_type type)
{
    cl_platform_id platform = NULL;
    cl_uint count = 0;
    (void)type;
    assert_ok(clGetPlatformIDs(1, &platform, NULL));
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 0, NULL, &count);
    printf("%u", count);
}

static void settings_hide_devices_and_change_their_type(void **state)
{
    assert_string_equal(run_child(*state, count_gpus, STRINGS("WEFT_DEVICES=cpu")).output, "0");
    assert_string_equal(run_child(*state, count_gpus, STRINGS("WEFT_DEVICES=cpu", "WEFT_AS_GPU=1")).output,
                        "1");
    assert_contains(run_child(*state, count_gpus, STRINGS("WEFT_DEVICES=tpu", "WEFT_LOG=error")).errors,
                    "WEFT_DEVICES=tpu is ignored");
}

static void allocate_around_200_mebibytes(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_ulong size;
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof size, &size, NULL));
    assert_int_equal(size, 200 << 20);
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof size, &size, NULL));
    assert_int_equal(size, 175 << 20);
    assert_ok(clReleaseMemObject(clCreateBuffer(fixture->context, 0, size, NULL, NULL)));
    assert_refused(clCreateBuffer(fixture->context, 0, size + 1, NULL, &status), CL_INVALID_BUFFER_SIZE);
    fixture_close(fixture);
}

static void a_setting_limits_the_memory(void **state)
{
    assert_succeeded(run_child(*state, allocate_around_200_mebibytes, STRINGS("WEFT_CPU_MEMORY=200")));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_CPU(every_entry_of_the_dispatch_table_is_filled),
        ON_CPU(the_default_device_is_a_gpu_if_there_is_one), ON_CPU(a_query_writes_nothing_without_room),
        ON_EACH_DEVICE(bad_contexts_and_queues_are_refused),
        ON_EACH_DEVICE(a_context_lives_until_its_last_object_goes),
        ON_CPU(sub_devices_share_buffers_and_the_build_of_their_parent),
        ON_EACH_DEVICE(a_launch_without_a_local_size_uses_the_suggested_one),
        ON_CPU(settings_hide_devices_and_change_their_type), ON_CPU(a_setting_limits_the_memory));
}
