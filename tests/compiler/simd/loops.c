/* Tests loops that have another width than their kernel: those whose iterations are lanes, and those that run
 * lane by lane. */
#include "support/support.h"

#include <math.h>

enum { COUNT = 64, GROUPS = 4 };

/* The numbers differ so much in size that a sum in any other order has other bits. */
static float *make_numbers(struct fixture *fixture)
{
    float *numbers = host_memory(fixture, COUNT * sizeof *numbers);
    for (int i = 0; i < COUNT; i++)
        numbers[i] = ldexpf((float)(i * 37 % 23 - 9) / 7, i * 5 % 13);
    return numbers;
}

static float force(float x, float y)
{
    float distance = sqrtf(fabsf(x - y) + 1);
    return (x / distance - y) / (distance + 2);
}

static cl_kernel build_with_force(struct fixture *fixture, const char *source)
{
    return build_kernel(fixture,
                        format_text(fixture,
                                    "#pragma OPENCL FP_CONTRACT OFF\n"
                                    "float force(float x, float y) {\n"
                                    "    float distance = sqrt(fabs(x - y) + 1);\n"
                                    "    return (x / distance - y) / (distance + 2);\n"
                                    "}\n%s",
                                    source),
                        "-cl-fp32-correctly-rounded-divide-sqrt");
}

static void sums_keep_their_order_for_any_trip_count(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_with_force(fixture, SOURCE(kernel void k(global float2 * out, global float *x, int n) {
                             float2 sum = 0;
                             uint skipped = 0x10480321u << get_group_id(0);
                             for (int j = 0; j < n; j++, skipped >>= 1) {
                                 if (skipped & 1)
                                     continue;
                                 float f = force(x[j], get_group_id(0));
                                 sum += (float2)(f, x[j]);
                                 if (f > 3)
                                     sum.x -= x[j];
                             }
                             out[get_group_id(0)] = sum;
                         }));
    static const int counts[] = {0, 1, 7, 8, 15, 16, 17, 33, COUNT};
    const float *numbers = make_numbers(fixture);
    for (const int *count = counts; count < counts + COUNT_OF(counts); count++) {
        const float *x = numbers + COUNT - MAX(*count, 1);
        float expected[2 * GROUPS] = {0};
        for (size_t group = 0; group < GROUPS; group++) {
            for (int j = 0; j < *count; j++) {
                if (j < 32 && 0x10480321U << group >> j & 1)
                    continue;
                float f = force(x[j], (float)group);
                expected[2 * group] = f > 3 ? expected[2 * group] + f - x[j] : expected[2 * group] + f;
                expected[2 * group + 1] += x[j];
            }
        }
        cl_mem out = make_buffer(fixture, sizeof expected, NULL);
        RUN_KERNEL(fixture, kernel, RANGE(GROUPS, 1), ARG(out),
                   ARG(make_guarded_buffer(fixture, MAX(*count, 1) * sizeof *x, x)), ARG(*count));
        assert_buffer(fixture, out, expected, COUNT_OF(expected));
    }
}

/* With a distance of 0 the iterations are independent. With 1, each reads what the previous one wrote. */
static void iterations_see_what_earlier_ones_stored(void **state)
{
    struct fixture *fixture = *state;
    const float *x = make_numbers(fixture);
    for (int distance = 0; distance < 2; distance++) {
        float expected[COUNT];
        memcpy(expected, x, sizeof expected);
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < COUNT - 1; j++)
                if (x[j] > (float)i)
                    expected[j + distance] += force(expected[j], x[j]);
        static const char source[] = SOURCE(kernel void k(global float *x) {
            local struct {
                float position;
                long unused;
                float sum;
            } atoms[64];
            for (int j = 0; j < 64; j++)
                atoms[j].position = atoms[j].sum = x[j];
            for (int i = 0; i < 3; i++)
                for (int j = 0; j < 63; j++)
                    if (atoms[j].position > i)
                        atoms[j + DISTANCE].sum += force(atoms[j].sum, atoms[j].position);
            for (int j = 0; j < 64; j++)
                x[j] = atoms[j].sum;
        });
        cl_mem out = make_buffer(fixture, sizeof expected, x);
        RUN_KERNEL(
            fixture,
            build_with_force(fixture, format_text(fixture, "#define DISTANCE %d\n%s", distance, source)),
            RANGE(1, 1), ARG(out));
        assert_buffer(fixture, out, expected, COUNT);
    }
}

