/* Tests which memory the Vulkan back end allocates and copies, by the counters of the mock. */
#include "vulkan.h"

IN_CHILD(small_buffers_share_allocations, "MOCK_VULKAN=discrete")
{
    enum { BUFFERS = 5000 };
    cl_mem *buffers = (cl_mem *)host_memory(fixture, BUFFERS * sizeof(cl_mem));
    size_t before = mock_driver(fixture)->allocations;
    for (cl_int i = 0; i < BUFFERS; i++) {
        buffers[i] =
            own_memory(fixture, clCreateBuffer(fixture->context, 0, 4 + 4 * (size_t)(i % 99), NULL, NULL));
        assert_ok(
            clEnqueueFillBuffer(fixture->queue, buffers[i], &i, 4, 0, 4 + 4 * (size_t)(i % 99), NO_EVENTS));
    }
    for (cl_int i = 0; i < BUFFERS; i += 97)
        assert_int_equal(((cl_int *)read_buffer(fixture, buffers[i]))[i % 99], i);
    assert_in_range(mock_driver(fixture)->allocations - before, 1, 3);
}

IN_CHILD(freed_memory_is_reused, "MOCK_VULKAN=discrete")
{
    size_t before = mock_driver(fixture)->allocations;
    for (int round = 0; round < 5; round++) {
        cl_mem buffer = clCreateBuffer(fixture->context, 0, (size_t)20 * MIB, NULL, NULL);
        assert_ok(clEnqueueFillBuffer(fixture->queue, buffer, "abcd", 4, 0, 4, NO_EVENTS));
        assert_ok(clFinish(fixture->queue));
        assert_ok(clReleaseMemObject(buffer));
    }
    assert_in_range(mock_driver(fixture)->allocations - before, 1, 2);
}

/* Writes a buffer through a mapping, changes it in a kernel, and reads it through another. Returns how many
 * bytes the device copied for that. */
static size_t copied_for_mappings(struct fixture *fixture)
{
    enum { COUNT = MIB / 4 };
    cl_mem buffer = own_memory(fixture, clCreateBuffer(fixture->context, 0, MIB, NULL, NULL));
    cl_int *mapped =
        clEnqueueMapBuffer(fixture->queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, MIB, NO_EVENTS, NULL);
    memcpy(mapped, counting(fixture, COUNT), MIB);
    assert_ok(clEnqueueUnmapMemObject(fixture->queue, buffer, mapped, NO_EVENTS));
    RUN_KERNEL(fixture, increment_kernel(fixture), RANGE(COUNT, 0), ARG(buffer));
    mapped = clEnqueueMapBuffer(fixture->queue, buffer, CL_TRUE, CL_MAP_READ, 0, MIB, NO_EVENTS, NULL);
    assert_elements(mapped, counting(fixture, COUNT + 1) + 1, COUNT);
    assert_ok(clEnqueueUnmapMemObject(fixture->queue, buffer, mapped, NO_EVENTS));
    return mock_driver(fixture)->copied_size;
}

IN_CHILD(mappings_are_copied_on_a_discrete_gpu, "MOCK_VULKAN=discrete")
{
    assert_int_equal(copied_for_mappings(fixture), 2 * MIB);
}

IN_CHILD(nothing_is_copied_on_an_integrated_gpu, "MOCK_VULKAN=integrated")
{
    assert_true(device_number(fixture->device, CL_DEVICE_HOST_UNIFIED_MEMORY));
    assert_int_equal(copied_for_mappings(fixture), 0);
}

