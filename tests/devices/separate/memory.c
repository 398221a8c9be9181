/* Tests memory whose host pointer, device address and handle differ, and contexts that mix kinds of device.
 */
#include "devices/separate/separate.h"

#include <signal.h>

enum { COUNT = 64, SIZE = COUNT * sizeof(cl_int), MAX_DEVICES = 8 };

static const char increment_source[] = "kernel void k(global int *values) { values[get_global_id(0)]++; }";

static void increment(cl_command_queue queue, cl_kernel kernel)
{
    assert_ok(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, NO_EVENTS));
    assert_ok(clFinish(queue));
}

static cl_mem make_addressable_buffer(struct fixture *fixture)
{
    const cl_mem_properties properties[] = {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
    return own_memory(fixture,
                      clCreateBufferWithProperties(fixture->context, properties, CL_MEM_COPY_HOST_PTR, SIZE,
                                                   counting(fixture, COUNT), NULL));
}

static void leave_on_fault(int signal_number)
{
    _exit(signal_number);
}

static void read_device_address_on_host(cl_device_type type)
{
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_ACCELERATOR);
    const volatile cl_int *address = NULL;
    (void)type;

    assert_ok(clGetMemObjectInfo(make_addressable_buffer(fixture), CL_MEM_DEVICE_ADDRESS_EXT, sizeof address,
                                 (void *)&address, NULL));
    assert_non_null(address);
    signal(SIGSEGV, leave_on_fault);
    printf("%d\n", *address);
}

/* The other tests on this back end prove something only if it notices a mix-up in either direction. */
static void the_device_notices_a_mix_up(void **state)
{
    struct fixture *fixture = open_accelerator(state, SEPARATE_MEMORY);
    cl_kernel kernel = build_for_all(fixture, increment_source);
    cl_mem buffer = make_buffer(fixture, SIZE, NULL);
    void *mapped = clEnqueueMapBuffer(fixture->queue, buffer, CL_TRUE, CL_MAP_READ, 0, SIZE, NO_EVENTS, NULL);
    cl_event event;

    assert_non_null(mapped);
    assert_ok(EXTENSION(fixture, clSetKernelArgDevicePointerEXT)(kernel, 0, (uintptr_t)mapped));
    assert_ok(clEnqueueTask(fixture->queue, kernel, 0, NULL, &event));
    assert_status(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    own_event(fixture, event);
    assert_int_equal(run_child(fixture, read_device_address_on_host, NULL).status, SIGSEGV);
}

/* The device that first maps a buffer allocates the host's copy. Each device takes that role in turn, and
 * then every device changes the bytes. A GPU may be the CUDA mock, which runs no kernel, so a GPU only fills.
 */
static void every_device_uses_the_host_copy_of_every_other(void **state)
{
    struct fixture *fixture = open_accelerator(state, SEPARATE_MEMORY);
    cl_device_id devices[MAX_DEVICES];
    cl_command_queue queues[MAX_DEVICES];
    cl_uint count = 0, gpu_count = 0;

    clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_GPU, 0, NULL, &gpu_count);
    assert_ok(clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count));
    assert_in_range(count, gpu_count + 3, MAX_DEVICES);
    if (getenv("MOCK_GPUS"))
        assert_true(gpu_count > 0);
    fixture_use_devices(fixture, devices, count);
    for (cl_uint i = 0; i < count; i++)
        queues[i] = make_queue(fixture, devices[i], 0);
    cl_kernel kernel = build_for_all(fixture, increment_source);

    for (cl_uint first = 0; first < count; first++) {
        cl_mem buffer = own_memory(fixture, clCreateBuffer(fixture->context, 0, SIZE, NULL, NULL));
        cl_int *expected = counting(fixture, COUNT), actual[COUNT];
        void *mapped =
            clEnqueueMapBuffer(queues[first], buffer, CL_TRUE, CL_MAP_WRITE, 0, SIZE, NO_EVENTS, NULL);
        assert_non_null(mapped);
        memcpy(mapped, expected, SIZE);
        assert_ok(clEnqueueUnmapMemObject(queues[first], buffer, mapped, NO_EVENTS));
        assert_ok(clFinish(queues[first]));

        SET_ARGUMENTS(kernel, ARG(buffer));
        for (cl_uint i = 0; i < count; i++) {
            expected[i + 1] = -100;
            assert_ok(clEnqueueFillBuffer(queues[i], buffer, &expected[i + 1], 4, 4 * (i + 1), 4, NO_EVENTS));
            assert_ok(clFinish(queues[i]));
            if (i < gpu_count)
                continue;
            increment(queues[i], kernel);
            for (int at = 0; at < COUNT; at++)
                expected[at]++;
        }
        for (cl_uint i = 0; i < count; i++) {
            assert_ok(clEnqueueReadBuffer(queues[i], buffer, CL_TRUE, 0, SIZE, actual, NO_EVENTS));
            assert_elements(actual, expected, COUNT);
        }
    }
}

