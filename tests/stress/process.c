/* Tests that Weft does not harm its process: at exit, when it is unloaded, across a fork, and on small
 * stacks. */
#include "support/objects.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

enum { COUNT = 1 << 16, SMALL_STACK = 64 << 10 };

static const char slow_source[] = SOURCE(kernel void k(global uint *a, uint rounds) {
    uint x = a[get_global_id(0)];
    for (uint i = 0; i < rounds; i++)
        x = x * x + i;
    a[get_global_id(0)] = x;
});

/* Builds a kernel that no cache has seen, runs it and checks it. */
static void compute(struct fixture *fixture, cl_int salt)
{
    const char *source = format_text(fixture, SOURCE(kernel void k(global int *a) {
                                         int table[4096];
                                         for (int i = 0; i < 4096; i++)
                                             table[i] = i + % d;
                                         a[get_global_id(0)] = table[a[get_global_id(0)]];
                                     }),
                                     salt);
    cl_mem buffer = make_buffer(fixture, 1024 * sizeof(cl_int), counting(fixture, 1024));

    RUN_KERNEL(fixture, build_kernel(fixture, source, ""), RANGE(1024, 0), ARG(buffer));
    assert_buffer(fixture, buffer, counting(fixture, 1024 + salt) + salt, 1024);
}

static void *keep_building(void *argument)
{
    struct fixture *fixture = argument;
    for (unsigned round = 0;; round++) {
        char options[32];
        const char *source = slow_source;
        snprintf(options, sizeof options, "-D ROUND=%u", round);
        cl_program program = clCreateProgramWithSource(fixture->context, 1, &source, NULL, NULL);
        assert_ok(clBuildProgram(program, 0, NULL, options, NULL, NULL));
        assert_ok(clReleaseProgram(program));
    }
    return NULL;
}

static void *keep_enqueueing(void *argument)
{
    struct fixture *fixture = argument;
    cl_kernel kernel = SET_ARGUMENTS(build_kernel(fixture, slow_source, ""),
                                     ARG(make_buffer(fixture, COUNT * 4, NULL)), ARG(1));
    for (cl_uint round = 0;; round++) {
        cl_mem buffer = clCreateBuffer(fixture->context, 0, COUNT, NULL, NULL);
        assert_ok(clEnqueueFillBuffer(fixture->queue, buffer, &round, 4, 0, COUNT, NO_EVENTS));
        assert_ok(clReleaseMemObject(buffer));
        assert_ok(clEnqueueNDRangeKernel(fixture->queue, kernel, 1, NULL, &(size_t){round % 2 ? 16 : COUNT},
                                         NULL, NO_EVENTS));
        if (round % 8 == 0)
            assert_ok(clFinish(fixture->queue));
    }
    return NULL;
}

static void start_thread(void *(*function)(void *), cl_device_type type)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, function, fixture_open(type)), 0);
    pthread_detach(thread);
}

static void exit_while_busy(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_kernel kernel = SET_ARGUMENTS(build_kernel(fixture, slow_source, ""),
                                     ARG(make_buffer(fixture, COUNT * 4, NULL)), ARG(100000));
    cl_event gate = make_user_event(fixture);

    start_thread(keep_building, type);
    for (int i = 0; i < 20; i++)
        assert_ok(clEnqueueNDRangeKernel(fixture->queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, i == 10,
                                         i == 10 ? &gate : NULL, NULL));
    assert_ok(clFlush(fixture->queue));
    usleep(1000 + getpid() % 20 * 1000);
}

static void exit_with_kernels_and_builds_in_flight_is_quiet(void **state)
{
    for (int i = 0; i < 5; i++) {
        struct child child = run_child(*state, exit_while_busy, NULL);
        assert_succeeded(child);
        assert_string_equal(child.errors, "");
    }
}

