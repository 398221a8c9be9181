/* Tests that failures on a GPU are reported, and that the process survives them. */
#include "support/support.h"

#include <sys/wait.h>
#include <unistd.h>

static cl_int touch(struct fixture *fixture, cl_mem buffer)
{
    cl_int status = clEnqueueFillBuffer(fixture->queue, buffer, "x", 1, 0, 1, 0, NULL, NULL);
    return status == CL_SUCCESS ? clFinish(fixture->queue) : status;
}

static void context_goes_on_after_memory_runs_out(void **state)
{
    struct fixture *fixture = *state;
    cl_ulong memory_size;
    cl_int status;
    assert_ok(
        clGetDeviceInfo(fixture->device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory_size, &memory_size, NULL));
    size_t size = memory_size / 5 * 3;

    cl_mem first = clCreateBuffer(fixture->context, 0, size, NULL, &status);
    assert_ok(status);
    assert_ok(touch(fixture, first));
    cl_mem second = clCreateBuffer(fixture->context, 0, size, NULL, &status);
    assert_status(status == CL_SUCCESS ? touch(fixture, second) : status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    assert_null(clSVMAlloc(fixture->context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 0));
    if (second)
        clReleaseMemObject(second);

    clReleaseMemObject(first);
    second = clCreateBuffer(fixture->context, 0, size, NULL, NULL);
    assert_ok(touch(fixture, second));
    clReleaseMemObject(second);
}

static void kernel_that_could_not_be_launched_fails_the_build(void **state)
{
    static const char deep[] = "kernel __attribute__((reqd_work_group_size(1, 1, 128))) void k(void) {}";
    static const char large[] =
        "kernel void k(global int *p) { int a[1 << 18]; a[p[0]] = 1; p[0] = a[p[1]]; }";
    struct fixture *fixture = *state;
    size_t most[3];
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof most, most, NULL));
    if (most[2] < 128)
        assert_contains(failed_build_log(fixture, deep, NULL), "128 in dimension 2");
    else
        build_program(fixture, deep, NULL);
    assert_contains(failed_build_log(fixture, large, NULL), "1048576 bytes of private memory");
    build_program(*state, "kernel void k(global int *p) { int a[1 << 18]; a[9] = 1; p[0] = a[9]; }", NULL);
}

static cl_int status_of(cl_event event)
{
    cl_int status;
    assert_ok(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static void fault_then_use_the_cpu(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void doomed(global int *out) {
                                        if (!*out)
                                            __builtin_trap();
                                    }),
                                    NULL);
    cl_mem buffer = make_buffer(fixture, sizeof(int), NULL);
    cl_event events[2];
    int value;
    assert_ok(clEnqueueTask(fixture->queue, SET_ARGUMENTS(kernel, ARG(buffer)), 0, NULL, &events[0]));
    assert_ok(clEnqueueReadBuffer(fixture->queue, buffer, CL_FALSE, 0, sizeof value, &value, 1, &events[0],
                                  &events[1]));
    assert_status(clWaitForEvents(2, events), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    for (size_t i = 0; i < 2; i++) {
        assert_true(status_of(events[i]) < 0);
        clReleaseEvent(events[i]);
    }
    fixture_close(fixture);

    fixture = fixture_open(CL_DEVICE_TYPE_CPU);
    buffer = make_buffer(fixture, sizeof(int), NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, "kernel void k(global int *out) { *out = 42; }", NULL),
               RANGE(1, 0), ARG(buffer));
    assert_buffer(fixture, buffer, (int[]){42}, 1);
    fixture_close(fixture);
}

static void faulting_kernel_fails_its_events_and_spares_the_cpu(void **state)
{
    struct child child = run_child(*state, fault_then_use_the_cpu, STRINGS("WEFT_LOG=error"));
    assert_succeeded(child);
    assert_contains(child.errors, "kernel doomed");
}

static void leave_with_transfers_in_flight(cl_device_type type)
{
    enum { SIZE = 8 << 20 };
    static struct fixture *fixture;
    fixture = fixture_open(type);
    cl_mem buffer = make_buffer(fixture, SIZE, NULL);
    void *memory = host_memory(fixture, SIZE);
    for (int i = 0; i < 200; i++)
        assert_ok(clEnqueueReadBuffer(fixture->queue, buffer, CL_FALSE, 0, SIZE, memory, 0, NULL, NULL));
    assert_ok(clFlush(fixture->queue));
    usleep(5000);
}

static void process_exits_with_work_in_flight(void **state)
{
    assert_succeeded(run_child(*state, leave_with_transfers_in_flight, NULL));
}

static void forked_child_sees_no_gpu(void **state)
{
    struct fixture *fixture = *state;
    int status;
    assert_ok(touch(fixture, make_buffer(fixture, 1, NULL)));
    pid_t child = fork();
    if (!child)
        _exit(clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_GPU, 0, NULL, &(cl_uint){0}) !=
              CL_DEVICE_NOT_FOUND);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_GPU_WITH(context_goes_on_after_memory_runs_out, NEEDS_CUDA),
                     ON_GPU_WITH(faulting_kernel_fails_its_events_and_spares_the_cpu, NEEDS_CUDA),
                     ON_GPU_WITH(kernel_that_could_not_be_launched_fails_the_build, NEEDS_CUDA),
                     ON_GPU(process_exits_with_work_in_flight), ON_GPU(forked_child_sees_no_gpu));
}
