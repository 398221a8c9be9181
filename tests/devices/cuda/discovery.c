/* Tests which GPUs the platform lists, and what it says of those that it leaves out. */
#include "support/support.h"

static void print_gpu_count(cl_device_type type)
{
    (void)type;
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_CPU);
    cl_uint count = 0;
    cl_device_id device;
    cl_device_type default_type;
    clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_GPU, 0, NULL, &count);
    assert_ok(clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    assert_ok(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof default_type, &default_type, NULL));
    printf("%u, default %s", count, default_type & CL_DEVICE_TYPE_GPU ? "gpu" : "cpu");
    fixture_close(fixture);
}

static struct child on_mock(struct fixture *fixture, void (*function)(cl_device_type), const char *setting)
{
    const char *path = format_text(fixture, "LD_LIBRARY_PATH=%s", built_path(fixture, "tests/mock"));
    struct child child = run_child(fixture, function, STRINGS(path, "WEFT_LOG=error", setting));
    assert_succeeded(child);
    return child;
}

static void each_gpu_is_a_device(void **state)
{
    struct child child = on_mock(*state, print_gpu_count, "MOCK_GPUS=3");
    assert_string_equal(child.output, "3, default gpu");
    assert_string_equal(child.errors, "");
}

static void driver_without_gpu_leaves_the_cpu(void **state)
{
    struct child child = on_mock(*state, print_gpu_count, "MOCK_GPUS=0");
    assert_string_equal(child.output, "0, default cpu");
    assert_string_equal(child.errors, "");
}

static void old_driver_hides_the_gpu_and_says_why(void **state)
{
    struct child child = on_mock(*state, print_gpu_count, "MOCK_RELEASE=11040");
    assert_string_equal(child.output, "0, default cpu");
    assert_contains(child.errors, "too old: it has CUDA 11.4");
}

static void old_chip_is_hidden_with_the_reason(void **state)
{
    struct child child = on_mock(*state, print_gpu_count, "MOCK_CAPABILITY=61");
    assert_string_equal(child.output, "0, default cpu");
    assert_contains(child.errors, "compute capability is 6.1");
}

static void fill_the_allowance(cl_device_type type)
{
    (void)type;
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    cl_ulong size;
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof size, &size, NULL));
    assert_int_equal(size, 200 << 20);
    cl_mem buffers[2];
    for (size_t i = 0; i < 2; i++) {
        buffers[i] = clCreateBuffer(fixture->context, 0, 150 << 20, NULL, NULL);
        assert_status(clEnqueueWriteBuffer(fixture->queue, buffers[i], CL_TRUE, 0, 1, "x", 0, NULL, NULL),
                      i ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS);
    }
    clReleaseMemObject(buffers[0]);
    clReleaseMemObject(buffers[1]);
    fixture_close(fixture);
}

static void setting_limits_the_memory(void **state)
{
    on_mock(*state, fill_the_allowance, "WEFT_GPU_MEMORY=200");
}

/* Each device fills its own third of a buffer, and the next one copies that third onwards. */
static void pass_bytes_around(cl_device_type type)
{
    enum { DEVICES = 3, PART = 1 << 20 };
    struct fixture *fixture = fixture_open(type);
    cl_device_id devices[DEVICES];
    cl_command_queue queues[DEVICES];
    cl_event filled[DEVICES], copied[DEVICES];
    assert_ok(clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_ALL, DEVICES, devices, NULL));
    cl_context context = clCreateContext(NULL, DEVICES, devices, NULL, NULL, NULL);
    cl_mem from = clCreateBuffer(context, 0, (size_t)DEVICES * PART, NULL, NULL),
           to = clCreateBuffer(context, 0, (size_t)DEVICES * PART, NULL, NULL);
    unsigned char *expected = host_memory(fixture, (size_t)DEVICES * PART),
                  *actual = host_memory(fixture, (size_t)DEVICES * PART);
    for (size_t i = 0; i < DEVICES; i++) {
        memset(expected + i * PART, (int)i + 1, PART);
        queues[i] = clCreateCommandQueueWithProperties(context, devices[i], NULL, NULL);
        assert_ok(clEnqueueFillBuffer(queues[i], from, expected + i * PART, 1, i * PART, PART, i ? 1 : 0,
                                      i ? &filled[i - 1] : NULL, &filled[i]));
    }
    for (size_t i = 0; i < DEVICES; i++)
        assert_ok(clEnqueueCopyBuffer(queues[(i + 1) % DEVICES], from, to, i * PART, i * PART, PART, 1,
                                      i ? &copied[i - 1] : &filled[DEVICES - 1], &copied[i]));
    assert_ok(clEnqueueReadBuffer(queues[1], to, CL_TRUE, 0, (size_t)DEVICES * PART, actual, DEVICES, copied,
                                  NULL));
    assert_elements(actual, expected, (size_t)DEVICES * PART);

    for (size_t i = 0; i < DEVICES; i++) {
        clReleaseEvent(filled[i]);
        clReleaseEvent(copied[i]);
        clReleaseCommandQueue(queues[i]);
    }
    clReleaseMemObject(from);
    clReleaseMemObject(to);
    clReleaseContext(context);
    fixture_close(fixture);
}

static void bytes_move_between_two_gpus_and_the_cpu(void **state)
{
    on_mock(*state, pass_bytes_around, "MOCK_GPUS=2");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(each_gpu_is_a_device), ON_CPU(driver_without_gpu_leaves_the_cpu),
                     ON_CPU(old_driver_hides_the_gpu_and_says_why),
                     ON_CPU(old_chip_is_hidden_with_the_reason), ON_CPU(setting_limits_the_memory),
                     ON_CPU(bytes_move_between_two_gpus_and_the_cpu));
}
