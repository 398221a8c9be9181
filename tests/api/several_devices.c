/* Tests contexts that hold the CPU and two GPUs. The GPUs are the CUDA mock's, and have 1 GiB each. */
#include "support/objects.h"

/* Runs `function` in a child with two mock GPUs, asserts that it succeeds, and returns its WEFT_TRACE
 * output. */
static char *assert_on_mock(struct fixture *fixture, void (*function)(cl_device_type))
{
    const char *path = format_text(fixture, "LD_LIBRARY_PATH=%s", built_path(fixture, "tests/mock"));
    const char *trace = scratch_path(fixture, "trace.json");

    unlink(trace);
    assert_succeeded(run_child(fixture, function,
                               STRINGS(path, "MOCK_GPUS=2", format_text(fixture, "WEFT_TRACE=%s", trace))));
    return read_file(fixture, trace, NULL);
}

static void CL_CALLBACK sleep_in_callback(cl_event event, cl_int status, void *data)
{
    (void)event, (void)status, (void)data;
    usleep(100000);
}

/* Each buffer takes most of the GPU's memory and is released while in use. A slow callback keeps busy the
 * helper thread that would free it, yet the next buffer must fit once clFinish has returned. */
static void reuse_most_of_the_memory(cl_device_type type)
{
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    cl_int zero = 0;
    (void)type;

    for (int round = 0; round < 3; round++) {
        cl_mem buffer = clCreateBuffer(fixture->context, 0, 600 << 20, NULL, NULL);
        cl_event gate = make_user_event(fixture);
        assert_ok(clEnqueueFillBuffer(fixture->queue, buffer, &zero, 4, 0, 4, 1, &gate, NULL));
        assert_ok(clReleaseMemObject(buffer));
        assert_ok(clSetEventCallback(gate, CL_COMPLETE, sleep_in_callback, NULL));
        assert_ok(clSetUserEventStatus(gate, CL_COMPLETE));
        assert_ok(clFinish(fixture->queue));
    }
    fixture_close(fixture);
}

static void memory_released_before_a_finish_can_be_had_after_it(void **state)
{
    assert_on_mock(*state, reuse_most_of_the_memory);
}

static struct fixture *open_all_devices(cl_device_type type, cl_command_queue queues[3])
{
    struct fixture *fixture = fixture_open(type);
    cl_device_id devices[3];

    assert_ok(clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_ALL, 3, devices, NULL));
    fixture_use_devices(fixture, devices, 3);
    for (int i = 0; i < 3; i++)
        queues[i] = make_queue(fixture, devices[i], 0);
    return fixture;
}

static void write_thirds_at_once(cl_device_type type)
{
    enum { THIRD = 1024, SIZE = THIRD * sizeof(cl_int) };
    cl_command_queue queues[3];
    struct fixture *fixture = open_all_devices(type, queues);
    cl_int *expected = counting(fixture, 3 * THIRD), *actual = host_memory(fixture, 3 * SIZE);
    cl_mem whole = make_buffer(fixture, 3 * SIZE, expected);
    cl_event events[3];

    for (cl_int i = 0; i < 3; i++) {
        cl_mem part = make_sub_buffer(fixture, whole, i * SIZE, SIZE);
        assert_ok(clEnqueueFillBuffer(queues[i], part, &(cl_int){-i}, 4, 8, 4, 0, NULL, &events[i]));
        own_event(fixture, events[i]);
        expected[i * THIRD + 2] = -i;
    }
    for (int i = 0; i < 3; i++) {
        assert_ok(clEnqueueReadBuffer(queues[i], whole, CL_TRUE, 0, 3 * SIZE, actual, 3, events, NULL));
        assert_elements(actual, expected, 3 * THIRD);
    }
    fixture_close(fixture);
}

static void devices_write_different_sub_buffers_at_once(void **state)
{
    assert_on_mock(*state, write_thirds_at_once);
}

