/* Tests work-group collective functions and async copies. */
#include "support/support.h"

enum { COUNT = 700, RESULTS = 6 };

/* Only the first of these sizes divides COUNT, so with the others the last group is smaller. */
static const size_t group_sizes[] = {1, 37, 64, 600};

static int *make_inputs(struct fixture *fixture)
{
    int *inputs = host_memory(fixture, COUNT * sizeof *inputs);
    for (size_t i = 0; i < COUNT; i++)
        inputs[i] = (int)((i + 1) * 2654435761U % 2001) - 1000;
    return inputs;
}

static const char collectives_source[] =
    SOURCE(kernel void k(global const int *inputs, global long *results) {
        int x = inputs[get_global_id(0)];
        results += get_global_id(0) * 6;
        results[0] = work_group_reduce_add((float)x);
        results[1] = work_group_scan_inclusive_add((long)x << 32);
        results[2] = work_group_scan_exclusive_min(x);
        results[3] = work_group_broadcast(x, get_local_size(0) / 2);
        results[4] = work_group_any(x > 990) != 0;
        results[5] = work_group_all(x > -990) != 0;
    });

static void model_collectives(const int *inputs, size_t size, size_t own, int64_t *results)
{
    int64_t all[RESULTS] = {0, 0, INT32_MAX, inputs[size / 2], 0, 1};
    for (size_t i = 0; i < size; i++) {
        all[0] += inputs[i];
        all[1] += i <= own ? inputs[i] * (1LL << 32) : 0;
        all[2] = i < own ? MIN(all[2], inputs[i]) : all[2];
        all[4] |= inputs[i] > 990;
        all[5] &= inputs[i] > -990;
    }
    memcpy(results, all, sizeof all);
}

static void collectives_follow_each_other_in_groups_of_any_size(void **state)
{
    struct fixture *fixture = *state;
    const int *inputs = make_inputs(fixture);
    int64_t expected[COUNT * RESULTS];
    cl_kernel kernel = build_kernel(fixture, collectives_source, "-cl-std=CL3.0");

    for (const size_t *size = group_sizes; size < group_sizes + COUNT_OF(group_sizes); size++) {
        for (size_t id = 0; id < COUNT; id++) {
            size_t first = id - (id % *size);
            model_collectives(inputs + first, MIN(*size, COUNT - first), id - first, &expected[id * RESULTS]);
        }
        cl_mem output = make_buffer(fixture, sizeof expected, NULL);
        RUN_KERNEL(fixture, kernel, RANGE(COUNT, *size),
                   ARG(make_buffer(fixture, COUNT * sizeof(int), inputs)), ARG(output));
        assert_buffer(fixture, output, expected, COUNT_OF(expected));
    }
}

static const char arithmetic_source[] =
    SOURCE(kernel void k(global const int *inputs, global ulong *results) {
        int x = inputs[get_global_id(0)];
        results += get_global_id(0) * 6;
        results[0] = work_group_scan_exclusive_mul((ulong)(x | 1));
        results[1] = (long)work_group_reduce_mul(x < 0 ? -1.0f : 1.0f);
        results[2] = work_group_scan_inclusive_xor(x);
        results[3] = work_group_reduce_or(1UL << (x & 63)) & work_group_scan_exclusive_and((long)x | -8);
        results[4] = work_group_scan_exclusive_logical_and(x % 50) != 0;
        results[5] = work_group_reduce_logical_xor(x & 6) != 0;
    });

static void model_arithmetic(const int *inputs, size_t size, size_t own, uint64_t *results)
{
    uint64_t all[RESULTS] = {1, 1, 0, 0, 1, 0}, common = UINT64_MAX;
    for (size_t i = 0; i < size; i++) {
        all[0] *= i < own ? inputs[i] | 1 : 1;
        all[1] *= inputs[i] < 0 ? -1 : 1;
        all[2] ^= i <= own ? inputs[i] : 0;
        all[3] |= 1ULL << (inputs[i] & 63);
        common &= i < own ? inputs[i] | -8 : -1;
        all[4] &= i >= own || inputs[i] % 50;
        all[5] ^= (inputs[i] & 6) != 0;
    }
    all[3] &= common;
    memcpy(results, all, sizeof all);
}

static void groups_multiply_and_combine_bits_and_predicates(void **state)
{
    struct fixture *fixture = *state;
    const int *inputs = make_inputs(fixture);
    uint64_t expected[COUNT * RESULTS];
    cl_kernel kernel = build_kernel(fixture, arithmetic_source, "-cl-std=CL3.0");

    for (const size_t *size = group_sizes; size < group_sizes + COUNT_OF(group_sizes); size++) {
        for (size_t id = 0; id < COUNT; id++) {
            size_t first = id - (id % *size);
            model_arithmetic(inputs + first, MIN(*size, COUNT - first), id - first, &expected[id * RESULTS]);
        }
        cl_mem output = make_buffer(fixture, sizeof expected, NULL);
        RUN_KERNEL(fixture, kernel, RANGE(COUNT, *size),
                   ARG(make_buffer(fixture, COUNT * sizeof(int), inputs)), ARG(output));
        assert_buffer(fixture, output, expected, COUNT_OF(expected));
    }
}

