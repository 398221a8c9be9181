/* Weft leaves the host's own use of CUDA alone, and lets the process exit at any moment. All of these run on
 * the stand-in driver, which aborts where the real one would crash. */
#include "support/support.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { CHOSEN_STATUS = 7 };

/* It stays open in the children that exit without releasing anything. */
static struct rig *child_rig;

static struct child on_stand_in(struct rig *rig, void (*function)(cl_device_type), const char *setting)
{
    const char *path = format_text(rig, "LD_LIBRARY_PATH=%s", built_path(rig, "tests/stand_in"));
    return run_child(rig, function,
                     STRINGS(path, "WEFT_LOG=error", "WEFT_CACHE_SIZE=0", "STAND_IN_KERNEL_MS=1000",
                             "STAND_IN_LOAD_MS=300", setting));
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

static cl_mem upload(struct rig *rig, int value)
{
    cl_mem buffer = make_buffer(rig, sizeof value, NULL);
    assert_ok(clEnqueueFillBuffer(rig->queue, buffer, &value, sizeof value, 0, sizeof value, 0, NULL, NULL));
    assert_ok(clFinish(rig->queue));
    return buffer;
}

/* ---- Exits ---- */

static void *launch_until_tuning_assembles(void *unused)
{
    child_rig = rig_open(CL_DEVICE_TYPE_GPU);
    const atomic_int *assembling_threads = driver_symbol("stand_in_assembling_threads");
    cl_kernel kernel =
        build_kernel(child_rig, "kernel void k(global int *p) { p[get_global_id(0)]++; }", NULL);
    cl_mem buffer = make_buffer(child_rig, sizeof(int) << 16, NULL);
    do
        RUN_KERNEL(child_rig, kernel, RANGE(1 << 16, 0), ARG(buffer));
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
    assert_ends_silently(on_stand_in(*state, tune_and_exit, "STAND_IN_LATE_HANDLERS=1"), CHOSEN_STATUS);
    assert_ends_silently(on_stand_in(*state, tune_and_exit_on_another_thread, "STAND_IN_LATE_HANDLERS=1"),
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
    assert_ends_silently(on_stand_in(*state, tune_on_another_thread_and_exit, NULL), CHOSEN_STATUS);
}

static cl_mem kept_buffer;

static void read_kept_buffer(void)
{
    printf("%d", *(int *)read_buffer(child_rig, kept_buffer));
}

static void read_in_an_exit_handler(cl_device_type type)
{
    (void)type;
    child_rig = rig_open(CL_DEVICE_TYPE_GPU);
    kept_buffer = upload(child_rig, 42);
    assert_int_equal(atexit(read_kept_buffer), 0);
    launch(child_rig, build_kernel(child_rig, "kernel void k(void) {}", NULL), RANGE(1, 0));
}

static void exit_handlers_of_the_host_can_use_the_gpu(void **state)
{
    struct child child = on_stand_in(*state, read_in_an_exit_handler, NULL);
    assert_ends_silently(child, 0);
    assert_string_equal(child.output, "42");
}

/* ---- The host's own CUDA ---- */

static void work_during_a_capture(cl_device_type type)
{
    (void)type;
    struct rig *rig = rig_open(CL_DEVICE_TYPE_GPU);
    *(atomic_bool *)driver_symbol("stand_in_host_is_capturing") = true;
    assert_buffer(rig, upload(rig, 42), (int[]){42}, 1);
    assert_false(*(atomic_bool *)driver_symbol("stand_in_capture_is_spoiled"));

    int (*exchange_mode)(int *) = driver_symbol("cuThreadExchangeStreamCaptureMode");
    int mode = 0;
    assert_int_equal(exchange_mode(&mode), 0);
    assert_int_equal(mode, 0);
    rig_close(rig);
}

static void graph_capture_of_the_host_is_undisturbed(void **state)
{
    assert_ends_silently(on_stand_in(*state, work_during_a_capture, NULL), 0);
}

static void work_across_a_reset(cl_device_type type)
{
    (void)type;
    struct rig *rig = rig_open(CL_DEVICE_TYPE_GPU);
    cl_mem before = upload(rig, 42);
    int (*reset)(int) = driver_symbol("cuDevicePrimaryCtxReset_v2");
    assert_int_equal(reset(0), 0);
    assert_buffer(rig, before, (int[]){42}, 1);
    assert_buffer(rig, upload(rig, 43), (int[]){43}, 1);
    rig_close(rig);
}

static void buffers_outlive_the_primary_context(void **state)
{
    assert_ends_silently(on_stand_in(*state, work_across_a_reset, NULL), 0);
}

static void print_whether_cuda_is_loaded(cl_device_type type)
{
    struct rig *rig = rig_open(type);
    printf("%s", dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) ? "loaded" : "not loaded");
    rig_close(rig);
}

static void cuda_is_not_loaded_for_the_cpu_alone(void **state)
{
    assert_string_equal(on_stand_in(*state, print_whether_cuda_is_loaded, NULL).output, "loaded");
    assert_string_equal(on_stand_in(*state, print_whether_cuda_is_loaded, "WEFT_DEVICES=cpu").output,
                        "not loaded");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_CPU(exit_comes_before_handlers_that_the_assembler_has_just_registered),
        ON_CPU(thread_that_never_used_opencl_may_exit_during_tuning),
        ON_CPU(exit_handlers_of_the_host_can_use_the_gpu), ON_CPU(graph_capture_of_the_host_is_undisturbed),
        ON_CPU(buffers_outlive_the_primary_context), ON_CPU(cuda_is_not_loaded_for_the_cpu_alone));
}