static void fork_while_busy(cl_device_type type)
{
    compute(fixture_open(type), 0);
    start_thread(keep_building, type);
    start_thread(keep_enqueueing, type);
    for (int i = 1; i <= 20; i++) {
        int status = 0;
        pid_t child = fork();
        if (!child) {
            alarm(60);
            struct fixture *fixture = fixture_open(type);
            compute(fixture, i);
            fixture_close(fixture);
            exit(EXIT_SUCCESS);
        }
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
}

static void a_child_forked_from_a_busy_host_builds_and_runs(void **state)
{
    if (getenv("TEST_EMULATOR")) /* QEMU aborts if a child of a process with threads starts one. */
        skip();
#ifdef __SANITIZE_ADDRESS__
    skip(); /* GCC 12's sanitizer leaves its allocator locked in the child if another thread was inside it. */
#endif
    assert_succeeded(run_child(*state, fork_while_busy, NULL));
}

static void CL_CALLBACK count_later(cl_event event, cl_int status, void *count)
{
    (void)event, (void)status;
    usleep(20000);
    ++*(atomic_int *)count;
}

/* Opens the library directly, because the ICD loader would keep it loaded. */
static void load_and_unload(cl_device_type type)
{
    struct fixture *fixture = fixture_open(0);
    const char *path = built_path(fixture, "libweft.so");
    atomic_int count = 0;

    for (int round = 0; round < 3; round++) {
        void *library = dlopen(path, RTLD_NOW);
        cl_platform_id platform = NULL;
        assert_non_null(library);
        assert_ok(((clIcdGetPlatformIDsKHR_fn)dlsym(library, "clIcdGetPlatformIDsKHR"))(1, &platform, NULL));
        const cl_icd_dispatch *table = *(const cl_icd_dispatch **)platform;
        cl_context context = table->clCreateContextFromType(NULL, type, NULL, NULL, NULL);
        cl_event event = table->clCreateUserEvent(context, NULL);
        assert_ok(table->clSetEventCallback(event, CL_COMPLETE, count_later, &count));
        assert_ok(table->clSetUserEventStatus(event, CL_COMPLETE));
        assert_ok(table->clReleaseEvent(event));
        assert_ok(table->clReleaseContext(context));
        assert_int_equal(dlclose(library), 0);
    }
    await_count(&count, 3);
    fixture_close(fixture);
}

static void dlclose_under_a_running_callback_is_harmless(void **state)
{
    assert_succeeded(run_child(*state, load_and_unload, NULL));
}

static void *compute_from_scratch(void *type)
{
    struct fixture *fixture = fixture_open(*(cl_device_type *)type);
    compute(fixture, 77);
    assert_contains(failed_build_log(fixture, "kernel void k() { nonsense; }", ""), "nonsense");
    fixture_close(fixture);
    return NULL;
}

static void work_on_a_small_stack(cl_device_type type)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    assert_int_equal(pthread_create(&thread, &attributes, compute_from_scratch, &type), 0);
    pthread_join(thread, NULL);
}

static void a_thread_with_a_small_stack_builds_and_runs(void **state)
{
    assert_succeeded(run_child(*state, work_on_a_small_stack, NULL));
}

static void compare_signal_handlers(cl_device_type type)
{
    struct sigaction before[SIGSYS + 1], after;
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    compute_from_scratch(&type);
    for (int number = 1; number <= SIGSYS; number++) {
        sigaction(number, NULL, &after);
        assert_true(after.sa_handler == before[number].sa_handler);
    }
}

static void signal_handlers_stay_as_they_were(void **state)
{
    assert_succeeded(run_child(*state, compare_signal_handlers, NULL));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(exit_with_kernels_and_builds_in_flight_is_quiet),
                     ON_CPU(a_child_forked_from_a_busy_host_builds_and_runs),
                     ON_CPU(dlclose_under_a_running_callback_is_harmless),
                     ON_EACH_DEVICE(a_thread_with_a_small_stack_builds_and_runs),
                     ON_EACH_DEVICE(signal_handlers_stay_as_they_were));
}