/* The buffer starts on the host and migrates once to each GPU. What the first GPU then writes reaches the
 * second by way of the host, which makes four migrations in all. */
static void read_twice_on_each_device(cl_device_type type)
{
    cl_command_queue queues[3];
    struct fixture *fixture = open_all_devices(type, queues);
    cl_mem buffer = make_buffer(fixture, 8, counting(fixture, 2));
    cl_int actual[2];

    for (int i = 0; i < 12; i++) {
        if (i == 6)
            assert_ok(clEnqueueWriteBuffer(queues[0], buffer, CL_TRUE, 0, 4, &i, NO_EVENTS));
        assert_ok(clEnqueueReadBuffer(queues[i % 3], buffer, CL_TRUE, 0, 8, actual, NO_EVENTS));
        assert_elements(actual, ((cl_int[]){i / 6 * 6, 1}), 2);
    }
    fixture_close(fixture);
}

static void bytes_move_only_when_a_device_lacks_them(void **state)
{
    int moves = 0;
    for (const char *at = assert_on_mock(*state, read_twice_on_each_device);
         (at = strstr(at + 1, "migrate"));)
        moves++;
    assert_int_equal(moves, 4);
}

static void fill_from_each_device(cl_device_type type)
{
    cl_command_queue queues[3];
    struct fixture *fixture = open_all_devices(type, queues);
    void *pointer =
        EXTENSION(fixture, clDeviceMemAllocINTEL)(fixture->context, fixture->device, NULL, 4, 0, NULL);

    for (cl_int i = 0; i < 3; i++)
        assert_status(EXTENSION(fixture, clEnqueueMemFillINTEL)(queues[i], pointer, &i, 4, 4, NO_EVENTS),
                      i ? CL_INVALID_VALUE : CL_SUCCESS);
    assert_ok(EXTENSION(fixture, clMemBlockingFreeINTEL)(fixture->context, pointer));
    fixture_close(fixture);
}

static void only_its_own_device_reaches_a_device_allocation(void **state)
{
    assert_on_mock(*state, fill_from_each_device);
}

static void replay_and_free(cl_device_type type)
{
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    cl_mem buffer = make_buffer(fixture, 12, NULL);
    void *pointer = clSVMAlloc(fixture->context, 0, 4, 0);
    cl_command_buffer_khr commands =
        EXTENSION(fixture, clCreateCommandBufferKHR)(1, &fixture->queue, NULL, NULL);
    (void)type;

    for (size_t offset = 0; offset < 8; offset += 4)
        assert_ok(EXTENSION(fixture, clCommandCopyBufferKHR)(commands, NULL, NULL, buffer, buffer, offset,
                                                             offset + 4, 4, 0, NULL, NULL, NULL));
    assert_ok(EXTENSION(fixture, clFinalizeCommandBufferKHR)(commands));
    for (int i = 0; i < 2; i++)
        assert_ok(EXTENSION(fixture, clEnqueueCommandBufferKHR)(0, NULL, commands, NO_EVENTS));
    assert_ok(clEnqueueSVMFree(fixture->queue, 1, &pointer, NULL, NULL, NO_EVENTS));
    assert_ok(clFinish(fixture->queue));
    assert_ok(EXTENSION(fixture, clReleaseCommandBufferKHR)(commands));
    fixture_close(fixture);
}

static void the_timeline_takes_no_replay_or_free_for_a_native_kernel(void **state)
{
    const char *timeline = assert_on_mock(*state, replay_and_free);
    assert_null(strstr(timeline, "native kernel"));
    assert_contains(timeline, "command buffer");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(memory_released_before_a_finish_can_be_had_after_it),
                     ON_CPU(devices_write_different_sub_buffers_at_once),
                     ON_CPU(bytes_move_only_when_a_device_lacks_them),
                     ON_CPU(only_its_own_device_reaches_a_device_allocation),
                     ON_CPU(the_timeline_takes_no_replay_or_free_for_a_native_kernel));
}
