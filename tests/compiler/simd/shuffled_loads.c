/* Tests shuffles of values that were loaded, in the forms that kernels for Intel's sub-groups use. */
#include "support/objects.h"

enum { SIZE = 8 };

static const int values[SIZE] = {10, 21, 32, 43, 54, 65, 76, 87};

static void shuffle_in_a_branch_reads_what_an_inactive_lane_loaded(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture,
                                    SOURCE(__attribute__((intel_reqd_sub_group_size(8))) kernel void k(
                                        global int *out, global uint *in, int n) {
                                        int id = get_global_id(0), x = intel_sub_group_block_read(in);
                                        if (id < n)
                                            out[id] = intel_sub_group_shuffle(x, 6) +
                                                      100 * intel_sub_group_shuffle(x, 7 - id);
                                    }),
                                    NULL);
    cl_mem out = make_guarded_buffer(fixture, sizeof values, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(SIZE, SIZE), ARG(out), ARG(make_buffer(fixture, sizeof values, values)),
               ARG(2));
    assert_buffer(fixture, out, ((int[SIZE]){8776, 7676}), SIZE);
}

static void broadcast_gives_the_loaded_value_after_memory_has_changed(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(
        fixture, SOURCE(__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *data) {
            int id = get_global_id(0), x = data[7 - id];
            data[7 - id] = sub_group_broadcast(x, 1) + id;
            sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
            data[7 - id] += 100 * sub_group_broadcast(x, 2);
        }),
        "-cl-std=CL3.0");
    cl_mem data = make_guarded_buffer(fixture, sizeof values, values);
    RUN_KERNEL(fixture, kernel, RANGE(SIZE, SIZE), ARG(data));
    assert_buffer(fixture, data, ((int[]){6583, 6582, 6581, 6580, 6579, 6578, 6577, 6576}), SIZE);
}

/* The loop is like that of a matrix product. The work-items from `columns` on leave it one row early. */
static void product_with_more_sums_than_registers(void **state)
{
    enum { SUMS = 40, DEPTH = 5 };
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(
        fixture, SOURCE(kernel void k(global int *out, global const int *in, int depth, int columns) {
            int id = get_sub_group_local_id(), x = in[id] ^ id, sums[40] = {0};
            for (int row = 0; row < depth - (id >= columns); row++) {
                if (id + row < 9) {
                    int y = in[(id + row) % 8];
                    _Pragma("unroll") for (int i = 0; i < 40; i++) sums[i] =
                        3 * sums[i] + intel_sub_group_shuffle(x, i % 4) * y + i;
                }
            }
            _Pragma("unroll") for (int i = 0; i < 40; i++) out[8 * i + id] = sums[i];
        }),
        NULL);
    cl_mem in = make_guarded_buffer(fixture, sizeof values, values);
    for (int columns = 4; columns <= SIZE; columns += 2) {
        int expected[SUMS * SIZE] = {0};
        for (int i = 0; i < SUMS * SIZE; i++) {
            int id = i % SIZE, sum = i / SIZE;
            for (int row = 0; row < DEPTH - (id >= columns) && id + row < 9; row++)
                expected[i] = 3 * expected[i] + (values[sum % 4] ^ sum % 4) * values[(id + row) % SIZE] + sum;
        }
        cl_mem out = make_guarded_buffer(fixture, sizeof expected, NULL);
        RUN_KERNEL(fixture, kernel, RANGE(SIZE, SIZE), ARG(out), ARG(in), ARG(DEPTH), ARG(columns));
        assert_buffer(fixture, out, expected, COUNT_OF(expected));
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(shuffle_in_a_branch_reads_what_an_inactive_lane_loaded),
                     ON_CPU(broadcast_gives_the_loaded_value_after_memory_has_changed),
                     ON_CPU(product_with_more_sums_than_registers));
}
