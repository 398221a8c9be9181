/* Tests what is particular to launches on a GPU: idioms from NVIDIA's platform, the hardware's limits, and
 * autotuning. */
#include "support/support.h"

#include <math.h>
#include <time.h>
#include <unistd.h>

static cl_kernel kernel_named(struct fixture *fixture, const char *name)
{
    const char *source = read_file(fixture, built_path(fixture, "tests/data/cuda/kernels.cl"), NULL);
    return program_kernel(
        fixture, build_program(fixture, source, "-cl-std=CL3.0 -cl-nv-maxrregcount=64 -cl-nv-opt-level=3"),
        name);
}

static void inline_ptx_runs(void **state)
{
    struct fixture *fixture = *state;
    cl_uint expected[64];
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        expected[i] = i % 32 ^ 1;
    cl_mem lanes = make_buffer(fixture, sizeof expected, NULL),
           sum = make_buffer(fixture, sizeof(float), NULL);
    RUN_KERNEL(fixture, kernel_named(fixture, "lane_by_assembly"), RANGE(64, 64), ARG(lanes));
    assert_buffer(fixture, lanes, expected, COUNT_OF(expected));
    RUN_KERNEL(fixture, kernel_named(fixture, "add_by_assembly"), RANGE(1000, 0), ARG(sum));
    assert_buffer(fixture, sum, (float[]){500}, 1);
}

static void warp_runs_in_lockstep_on_volatile_memory(void **state)
{
    enum { GROUPS = 512, ITEMS = GROUPS * 128 };
    struct fixture *fixture = *state;
    int *values = host_memory(fixture, ITEMS * sizeof(int)), expected[GROUPS] = {0};
    for (int i = 0; i < ITEMS; i++)
        expected[i / 128] += values[i] = i * 7 % 1001;
    cl_mem in = make_buffer(fixture, ITEMS * sizeof(int), values),
           out = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel_named(fixture, "sum_in_lockstep"), RANGE(ITEMS, 128), ARG(in), ARG(out));
    assert_buffer(fixture, out, expected, GROUPS);
}

/* In rounds 0, 1 and 2, there are 12, 8 and 4 of the first 16 lanes still in the loop. */
static void lanes_meet_again_after_a_loop_of_atomics(void **state)
{
    struct fixture *fixture = *state;
    static const cl_uint met[] = {0, 12, 20, 24};
    cl_uint expected[256];
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        expected[i] = (i % 32 ^ 1) + (i % 32 < 16 ? 100 * met[i % 4] : 0) + 320000;
    cl_mem counter = make_buffer(fixture, sizeof(cl_uint), NULL),
           out = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel_named(fixture, "meet_after_turns"), RANGE(256, 64), ARG(counter), ARG(out));
    assert_buffer(fixture, out, expected, COUNT_OF(expected));
}

static void group_can_use_all_local_memory(void **state)
{
    enum { DECLARED_WORDS = 60 * 256 };
    struct fixture *fixture = *state;
    cl_ulong size;
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof size, &size, NULL));
    cl_uint words = size / 4 - DECLARED_WORDS, expected = DECLARED_WORDS + 2 * words;
    cl_kernel kernel = kernel_named(fixture, "fill_local_memory");
    cl_mem out = make_buffer(fixture, 256 * sizeof(cl_uint), NULL);
    RUN_KERNEL(fixture, kernel, RANGE(256, 128), ARG(out), ARG_LOCAL(words * sizeof words), ARG(words));
    assert_buffer(fixture, out, &expected, 1);

    assert_ok(clSetKernelArg(kernel, 1, (words + 1) * sizeof words, NULL));
    assert_status(clEnqueueTask(fixture->queue, kernel, 0, NULL, NULL), CL_OUT_OF_RESOURCES);
}

static void assert_each_visited_once(struct fixture *fixture, cl_kernel kernel, struct range range)
{
    size_t count = range.global[0] * range.global[1] * range.global[2];
    cl_mem visits = make_buffer(fixture, count * sizeof(cl_uint), NULL);
    cl_uint *ones = host_memory(fixture, count * sizeof *ones);
    for (size_t i = 0; i < count; i++)
        ones[i] = 1;
    RUN_KERNEL(fixture, kernel, range, ARG(visits));
    assert_buffer(fixture, visits, ones, count);
}