/* A staged copy of this size would need a staging buffer larger than the chunk that the mapping is in. */
IN_CHILD(mapped_memory_is_copied_without_staging, "MOCK_VULKAN=discrete")
{
    const size_t size = (size_t)20 * MIB;
    cl_mem pinned = own_memory(fixture,
                               clCreateBuffer(fixture->context, CL_MEM_ALLOC_HOST_PTR, size + 8, NULL, NULL)),
           buffer = own_memory(fixture, clCreateBuffer(fixture->context, 0, size, NULL, NULL));
    assert_ok(clEnqueueFillBuffer(fixture->queue, buffer, "abcd", 4, 0, size, NO_EVENTS));
    char *mapped =
        clEnqueueMapBuffer(fixture->queue, pinned, CL_TRUE, CL_MAP_WRITE, 0, size + 8, NO_EVENTS, NULL);
    size_t before = mock_driver(fixture)->allocations;
    assert_ok(clEnqueueReadBuffer(fixture->queue, buffer, CL_TRUE, 0, size, mapped + 8, NO_EVENTS));
    assert_memory_equal(mapped + size, "abcdabcd", 8);
    assert_int_equal(mock_driver(fixture)->allocations, before);
    assert_ok(clEnqueueUnmapMemObject(fixture->queue, pinned, mapped, NO_EVENTS));
}

/* The devices take turns to change a buffer, with no wait on the host. A GPU of the CUDA mock runs no kernel,
 * so it only fills. */
static void pass_a_buffer_around(cl_device_type unused)
{
    enum { COUNT = 1 << 16, MOST_DEVICES = 4 };
    (void)unused;
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_CPU);
    cl_device_id devices[MOST_DEVICES];
    cl_command_queue queues[MOST_DEVICES];
    cl_uint count = 0;
    assert_ok(clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &count));
    fixture_use_devices(fixture, devices, count);
    for (cl_uint i = 0; i < count; i++)
        queues[i] = make_queue(fixture, devices[i], 0);

    cl_int *expected = counting(fixture, COUNT);
    cl_mem buffer = make_buffer(fixture, COUNT * sizeof *expected, expected);
    const char *source = "kernel void increment(global int *p) { p[get_global_id(0)]++; }";
    cl_program program = clCreateProgramWithSource(fixture->context, 1, &source, NULL, NULL);
    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = SET_ARGUMENTS(program_kernel(fixture, program, "increment"), ARG(buffer));
    cl_event last = NULL;
    for (cl_uint turn = 0; turn < 4 * count; turn++) {
        cl_uint i = (turn / count % 2 ? 4 * count - turn : turn) % count;
        cl_event before = last;
        if (device_has(devices[i], NEEDS_CUDA)) {
            expected[turn] = -5;
            assert_ok(clEnqueueFillBuffer(queues[i], buffer, &expected[turn], 4, 4 * (size_t)turn, 4,
                                          before != NULL, before ? &before : NULL, &last));
        } else {
            for (size_t at = 0; at < COUNT; at++)
                expected[at]++;
            assert_ok(clEnqueueNDRangeKernel(queues[i], kernel, 1, NULL, &(size_t){COUNT}, NULL,
                                             before != NULL, before ? &before : NULL, &last));
        }
        own_event(fixture, last);
    }
    assert_ok(clWaitForEvents(1, &last));
    assert_buffer(fixture, buffer, expected, COUNT);
    printf("%u", count);
    clReleaseProgram(program);
    fixture_close(fixture);
}

static void buffers_move_between_vulkan_cuda_and_the_cpu(void **state)
{
    struct fixture *fixture = *state;
    const char *path = format_text(fixture, "LD_LIBRARY_PATH=%s:%s", built_path(fixture, "tests/mock"),
                                   getenv("LD_LIBRARY_PATH"));
    static const char *const poses[] = {"MOCK_VULKAN=discrete", "MOCK_VULKAN=integrated"};
    for (size_t i = 0; i < COUNT_OF(poses); i++)
        for (int has_cuda = 0; has_cuda < 2; has_cuda++) {
            struct child child =
                run_child(fixture, pass_a_buffer_around,
                          STRINGS(poses[i], path,
                                  has_cuda ? "WEFT_DEVICES=cpu,gpu,vulkan" : "WEFT_DEVICES=cpu,vulkan"));
            assert_succeeded(child);
            assert_string_equal(child.output, has_cuda ? "3" : "2");
        }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(small_buffers_share_allocations), ON_HOST(freed_memory_is_reused),
                     ON_HOST(mappings_are_copied_on_a_discrete_gpu),
                     ON_HOST(nothing_is_copied_on_an_integrated_gpu),
                     ON_HOST(mapped_memory_is_copied_without_staging),
                     ON_HOST(buffers_move_between_vulkan_cuda_and_the_cpu));
}
