/* Tests the CPU's autotuner: that it picks a faster variant, and that a variant is right for every launch
 * that it is given. */
#include "support/support.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { WIDTH = 256, EVEN_HEIGHT = 64, ODD_HEIGHT = 72, EARLY_LAUNCHES = 5, LAUNCHES = 100 };

static useconds_t microseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void enqueue(cl_command_queue queue, cl_kernel kernel, size_t height)
{
    assert_ok(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){WIDTH, height}, (size_t[]){WIDTH, 1},
                                     0, NULL, NULL));
}

/* The first launch runs for longer than it took to compile, so its completion starts a tuning round. By then
 * the later launches have made another range the stable one, and square groups do not divide that range. */
static void outlast_later_launches(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global atomic_int * gate, global int *counts) {
                         while (!atomic_load(gate))
                             continue;
                         counts[get_global_id(1) * 256 + get_global_id(0)]++;
                     }),
                     "-cl-std=CL3.0");
    cl_command_queue queue =
        clCreateCommandQueue(fixture->context, fixture->device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_mem counts = make_buffer(fixture, sizeof(cl_int[ODD_HEIGHT][WIDTH]), NULL);
    atomic_int *gate =
        clSVMAlloc(fixture->context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, sizeof *gate, 0);
    *gate = 0;
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, gate));
    assert_ok(clSetKernelArg(kernel, 1, sizeof(cl_mem), &counts));

    useconds_t started = microseconds_now();
    enqueue(queue, kernel, EVEN_HEIGHT);
    useconds_t compilation = MAX(microseconds_now() - started, 10000);
    for (int i = 0; i < EARLY_LAUNCHES; i++)
        enqueue(queue, kernel, ODD_HEIGHT);
    assert_ok(clFlush(queue));
    usleep(2 * compilation);
    *gate = 1;
    for (int i = EARLY_LAUNCHES; i < LAUNCHES; i++) {
        usleep(compilation / 4);
        enqueue(queue, kernel, ODD_HEIGHT);
        assert_ok(clFinish(queue));
    }

    const cl_int *actual = read_buffer(fixture, counts);
    for (int item = 0; item < WIDTH * ODD_HEIGHT; item++)
        assert_int_equal(actual[item], LAUNCHES + (item / WIDTH < EVEN_HEIGHT));
    clSVMFree(fixture->context, gate);
    clReleaseCommandQueue(queue);
    fixture_close(fixture);
}

/* One worker thread keeps the launches of the out-of-order queue from overlapping. */
static void groups_of_a_candidate_divide_the_range_that_it_assumes(void **state)
{
    assert_succeeded(run_child(*state, outlast_later_launches, STRINGS("WEFT_CPU_THREADS=1")));
}

/* Tells whether this child process has logged `part`. Its standard error is a file, which it can read
 * back. */
static bool log_contains(const char *part)
{
    char text[8192] = "";

    assert_true(pread(STDERR_FILENO, text, sizeof text - 1, 0) >= 0);
    return strstr(text, part);
}

/* The kernel divides by an argument that never changes, so a variant that knows it is several times as fast.
 * It is launched until the log names a winner, but at most `count` times. */
static void launch_repeatedly(cl_device_type type, int count)
{
    enum { ITEMS = 4096, DIVISOR = 4, ROUNDS = 64 };
    struct fixture *fixture = fixture_open(type);
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global ulong * out, ulong divisor) {
                                        ulong x = get_global_id(0);
                                        for (int i = 0; i < 64; i++)
                                            x = (x * 0x9E3779B97F4A7C15 + 1) / divisor;
                                        out[get_global_id(0)] = x;
                                    }),
                                    NULL);
    cl_mem out = make_buffer(fixture, sizeof(cl_ulong[ITEMS]), NULL);
    cl_ulong expected[ITEMS], actual[ITEMS];

    for (size_t item = 0; item < ITEMS; item++) {
        expected[item] = item;
        for (int i = 0; i < ROUNDS; i++)
            expected[item] = (expected[item] * 0x9E3779B97F4A7C15 + 1) / DIVISOR;
    }
    for (int i = 0; i < count && !log_contains("a variant wins"); i++) {
        RUN_KERNEL(fixture, kernel, RANGE(ITEMS, 64), ARG(out), ARG((cl_ulong)DIVISOR));
        assert_ok(clEnqueueReadBuffer(fixture->queue, out, CL_TRUE, 0, sizeof actual, actual, 0, NULL, NULL));
        assert_elements(actual, expected, ITEMS);
    }
    RUN_KERNEL(fixture, kernel, RANGE(ITEMS, 64), ARG(out), ARG((cl_ulong)DIVISOR));
    assert_buffer(fixture, out, expected, ITEMS);
    fixture_close(fixture);
}

static void launch_until_tuned(cl_device_type type)
{
    launch_repeatedly(type, 200000);
}