static void scan_follows_the_linear_id_in_three_dimensions(void **state)
{
    struct fixture *fixture = *state;
    int expected[5 * 3 * 7];
    for (int i = 0; i < (int)COUNT_OF(expected); i++)
        expected[i] = (i * (i + 1) / 2) + (1000 * (4 + 5 * (1 + 3 * 6)));
    cl_mem output = make_buffer(fixture, sizeof expected, NULL);
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global int *out) {
                                        int id = get_local_linear_id();
                                        out[id] = work_group_scan_inclusive_add(id) +
                                                  1000 * work_group_broadcast(id, 4, 1, 6);
                                    }),
                                    "-cl-std=CL3.0");
    RUN_KERNEL(fixture, kernel, ((struct range){.global = {5, 3, 7}, .local = {5, 3, 7}}), ARG(output));
    assert_buffer(fixture, output, expected, COUNT_OF(expected));
}

static const char copies_source[] = SOURCE(kernel void k(global const int *inputs, global int *out) {
    local int tile[150];
    event_t event = async_work_group_strided_copy(tile, inputs, 100, 7, 0);
    event = async_work_group_copy_2D2D(tile, 100, inputs, 3, sizeof(int), 10, 5, 20, 10, event);
    wait_group_events(1, &event);
    event = async_work_group_copy(out + 150 * get_group_id(0), tile, 150, 0);
    wait_group_events(1, &event);
});

static void async_copies_are_whole_in_a_smaller_last_group(void **state)
{
    struct fixture *fixture = *state;
    const int *inputs = make_inputs(fixture);
    int expected[2][150];
    for (size_t i = 0; i < 150; i++)
        expected[0][i] = expected[1][i] = inputs[i < 100 ? 7 * i : 3 + ((i - 100) / 10 * 20) + (i % 10)];

    cl_mem output = make_guarded_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, copies_source, "-cl-std=CL3.0"), RANGE(64 + 11, 64),
               ARG(make_buffer(fixture, COUNT * sizeof(int), inputs)), ARG(output));
    assert_buffer(fixture, output, expected, 2);
}

/* Three planes of five rows pass through local memory, and so does one long line. */
static const char rows_source[] =
    SOURCE(kernel void k(global int *in, global int *out, int first, int width) {
        local int4 planes[3 * 5 * 8], line[64];
        event_t event = async_work_group_copy_3D3D(planes, 0, in, first, 4, width, 5, 3, 40, 200, 32, 160, 0);
        async_work_group_copy((local int *)line, in + first, 8 * width, event);
        wait_group_events(1, &event);
        event = async_work_group_copy_2D2D(out, 0, planes, 0, 4, width, 15, 32, width, 0);
        async_work_group_copy(out + 15 * width, (local int *)line, 8 * width, event);
        wait_group_events(1, &event);
    });

static void async_copies_are_whole_at_any_alignment(void **state)
{
    static const cl_int shapes[][2] = {{0, 28}, {4, 4}, {1, 28}, {4, 7}};
    struct fixture *fixture = *state;
    const int *inputs = make_inputs(fixture);
    cl_kernel kernel = build_kernel(fixture, rows_source, "-cl-std=CL3.0");
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        int first = shapes[shape][0], width = shapes[shape][1], expected[23 * 32];
        for (int i = 0; i < 23 * width; i++)
            expected[i] = inputs[first + (i < 15 * width ? i / width * 40 + i % width : i - 15 * width)];
        cl_mem output = make_guarded_buffer(fixture, (size_t)23 * width * sizeof(int), NULL);
        RUN_KERNEL(fixture, kernel, RANGE(24, 24), ARG(make_buffer(fixture, COUNT * sizeof(int), inputs)),
                   ARG(output), ARG(first), ARG(width));
        assert_buffer(fixture, output, expected, (size_t)23 * width);
    }
}

/* OpenCL leaves such a read undefined, but programs that were written for other devices make it. */
static void short_local_argument_may_be_read_at_every_local_id(void **state)
{
    enum { ITEMS = 256 };
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global long *out, volatile local long *few) {
                         size_t id = get_local_id(0);
                         if (id < 2)
                             few[id] = 7 + id;
                         barrier(CLK_LOCAL_MEM_FENCE);
                         long next = few[id + 1];
                         out[id] = id ? 0 : next;
                     }),
                     NULL);
    const cl_long expected[ITEMS] = {8};
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(ITEMS, ITEMS), ARG(out), ARG_LOCAL(2 * sizeof(cl_long)));
    assert_buffer(fixture, out, expected, ITEMS);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(collectives_follow_each_other_in_groups_of_any_size),
                     ON_EACH_DEVICE(groups_multiply_and_combine_bits_and_predicates),
                     ON_EACH_DEVICE(scan_follows_the_linear_id_in_three_dimensions),
                     ON_EACH_DEVICE(short_local_argument_may_be_read_at_every_local_id),
                     ON_EACH_DEVICE(async_copies_are_whole_in_a_smaller_last_group),
                     ON_EACH_DEVICE(async_copies_are_whole_at_any_alignment));
}