static void a_device_without_svm_gets_its_own_copy_of_a_buffer_on_svm(void **state)
{
    cl_command_queue cpu_queue;
    struct fixture *fixture = open_with_cpu(state, SEPARATE_MEMORY, &cpu_queue);
    cl_int *shared = clSVMAlloc(fixture->context, CL_MEM_SVM_FINE_GRAIN_BUFFER, SIZE, 0);
    assert_non_null(shared);
    memcpy(shared, counting(fixture, COUNT), SIZE);

    cl_mem buffer = clCreateBuffer(fixture->context, CL_MEM_USE_HOST_PTR, SIZE, shared, NULL);
    cl_kernel kernel = SET_ARGUMENTS(build_for_all(fixture, increment_source), ARG(buffer));
    increment(fixture->queue, kernel);
    increment(cpu_queue, kernel);
    assert_elements(shared, counting(fixture, COUNT + 2) + 2, COUNT);
    assert_ok(clReleaseMemObject(buffer));
    clSVMFree(fixture->context, shared);
}

static void each_device_reaches_a_buffer_by_its_own_address(void **state)
{
    cl_command_queue queues[2];
    struct fixture *fixture = open_with_cpu(state, SEPARATE_MEMORY, &queues[1]);
    cl_mem buffer = make_addressable_buffer(fixture);
    cl_kernel kernel = build_for_all(fixture, increment_source);
    cl_mem_device_address_ext addresses[2];

    queues[0] = fixture->queue;
    assert_ok(clGetMemObjectInfo(buffer, CL_MEM_DEVICE_ADDRESS_EXT, sizeof addresses, addresses, NULL));
    for (int turn = 0; turn < 3; turn++) {
        assert_ok(EXTENSION(fixture, clSetKernelArgDevicePointerEXT)(kernel, 0, addresses[turn % 2]));
        increment(queues[turn % 2], kernel);
    }
    assert_buffer(fixture, buffer, counting(fixture, COUNT + 3) + 3, COUNT);
}

static void program_scope_variables_keep_their_values(void **state)
{
    struct fixture *fixture = open_accelerator(state, SEPARATE_MEMORY);
    cl_program program = build_program(fixture,
                                       "global int total = 40; global int *global where = &total; kernel "
                                       "void get(global int *out) { *out = ++*where; }",
                                       "-cl-std=CL3.0");

    assert_int_equal(answer_of(fixture, program), 41);
    assert_int_equal(answer_of(fixture, program), 42);
}

static void print_and_overrun(cl_device_type type)
{
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_ACCELERATOR);
    cl_kernel kernel = build_kernel(
        fixture, "kernel void k(global int *in) { printf(\"<%d>\", in[3]); in[in[4] * 16] = 0; }", "");
    (void)type;

    RUN_KERNEL(fixture, kernel, RANGE(1, 1), ARG(make_buffer(fixture, SIZE, counting(fixture, COUNT))));
    fixture_close(fixture);
}

static void the_host_reads_what_kernels_print_and_report(void **state)
{
    struct child child = run_child(*state, print_and_overrun, STRINGS("WEFT_CHECK=1"));

    assert_contains(child.output, "<3>");
    assert_contains(child.errors, "at offset 256 of 'in'");
}

int main(int argc, char **argv)
{
    select_test_driver();
    return RUN_TESTS(argc, argv, ON_HOST(the_device_notices_a_mix_up),
                     ON_HOST(every_device_uses_the_host_copy_of_every_other),
                     ON_HOST(a_device_without_svm_gets_its_own_copy_of_a_buffer_on_svm),
                     ON_HOST(each_device_reaches_a_buffer_by_its_own_address),
                     ON_HOST(program_scope_variables_keep_their_values),
                     ON_HOST(the_host_reads_what_kernels_print_and_report));
}