static void launch_long_enough_for_tuning(cl_device_type type)
{
    launch_repeatedly(type, 2000);
}

static void a_faster_variant_is_compiled_and_picked(void **state)
{
    struct child child = run_child(*state, launch_until_tuned, STRINGS("WEFT_LOG=debug"));

    assert_succeeded(child);
    assert_contains(child.errors, "kernel k: a variant wins");
}

/* The outcome is written on another thread, which needs a moment. */
static void launch_until_saved(cl_device_type type)
{
    launch_until_tuned(type);
    sleep(1);
}

static void launch_once(cl_device_type type)
{
    launch_repeatedly(type, 0);
    for (int i = 0; i < 10000 && !log_contains("won in an earlier process"); i++)
        usleep(1000);
}

static void the_next_process_starts_with_the_winner(void **state)
{
    const char *cache = format_text(*state, "XDG_CACHE_HOME=%s", scratch_path(*state, "winners"));
    assert_succeeded(run_child(*state, launch_until_saved, STRINGS("WEFT_LOG=debug", cache)));
    struct child second = run_child(*state, launch_once, STRINGS("WEFT_LOG=debug", cache));

    assert_succeeded(second);
    assert_contains(second.errors, "won in an earlier process");
    assert_null(strstr(second.errors, "generated code"));
}

static void only_create_the_kernel(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    build_kernel(fixture, "kernel void k(global int *out) { *out = 1; }", NULL);
    fixture_close(fixture);
}

static void create_and_launch_the_kernel(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_kernel kernel = build_kernel(fixture, "kernel void k(global int *out) { *out = 1; }", NULL);
    RUN_KERNEL(fixture, kernel, RANGE(1, 1), ARG(make_buffer(fixture, sizeof(cl_int), NULL)));
    fixture_close(fixture);
}

static void creating_a_kernel_loads_what_the_last_process_launched(void **state)
{
    const char *cache = format_text(*state, "XDG_CACHE_HOME=%s", scratch_path(*state, "launched"));
    assert_succeeded(run_child(*state, create_and_launch_the_kernel, STRINGS(cache)));
    struct child next = run_child(*state, only_create_the_kernel, STRINGS("WEFT_LOG=debug", cache));

    assert_succeeded(next);
    assert_contains(next.errors, "kernel k: a variant");
    assert_null(strstr(next.errors, "generated code"));
}

static void nothing_more_is_compiled_with_tuning_off(void **state)
{
    struct child child = run_child(*state, launch_long_enough_for_tuning,
                                   STRINGS("WEFT_LOG=debug", "WEFT_TUNE=0", "WEFT_CACHE_SIZE=0"));
    const char *first = strstr(child.errors, "generated code for k");

    assert_succeeded(child);
    assert_non_null(first);
    assert_null(strstr(first + 1, "generated code for k"));
}

static void launch_with_many_row_lengths(cl_device_type type)
{
    enum { HEIGHT = 4096, SHORTEST = 129, LONGEST = 140 };
    struct fixture *fixture = fixture_open(type);
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global uchar * counts) {
                                        counts[get_global_id(1) * 256 + get_global_id(0)]++;
                                    }),
                                    NULL);
    cl_mem counts = make_buffer(fixture, (size_t)HEIGHT * WIDTH, NULL);

    assert_ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &counts));
    for (size_t length = SHORTEST; length <= LONGEST; length++) {
        assert_ok(clEnqueueNDRangeKernel(fixture->queue, kernel, 2, NULL, (size_t[]){length, HEIGHT},
                                         (size_t[]){length, 1}, 0, NULL, NULL));
        assert_ok(clFinish(fixture->queue));
    }
    const cl_uchar *actual = read_buffer(fixture, counts);
    for (int item = 0; item < WIDTH * HEIGHT; item++)
        assert_int_equal(actual[item], MAX(LONGEST - MAX(item % WIDTH, SHORTEST - 1), 0));
    fixture_close(fixture);
}

/* The first four lengths get a variant each, and the other eight share one. */
static void later_long_rows_share_a_variant(void **state)
{
    struct child child = run_child(*state, launch_with_many_row_lengths,
                                   STRINGS("WEFT_LOG=debug", "WEFT_TUNE=0", "WEFT_CACHE_SIZE=0"));
    int count = 0;

    assert_succeeded(child);
    for (const char *at = child.errors; (at = strstr(at, "generated code for k")); at++)
        count++;
    assert_int_equal(count, 5);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_CPU(groups_of_a_candidate_divide_the_range_that_it_assumes),
        ON_CPU(a_faster_variant_is_compiled_and_picked), ON_CPU(the_next_process_starts_with_the_winner),
        ON_CPU(creating_a_kernel_loads_what_the_last_process_launched),
        ON_CPU(nothing_more_is_compiled_with_tuning_off), ON_CPU(later_long_rows_share_a_variant));
}
