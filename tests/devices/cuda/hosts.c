/* Tests that Weft leaves the application's own use of CUDA alone, and lets the process exit at any moment.
 * All cases run on the mock driver, which aborts where the real one would crash. */
#include "support/support.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { CHOSEN_STATUS = 7 };

/* This fixture stays open in the children that exit without releasing anything. */
static struct fixture *child_fixture;

static struct child on_mock(struct fixture *fixture, void (*function)(cl_device_type), const char *setting)
{
    const char *path = format_text(fixture, "LD_LIBRARY_PATH=%s", built_path(fixture, "tests/mock"));
    return run_child(fixture, function,
                     STRINGS(path, "WEFT_LOG=error", "WEFT_CACHE_SIZE=0", "MOCK_KERNEL_MS=1000",
                             "MOCK_LOAD_MS=300", setting));
}

static void assert_ends_silently(struct child child, int status)
{
    assert_string_equal(child.errors, "");
    assert_int_equal(child.status, status);
}

static void *driver_symbol(const char *name)
{
    void *symbol = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name);
    assert_non_null(symbol);
    return symbol;
}

static cl_mem upload(struct fixture *fixture, int value)
{
    cl_mem buffer = make_buffer(fixture, sizeof value, NULL);
    assert_ok(
        clEnqueueFillBuffer(fixture->queue, buffer, &value, sizeof value, 0, sizeof value, 0, NULL, NULL));
    assert_ok(clFinish(fixture->queue));
    return buffer;
}

/* ---- Exits ---- */

static void *launch_until_tuning_assembles(void *unused)
{
    child_fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    const atomic_int *assembling_threads = driver_symbol("mock_assembling_threads");
    cl_kernel kernel =
        build_kernel(child_fixture, "kernel void k(global int *p) { p[get_global_id(0)]++; }", NULL);
    cl_mem buffer = make_buffer(child_fixture, sizeof(int) << 16, NULL);
    do
        RUN_KERNEL(child_fixture, kernel, RANGE(1 << 16, 0), ARG(buffer));
    while (!*assembling_threads && !usleep(1000));
    return unused;
}

static void tune_and_exit(cl_device_type type)
{
    (void)type;
    launch_until_tuning_assembles(NULL);
    exit(CHOSEN_STATUS);
}

static void *tune_and_exit_here(void *unused)
{
    tune_and_exit(0);
    return unused;
}

static void run_on_thread(void *(*function)(void *))
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, function, NULL), 0);
    pthread_join(thread, NULL);
}

static void tune_and_exit_on_another_thread(cl_device_type type)
{
    (void)type;
    run_on_thread(tune_and_exit_here);
}

static void exit_comes_before_handlers_that_the_assembler_has_just_registered(void **state)
{
    assert_ends_silently(on_mock(*state, tune_and_exit, "MOCK_LATE_HANDLERS=1"), CHOSEN_STATUS);
    assert_ends_silently(on_mock(*state, tune_and_exit_on_another_thread, "MOCK_LATE_HANDLERS=1"),
                         CHOSEN_STATUS);
}

static void tune_on_another_thread_and_exit(cl_device_type type)
{
    (void)type;
    run_on_thread(launch_until_tuning_assembles);
    exit(CHOSEN_STATUS);
}

static void thread_that_never_used_opencl_may_exit_during_tuning(void **state)
{
    assert_ends_silently(on_mock(*state, tune_on_another_thread_and_exit, NULL), CHOSEN_STATUS);
}

static cl_mem kept_buffer;

static void read_kept_buffer(void)
{
    printf("%d", *(int *)read_buffer(child_fixture, kept_buffer));
}

static void read_in_an_exit_handler(cl_device_type type)
{
    (void)type;
    child_fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    kept_buffer = upload(child_fixture, 42);
    assert_int_equal(atexit(read_kept_buffer), 0);
    launch(child_fixture, build_kernel(child_fixture, "kernel void k(void) {}", NULL), RANGE(1, 0));
}