static void ranges_pass_the_limits_of_a_grid(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel items = kernel_named(fixture, "count_items"), groups = kernel_named(fixture, "count_groups");
    assert_each_visited_once(fixture, groups, (struct range){{2, 140000, 3}, {1, 1, 1}, {0}});
    assert_each_visited_once(fixture, groups, (struct range){{2, 3, 140000}, {1, 1, 1}, {0}});
    assert_each_visited_once(fixture, items, (struct range){.global = {1, 17000001, 1}});
    assert_each_visited_once(fixture, items, (struct range){.global = {1, 1, 4300001}});

    static const cl_ulong step = 1 << 30,
                          expected[] = {5, step + 5, 2 * step + 5, 3 * step + 5, 4 * step + 5};
    cl_mem far_items = make_buffer(fixture, sizeof expected, NULL),
           far_groups = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel_named(fixture, "mark_far_items"), RANGE(4 * step + 6, 0), ARG(far_items));
    assert_buffer(fixture, far_items, expected, 5);
    RUN_KERNEL(fixture, kernel_named(fixture, "mark_far_groups"), RANGE(2 * step + 6, 1), ARG(far_groups));
    assert_buffer(fixture, far_groups, expected, 3);
}

static double seconds_of(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void long_wait_leaves_the_core_free(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = kernel_named(fixture, "spin");
    cl_mem buffer = make_buffer(fixture, 16 << 20, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(1, 0), ARG((cl_ulong)1));
    read_buffer(fixture, buffer);

    SET_ARGUMENTS(kernel, ARG((cl_ulong)400000000));
    double used = seconds_of(CLOCK_THREAD_CPUTIME_ID), passed = seconds_of(CLOCK_MONOTONIC);
    assert_ok(clEnqueueTask(fixture->queue, kernel, 0, NULL, NULL));
    assert_ok(clFinish(fixture->queue));
    assert_ok(clEnqueueTask(fixture->queue, kernel, 0, NULL, NULL));
    read_buffer(fixture, buffer);
    assert_true(seconds_of(CLOCK_THREAD_CPUTIME_ID) - used < (seconds_of(CLOCK_MONOTONIC) - passed) / 4);
}

static void smooth_many_times(cl_device_type type)
{
    enum { WIDTH = 2043, HEIGHT = 1021, COUNT = WIDTH * HEIGHT, ROUNDS = 150, RUNS = 300 };
    struct fixture *fixture = fixture_open(type);
    float *values = host_memory(fixture, COUNT * sizeof *values);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = (float)(i % 977) / 7;
    cl_mem in = make_buffer(fixture, COUNT * sizeof(float), values),
           out = make_buffer(fixture, COUNT * sizeof(float), NULL),
           runs = make_buffer(fixture, COUNT * sizeof(cl_uint), NULL);
    cl_kernel kernel = kernel_named(fixture, "smooth");
    struct range range = {{2048, 1024}, {16, 16}, {0}};
    RUN_KERNEL(fixture, kernel, range, ARG(in), ARG(out), ARG(runs), ARG(WIDTH), ARG(HEIGHT));
    const float *first = read_buffer(fixture, out);
    assert_float_equal(
        first[WIDTH + 1],
        sqrtf(values[WIDTH] * values[WIDTH + 2] + values[1]) / (values[2 * WIDTH + 1] + HEIGHT), 1e-6F);

    for (int round = 0; round < ROUNDS; round++) {
        for (int run = 0; run < RUNS; run++)
            launch(fixture, kernel, range);
        assert_ok(clEnqueueReadBuffer(fixture->queue, out, CL_TRUE, 0, COUNT * sizeof(float), values, 0, NULL,
                                      NULL));
        assert_elements(values, first, COUNT);
        usleep(5000);
    }
    const cl_uint *counted = read_buffer(fixture, runs);
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(counted[i], ROUNDS * RUNS + 1);
    fixture_close(fixture);
}

static void variants_agree_and_run_each_item_once(void **state)
{
    struct child child = run_child(*state, smooth_many_times, STRINGS("WEFT_LOG=debug"));
    assert_succeeded(child);
    assert_contains(child.errors, "of the time: number");
}

static void pointers_need_only_their_own_alignment(void **state)
{
    enum { COUNT = 1000 };
    struct fixture *fixture = *state;
    int *shared = clSVMAlloc(fixture->context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER,
                             (2 * COUNT + 4) * sizeof(int), 0);
    cl_kernel kernel = kernel_named(fixture, "add_one");
    for (int i = 0; i < COUNT; i++)
        shared[1 + i] = i;
    assert_ok(clSetKernelArgSVMPointer(kernel, 0, shared + 1));
    assert_ok(clSetKernelArgSVMPointer(kernel, 1, shared + COUNT + 3));
    launch(fixture, kernel, RANGE(COUNT, 0));
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(shared[COUNT + 3 + i], i + 1);
    clSVMFree(fixture->context, shared);
}

static void patterns_of_every_size_fill_only_their_range(void **state)
{
    enum { SIZE = 128 * 3001 };
    struct fixture *fixture = *state;
    unsigned char pattern[128];
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = i + 1;
    for (size_t size = 1; size <= sizeof pattern; size *= 2) {
        cl_mem buffer = make_buffer(fixture, SIZE, NULL);
        unsigned char *expected = host_memory(fixture, SIZE);
        for (size_t i = size; i < SIZE - 2 * size; i++)
            expected[i] = pattern[i % size];
        assert_ok(
            clEnqueueFillBuffer(fixture->queue, buffer, pattern, size, size, SIZE - 3 * size, 0, NULL, NULL));
        assert_buffer(fixture, buffer, expected, SIZE);
    }
}

/* The back end batches runs of launches that repeat. The range, the local memory and the arguments change at
 * every position of a batch, but in the last round only now and then. */
static void long_runs_of_launches_keep_their_order(void **state)
{
    enum { COUNT = 256 };
    struct fixture *fixture = *state;
    cl_uint expected[COUNT] = {0}, before[COUNT];
    cl_mem buffer = make_buffer(fixture, sizeof expected, NULL);
    const char *source = read_file(fixture, built_path(fixture, "tests/data/cuda/kernels.cl"), NULL);
    for (int round = 0; round < 3; round++) {
        cl_program program = clCreateProgramWithSource(fixture->context, 1, &source, NULL, NULL);
        assert_ok(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
        cl_kernel in = clCreateKernel(program, "mix_in", NULL),
                  across = clCreateKernel(program, "mix_across", NULL);
        for (cl_uint turn = 0; turn < 3001; turn++) {
            cl_uint step = round < 2 ? turn : turn % 5 + turn / 500 * 5;
            size_t size = COUNT >> step % 3, group = 32 << step % 2,
                   scratch_size = step % 11 ? 256 : 60 << 10;
            cl_kernel kernel = step % 5 < 2
                                   ? SET_ARGUMENTS(across, ARG(buffer), ARG_LOCAL(scratch_size), ARG(step))
                                   : SET_ARGUMENTS(in, ARG(buffer), ARG(step));
            assert_ok(clEnqueueNDRangeKernel(fixture->queue, kernel, 1, NULL, &size, &group, 0, NULL, NULL));
            memcpy(before, expected, sizeof before);
            for (size_t i = 0; i < size; i++)
                expected[i] = kernel == in ? before[i] * 31 + step : before[i ^ (group - 1)] ^ step;
        }
        assert_buffer(fixture, buffer, expected, COUNT);
        clReleaseKernel(in);
        clReleaseKernel(across);
        clReleaseProgram(program);
    }
}

static void bad_inline_ptx_fails_the_build(void **state)
{
    assert_contains(
        failed_build_log(*state, "kernel void k(void) { asm volatile(\"nonsense.b32;\"); }", NULL),
        "nonsense");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_GPU(inline_ptx_runs), ON_GPU(warp_runs_in_lockstep_on_volatile_memory),
                     ON_GPU(lanes_meet_again_after_a_loop_of_atomics), ON_GPU(group_can_use_all_local_memory),
                     ON_GPU(ranges_pass_the_limits_of_a_grid), ON_GPU(long_wait_leaves_the_core_free),
                     ON_GPU(variants_agree_and_run_each_item_once),
                     ON_GPU(pointers_need_only_their_own_alignment),
                     ON_GPU(patterns_of_every_size_fill_only_their_range),
                     ON_GPU(long_runs_of_launches_keep_their_order), ON_GPU(bad_inline_ptx_fails_the_build));
}