static void loop_that_runs_lane_by_lane_passes_on_its_results(void **state)
{
    enum { ITEMS = 40, ROW = 9 };
    struct fixture *fixture = *state;
    cl_uint rows[ITEMS * ROW], sums[ITEMS] = {0}, expected[ITEMS];
    for (int i = 0; i < ITEMS * ROW; i++) {
        rows[i] = i * i;
        if (i % ROW < i / ROW % ROW)
            sums[i / ROW] = sums[i / ROW] * 3 + rows[i] + i / ROW;
    }
    for (int id = 0; id < ITEMS; id++)
        expected[id] = sums[id] - sums[ITEMS - 1 - id];
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global uint * out, global uint * rows, int row) {
                         local uint sums[40];
                         int me = get_local_id(0);
                         uint sum = 0;
                         for (int j = me * row; j < me * row + me % row; j++)
                             sum = sum * 3 + rows[j] + get_global_id(0);
                         sums[me] = sum;
                         barrier(CLK_LOCAL_MEM_FENCE);
                         out[me] = sum - sums[39 - me];
                     }),
                     "");
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(ITEMS, ITEMS), ARG(out),
               ARG(make_guarded_buffer(fixture, sizeof rows, rows)), ARG(ROW));
    assert_buffer(fixture, out, expected, ITEMS);
}

enum { NESTED_ITEMS = 96, NESTED_ROUNDS = 50 };

/* Nothing has to run between the start of the outer loop and that of the inner one, which lanes leave apart.
 */
static void check_nested_loops(struct fixture *fixture, const char *inner_loop, const cl_uint *expected)
{
    static const char source[] = SOURCE(kernel void k(global uint * out, uint rounds) {
        uint id = get_global_id(0), x = id, sum = 0, old;
        _Pragma("unroll 1") for (uint i = 0; i < rounds; i++)
        {
            INNER_LOOP;
            sum += (i + 1) * (x + 1);
        }
        out[id + 1] = sum;
    });
    cl_kernel kernel =
        build_kernel(fixture, format_text(fixture, "#define INNER_LOOP %s\n%s", inner_loop, source), "");
    cl_mem out = make_buffer(fixture, (NESTED_ITEMS + 1) * sizeof *expected, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(NESTED_ITEMS, 32), ARG(out), ARG((cl_uint)NESTED_ROUNDS));
    assert_buffer(fixture, out, expected, NESTED_ITEMS + 1);
}

static void outer_loop_counts_for_each_lane_around_a_retried_swap(void **state)
{
    cl_uint expected[NESTED_ITEMS + 1] = {0};
    for (cl_uint id = 0; id < NESTED_ITEMS; id++)
        for (cl_uint i = 0; i < NESTED_ROUNDS; i++) {
            expected[0] += id;
            expected[id + 1] += (i + 1) * (id + 1);
        }
    check_nested_loops(
        *state, "do old = atomic_or(out, 0); while (atomic_cmpxchg(out, old, old + id) != old)", expected);
}

static void outer_loop_counts_for_each_lane_around_a_loop_that_shares_its_variable(void **state)
{
    cl_uint expected[NESTED_ITEMS + 1] = {0};
    for (cl_uint id = 0; id < NESTED_ITEMS; id++)
        for (cl_uint i = 0, x = id; i < NESTED_ROUNDS; i++) {
            do
                x = 69069 * x + 1;
            while (x >> 30);
            expected[id + 1] += (i + 1) * (x + 1);
        }
    check_nested_loops(*state, "do x = 69069 * x + 1; while (x >> 30)", expected);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(sums_keep_their_order_for_any_trip_count),
                     ON_EACH_DEVICE(iterations_see_what_earlier_ones_stored),
                     ON_EACH_DEVICE(loop_that_runs_lane_by_lane_passes_on_its_results),
                     ON_EACH_DEVICE(outer_loop_counts_for_each_lane_around_a_retried_swap),
                     ON_EACH_DEVICE(outer_loop_counts_for_each_lane_around_a_loop_that_shares_its_variable));
}
