/* Tests launches on any GPU: the hardware's limits, batches, fills by a kernel, and autotuning. */
#include "support/support.h"

#include <math.h>
#include <unistd.h>

static char *read_source(struct fixture *fixture)
{
    return read_file(fixture, built_path(fixture, "tests/data/gpu/launches.cl"), NULL);
}

static cl_ulong local_memory_size(struct fixture *fixture)
{
    return device_number(fixture->device, CL_DEVICE_LOCAL_MEM_SIZE);
}

/* This much is more than CUDA lets a kernel declare, on a GPU that has room for it. */
static cl_uint large_local_size(struct fixture *fixture)
{
    return MIN(60 << 10, local_memory_size(fixture) / 4 * 3);
}

static char *build_options(struct fixture *fixture)
{
    return format_text(fixture, "-cl-std=CL3.0 -DDECLARED_WORDS=%u", large_local_size(fixture) / 4);
}

static cl_kernel kernel_named(struct fixture *fixture, const char *name)
{
    return program_kernel(fixture, build_program(fixture, read_source(fixture), build_options(fixture)),
                          name);
}

static void group_can_use_all_local_memory(void **state)
{
    struct fixture *fixture = *state;
    cl_uint declared = large_local_size(fixture) / 4;
    cl_uint words = local_memory_size(fixture) / 4 - declared, expected = declared + 2 * words;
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
}

static void ids_pass_32_bits(void **state)
{
    struct fixture *fixture = *state;
    static const cl_ulong step = 1 << 30,
                          expected[] = {5, step + 5, 2 * step + 5, 3 * step + 5, 4 * step + 5};
    cl_mem far_items = make_buffer(fixture, sizeof expected, NULL),
           far_groups = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel_named(fixture, "mark_far_items"), RANGE(4 * step + 6, 0), ARG(far_items));
    assert_buffer(fixture, far_items, expected, 5);
    RUN_KERNEL(fixture, kernel_named(fixture, "mark_far_groups"), RANGE(2 * step + 6, 1), ARG(far_groups));
    assert_buffer(fixture, far_groups, expected, 3);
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

/* Back ends batch runs of launches. The range, the local memory and the arguments change at
 * every position of a batch, but in the last round only now and then. */
static void long_runs_of_launches_keep_their_order(void **state)
{
    enum { COUNT = 256 };
    struct fixture *fixture = *state;
    cl_uint expected[COUNT] = {0}, before[COUNT];
    cl_mem buffer = make_buffer(fixture, sizeof expected, NULL);
    const char *source = read_source(fixture);
    for (int round = 0; round < 3; round++) {
        cl_program program = clCreateProgramWithSource(fixture->context, 1, &source, NULL, NULL);
        assert_ok(clBuildProgram(program, 0, NULL, build_options(fixture), NULL, NULL));
        cl_kernel in = clCreateKernel(program, "mix_in", NULL),
                  across = clCreateKernel(program, "mix_across", NULL);
        for (cl_uint turn = 0; turn < 3001; turn++) {
            cl_uint step = round < 2 ? turn : turn % 5 + turn / 500 * 5;
            size_t size = COUNT >> step % 3, group = 32 << step % 2,
                   scratch_size = step % 11 ? 256 : large_local_size(fixture);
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

static void load_that_no_work_item_reaches_is_not_done(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global ushort * values, long far) {
                                        ulong index = far + get_group_id(0);
                                        values[get_global_id(0)] = index < 5 ? values[index] : 3;
                                    }),
                                    NULL);
    cl_mem values = make_buffer(fixture, sizeof(cl_ushort[2]), NULL);
    RUN_KERNEL(fixture, kernel, RANGE(2, 2), ARG(values), ARG((cl_long)1 << 50));
    assert_buffer(fixture, values, ((cl_ushort[]){3, 3}), 2);
}

/* CUDA's blocks are at most 64 deep. The last range is not uniform. */
static void groups_may_be_as_deep_as_the_device_says(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(
        fixture, SOURCE(kernel void k(global uint4 * out) {
            local uint slices[1024];
            slices[get_local_linear_id()] = get_global_id(2);
            barrier(CLK_LOCAL_MEM_FENCE);
            uint last = get_local_size(0) * get_local_size(1) * get_local_size(2) - 1;
            uint place = get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id();
            out[get_global_linear_id()] = (uint4)(get_local_id(1), get_local_id(2), slices[last], place);
        }),
        "-cl-std=CL3.0");
    size_t most[3];
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof most, most, NULL));
    assert_int_equal(most[2], 1024);

    static const struct range ranges[] = {{{1, 1, 2048}, .local = {1, 1, 1024}},
                                          {{4, 6, 130}, .local = {2, 3, 65}},
                                          {{3, 5, 270}, .local = {2, 3, 100}}};
    for (size_t r = 0; r < COUNT_OF(ranges); r++) {
        const size_t *global = ranges[r].global, *local = ranges[r].local;
        size_t count = global[0] * global[1] * global[2];
        cl_uint *expected = host_memory(fixture, count * sizeof(cl_uint4));
        for (size_t i = 0; i < count; i++) {
            size_t id[] = {i % global[0], i / global[0] % global[1], i / global[0] / global[1]}, size[3];
            for (unsigned d = 0; d < 3; d++)
                size[d] = MIN(local[d], global[d] - id[d] / local[d] * local[d]);
            expected[4 * i] = id[1] % local[1];
            expected[4 * i + 1] = id[2] % local[2];
            expected[4 * i + 2] = id[2] / local[2] * local[2] + size[2] - 1;
            expected[4 * i + 3] =
                (id[2] % local[2] * size[1] + id[1] % local[1]) * size[0] + id[0] % local[0];
        }
        cl_mem out = make_buffer(fixture, count * sizeof(cl_uint4), NULL);
        RUN_KERNEL(fixture, kernel, ranges[r], ARG(out));
        assert_buffer(fixture, out, expected, 4 * count);
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_GPU(load_that_no_work_item_reaches_is_not_done),
                     ON_GPU(group_can_use_all_local_memory), ON_GPU(ranges_pass_the_limits_of_a_grid),
                     ON_GPU_WITH(ids_pass_32_bits, NEEDS_HARDWARE),
                     ON_GPU_WITH(variants_agree_and_run_each_item_once, NEEDS_HARDWARE),
                     ON_GPU(patterns_of_every_size_fill_only_their_range),
                     ON_GPU_WITH(groups_may_be_as_deep_as_the_device_says, NEEDS_CUDA),
                     ON_GPU(long_runs_of_launches_keep_their_order));
}