static void exit_handlers_of_the_host_can_use_the_gpu(void **state)
{
    struct child child = on_mock(*state, read_in_an_exit_handler, NULL);
    assert_ends_silently(child, 0);
    assert_string_equal(child.output, "42");
}

static void launch_and_read_kept_buffer(void)
{
    launch(child_fixture, build_kernel(child_fixture, "kernel void late(void) {}", NULL), RANGE(1, 0));
    read_kept_buffer();
}

static void exit_while_launches_compile(cl_device_type type)
{
    child_fixture = fixture_open(type);
    kept_buffer = upload(child_fixture, 42);
    cl_program program = build_program(child_fixture, "kernel void a(void) {} kernel void b(void) {}", NULL);
    assert_int_equal(atexit(launch_and_read_kept_buffer), 0);
    assert_ok(
        clEnqueueTask(child_fixture->queue, program_kernel(child_fixture, program, "a"), 0, NULL, NULL));
    assert_ok(
        clEnqueueTask(child_fixture->queue, program_kernel(child_fixture, program, "b"), 0, NULL, NULL));
    exit(CHOSEN_STATUS);
}

static void exit_handlers_can_wait_for_launches_that_were_compiling(void **state)
{
    struct child child = on_mock(*state, exit_while_launches_compile, "MOCK_LATE_HANDLERS=1");
    assert_ends_silently(child, CHOSEN_STATUS);
    assert_string_equal(child.output, "42");
}

/* ---- The host's own CUDA ---- */

static void work_during_a_capture(cl_device_type type)
{
    (void)type;
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    *(atomic_bool *)driver_symbol("mock_host_is_capturing") = true;
    assert_buffer(fixture, upload(fixture, 42), (int[]){42}, 1);
    assert_false(*(atomic_bool *)driver_symbol("mock_capture_is_spoiled"));

    int (*exchange_mode)(int *) = driver_symbol("cuThreadExchangeStreamCaptureMode");
    int mode = 0;
    assert_int_equal(exchange_mode(&mode), 0);
    assert_int_equal(mode, 0);
    fixture_close(fixture);
}

static void graph_capture_of_the_host_is_undisturbed(void **state)
{
    assert_ends_silently(on_mock(*state, work_during_a_capture, NULL), 0);
}

static void work_across_a_reset(cl_device_type type)
{
    (void)type;
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_GPU);
    cl_mem before = upload(fixture, 42);
    int (*reset)(int) = driver_symbol("cuDevicePrimaryCtxReset_v2");
    assert_int_equal(reset(0), 0);
    assert_buffer(fixture, before, (int[]){42}, 1);
    assert_buffer(fixture, upload(fixture, 43), (int[]){43}, 1);
    fixture_close(fixture);
}

static void buffers_outlive_the_primary_context(void **state)
{
    assert_ends_silently(on_mock(*state, work_across_a_reset, NULL), 0);
}

static void print_whether_cuda_is_loaded(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    printf("%s", dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) ? "loaded" : "not loaded");
    fixture_close(fixture);
}

static void cuda_is_not_loaded_for_the_cpu_alone(void **state)
{
    assert_string_equal(on_mock(*state, print_whether_cuda_is_loaded, NULL).output, "loaded");
    assert_string_equal(on_mock(*state, print_whether_cuda_is_loaded, "WEFT_DEVICES=cpu").output,
                        "not loaded");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(exit_comes_before_handlers_that_the_assembler_has_just_registered),
                     ON_CPU(thread_that_never_used_opencl_may_exit_during_tuning),
                     ON_CPU(exit_handlers_of_the_host_can_use_the_gpu),
                     ON_CPU(exit_handlers_can_wait_for_launches_that_were_compiling),
                     ON_CPU(graph_capture_of_the_host_is_undisturbed),
                     ON_CPU(buffers_outlive_the_primary_context),
                     ON_CPU(cuda_is_not_loaded_for_the_cpu_alone));
}
