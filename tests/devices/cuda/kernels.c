/* Tests what is particular to launches through CUDA: idioms from NVIDIA's platform, and SVM. */
#include "support/support.h"

#include <time.h>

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

/* Launches a kernel three times, so that WEFT_CANDIDATE applies, and clears its last argument before each. */
static void run_as_candidate(struct fixture *fixture, const char *name, struct range range, cl_mem in,
                             cl_mem out, size_t out_size)
{
    cl_kernel kernel = kernel_named(fixture, name);
    for (int i = 0; i < 3; i++) {
        assert_ok(clEnqueueFillBuffer(fixture->queue, out, &(cl_int){0}, sizeof(cl_int), 0, out_size, 0, NULL,
                                      NULL));
        RUN_KERNEL(fixture, kernel, range, ARG(in), ARG(out));
    }
}

static void check_candidate(cl_device_type type)
{
    enum { WIDTH = 67, HEIGHT = 45, COUNT = 4096, GROUP = 128 };
    struct fixture *fixture = fixture_open(type);
    int values[COUNT], sums[COUNT / GROUP] = {0}, products[WIDTH * HEIGHT] = {0}, tallies[8] = {0};
    for (int i = 0; i < COUNT; i++) {
        sums[i / GROUP] += values[i] = i * 7 % 1001;
        tallies[values[i] % 3] += i % 5 ? 2 : 0;
        tallies[4 + i % 2] -= values[i];
        tallies[6] = MAX(tallies[6], values[i]);
    }
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        for (int k = 0; k < values[5] && i % WIDTH != 9; k++)
            products[i] += values[i / WIDTH + k] * values[2 * (i % WIDTH) + k];

    cl_mem in = make_buffer(fixture, sizeof values, values),
           out = make_buffer(fixture, sizeof products, NULL);
    run_as_candidate(fixture, "sum_by_tree", RANGE(COUNT, GROUP), in, out, sizeof products);
    assert_buffer(fixture, out, sums, COUNT_OF(sums));
    run_as_candidate(fixture, "guarded_products", (struct range){.global = {WIDTH, HEIGHT}}, in, out,
                     sizeof products);
    assert_buffer(fixture, out, products, COUNT_OF(products));
    run_as_candidate(fixture, "tally", RANGE(COUNT, 0), in, out, sizeof products);
    assert_buffer(fixture, out, tallies, COUNT_OF(tallies));
    fixture_close(fixture);
}

/* The first candidates are those that coarsen threads and merge atomics. */
static void coarsened_threads_and_merged_atomics_are_right(void **state)
{
    for (int candidate = 2; candidate <= 4; candidate++)
        assert_succeeded(
            run_child(*state, check_candidate, STRINGS(format_text(*state, "WEFT_CANDIDATE=%d", candidate))));
}

static void bad_inline_ptx_fails_the_build(void **state)
{
    assert_contains(
        failed_build_log(*state, "kernel void k(void) { asm volatile(\"nonsense.b32;\"); }", NULL),
        "nonsense");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_GPU_WITH(inline_ptx_runs, NEEDS_CUDA),
                     ON_GPU_WITH(warp_runs_in_lockstep_on_volatile_memory, NEEDS_CUDA),
                     ON_GPU_WITH(lanes_meet_again_after_a_loop_of_atomics, NEEDS_CUDA),
                     ON_GPU_WITH(long_wait_leaves_the_core_free, NEEDS_CUDA),
                     ON_GPU_WITH(pointers_need_only_their_own_alignment, NEEDS_CUDA),
                     ON_GPU_WITH(coarsened_threads_and_merged_atomics_are_right, NEEDS_CUDA),
                     ON_GPU_WITH(bad_inline_ptx_fails_the_build, NEEDS_CUDA));
}
