/* Tests when and how often kernels are compiled, by counting, holding up and failing the mock driver's
 * linker.
 */
#include "support/support.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

static const char source[] = SOURCE(
    kernel void first(global int *p) { p[get_global_id(0)] = 1; } kernel void second(global int *p) {
        p[get_local_id(0)] = 2;
    } kernel void heavy(global int *p) {
        int own[64];
        for (int i = 0; i < 64; i++)
            own[i] = p[i];
        p[get_local_id(0)] = own[*p];
    });

static void *mock_variable(const char *name)
{
    void *symbol = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
    assert_non_null(symbol);
    return symbol;
}

static void run_on_mock(struct fixture *fixture, void (*function)(cl_device_type))
{
    const char *path = format_text(fixture, "LD_LIBRARY_PATH=%s", built_path(fixture, "tests/mock"));
    assert_succeeded(run_child(fixture, function, STRINGS(path, "WEFT_CACHE_SIZE=0", "WEFT_TUNE=0")));
}

static cl_kernel ready_kernel(struct fixture *fixture, cl_program program, const char *name)
{
    return SET_ARGUMENTS(program_kernel(fixture, program, name), ARG(make_buffer(fixture, 1024, NULL)));
}

static cl_int enqueue(struct fixture *fixture, cl_kernel kernel, cl_event *event)
{
    return clEnqueueNDRangeKernel(fixture->queue, kernel, 1, NULL, &(size_t){64}, &(size_t){32}, 0, NULL,
                                  event);
}

static cl_int status_of(cl_event event)
{
    cl_int status = 0;
    assert_ok(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

/* The child is killed if an enqueue waits for the linker, or if the second kernel waits for the first. */
static void enqueue_while_the_linker_waits(cl_device_type type)
{
    (void)type;
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    cl_program program = build_program(fixture, source, NULL);
    cl_kernel first = ready_kernel(fixture, program, "first"),
              second = ready_kernel(fixture, program, "second");
    ready_kernel(fixture, program, "heavy");
    atomic_int *count = mock_variable("mock_link_count");
    atomic_bool *waits = mock_variable("mock_linker_waits");
    cpu_set_t cores;
    assert_int_equal(sched_getaffinity(0, sizeof cores, &cores), 0);

    int before = *count;
    cl_event last = NULL;
    *waits = true;
    for (int i = 0; i < 20; i++)
        assert_ok(enqueue(fixture, first, NULL));
    assert_ok(enqueue(fixture, second, &last));
    while (*count - before < MIN(CPU_COUNT(&cores), 2))
        usleep(1000);
    assert_int_equal(status_of(last), CL_QUEUED);
    *waits = false;
    assert_ok(clWaitForEvents(1, &last));
    assert_int_equal(*count - before, 2);
    assert_ok(clReleaseEvent(last));
    fixture_close(fixture);
}

static void launched_kernels_compile_side_by_side_and_once(void **state)
{
    run_on_mock(*state, enqueue_while_the_linker_waits);
}

static void fail_compilations(cl_device_type type)
{
    (void)type;
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    cl_kernel kernel = ready_kernel(fixture, build_program(fixture, source, NULL), "first");
    cl_int value = 0;
    cl_mem other = make_buffer(fixture, sizeof value, &value);
    atomic_bool *fails = mock_variable("mock_linker_fails");

    *fails = true;
    assert_ok(enqueue(fixture, kernel, NULL));
    assert_status(clEnqueueReadBuffer(fixture->queue, other, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL),
                  CL_OUT_OF_RESOURCES);
    assert_ok(enqueue(fixture, kernel, NULL));
    assert_status(clFinish(fixture->queue), CL_OUT_OF_RESOURCES);
    assert_contains(fixture->message, "cannot load kernel first");

    cl_event event = NULL;
    assert_ok(enqueue(fixture, kernel, &event));
    assert_status(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_status(status_of(event), CL_OUT_OF_RESOURCES);
    assert_ok(clReleaseEvent(event));
    *fails = false;
    assert_status(enqueue(fixture, kernel, NULL), CL_OUT_OF_RESOURCES);
    assert_ok(enqueue(fixture, kernel, &event));
    assert_ok(clWaitForEvents(1, &event));
    assert_ok(clReleaseEvent(event));
    assert_status(clFinish(fixture->queue), CL_OUT_OF_RESOURCES);
    fixture_close(fixture);
}

static void failed_compilation_reaches_the_next_call_on_its_queue(void **state)
{
    run_on_mock(*state, fail_compilations);
}

static void query_and_launch(cl_device_type type)
{
    (void)type;
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    cl_program program = build_program(fixture, source, NULL);
    atomic_int *count = mock_variable("mock_link_count");
    for (const char *const *name = STRINGS("first", "second", "heavy"); *name; name++) {
        cl_kernel kernel = ready_kernel(fixture, program, *name);
        int before = *count;
        size_t size = 0;
        assert_ok(clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                                           sizeof size, &size, NULL));
        assert_int_equal(size, 32);
        assert_int_equal(*count, before);
        assert_ok(
            clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof size, &size, NULL));
        assert_int_equal(*count - before, !strcmp(*name, "heavy"));
        launch(fixture, kernel, RANGE(size, size));
        assert_int_equal(*count - before, 1);
    }
    fixture_close(fixture);
}

static void query_of_the_group_size_costs_no_second_compilation(void **state)
{
    run_on_mock(*state, query_and_launch);
}

static void query_with_registers(cl_device_type type)
{
    (void)type;
    static const struct {
        int registers;
        size_t size;
    } cases[] = {{32, 1024}, {33, 512}, {64, 512}, {65, 256}, {255, 256}};
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        *(int *)mock_variable("mock_registers") = cases[i].registers;
        cl_kernel kernel = ready_kernel(fixture, build_program(fixture, source, NULL), "heavy");
        size_t size = 0;
        assert_ok(
            clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof size, &size, NULL));
        assert_int_equal(size, cases[i].size);
        launch(fixture, kernel, RANGE(1024, 1024));
    }
    fixture_close(fixture);
}

static void advised_group_leaves_registers_for_a_second_and_is_no_limit(void **state)
{
    run_on_mock(*state, query_with_registers);
}

static void create_kernels(bool launches_first)
{
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    cl_program program = build_program(fixture, source, NULL);
    cl_kernel first = ready_kernel(fixture, program, "first");
    ready_kernel(fixture, program, "second");
    if (launches_first)
        launch(fixture, first, RANGE(64, 32));
    fixture_close(fixture);
}

static void create_and_launch(cl_device_type type)
{
    (void)type;
    create_kernels(true);
}

static void only_create(cl_device_type type)
{
    (void)type;
    create_kernels(false);
}

static void creating_a_kernel_loads_what_the_last_process_launched(void **state)
{
    const char *path = format_text(*state, "LD_LIBRARY_PATH=%s", built_path(*state, "tests/mock"));
    const char *cache = format_text(*state, "XDG_CACHE_HOME=%s", scratch_path(*state, "launched"));
    assert_succeeded(run_child(*state, create_and_launch, STRINGS(path, cache)));
    struct child next = run_child(*state, only_create, STRINGS(path, cache, "WEFT_LOG=debug"));

    assert_succeeded(next);
    assert_contains(next.errors, "kernel first: a variant");
    assert_null(strstr(next.errors, "kernel second: a variant"));
    assert_null(strstr(next.errors, "generated code"));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(launched_kernels_compile_side_by_side_and_once),
                     ON_HOST(failed_compilation_reaches_the_next_call_on_its_queue),
                     ON_HOST(query_of_the_group_size_costs_no_second_compilation),
                     ON_HOST(advised_group_leaves_registers_for_a_second_and_is_no_limit),
                     ON_HOST(creating_a_kernel_loads_what_the_last_process_launched));
}
