/* Tests vectorised control flow: divergent lanes, barriers, and work-items that wait for each other. */
#include "support/support.h"

enum { COUNT = 96 };

/* Runs a kernel with several group sizes, on a zeroed buffer of COUNT ints and the number 0. `model` gives
 * the value that each work-item must leave in the buffer. */
static void check(struct fixture *fixture, const char *source, int (*model)(int id, int group_size))
{
    static const int group_sizes[] = {3, 24, COUNT};
    cl_kernel kernel = build_kernel(fixture, source, "-cl-std=CL3.0");
    for (const int *size = group_sizes; size < group_sizes + COUNT_OF(group_sizes); size++) {
        int expected[COUNT];
        for (int id = 0; id < COUNT; id++)
            expected[id] = model(id, *size);
        cl_mem out = make_guarded_buffer(fixture, sizeof expected, NULL);
        RUN_KERNEL(fixture, kernel, RANGE(COUNT, (size_t)*size), ARG(out), ARG(0));
        assert_buffer(fixture, out, expected, COUNT);
    }
}

static int model_divisions(int id, int group_size)
{
    (void)group_size;
    return (id ? 1000 % id : 0) + (id > 1 ? INT32_MIN / (id - 1) / 4 : 0) +
           (id % 4 ? (int)(7777U / (id % 4)) : 0);
}

static void inactive_lanes_may_hold_any_divisor(void **state)
{
    check(*state, SOURCE(kernel void k(global int *out, int zero) {
        int id = get_global_id(0);
        if (id != 0)
            out[id] += 1000 % get_global_id(0);
        if (id > 1)
            out[id] += (INT_MIN + zero) / (id - 1) / 4;
        if (id % 4)
            out[id] += 7777UL / (ulong)(id % 4);
        if (id < zero)
            out[id] += id / zero + INT_MIN % (zero - 1);
    }),
          model_divisions);
}

static int model_states(int id, int group_size)
{
    static const int on_set_bit[] = {2, 3, 1, 1}, on_clear_bit[] = {3, 2, 3, 2};
    (void)group_size;
    unsigned x = id;
    for (int step = 0, state = 0; step < 12; step++) {
        x = x * 7 + state;
        state = x & 16 ? on_set_bit[state] : on_clear_bit[state];
    }
    return (int)x;
}

static void block_may_branch_to_two_entries_of_its_loop(void **state)
{
    check(*state,
          "#define STATE(n, set, clear) \\\n"
          "    s##n: x = x * 7 + n; if (++steps == 12) goto end; if (x & 16) goto s##set; goto s##clear;\n"
          "kernel void k(global int *out, int steps) {\n"
          "    uint x = get_global_id(0);\n"
          "    STATE(0, 2, 3) STATE(1, 3, 2) STATE(2, 1, 3) STATE(3, 1, 2)\n"
          "    end: out[get_global_id(0)] = x;\n"
          "}\n",
          model_states);
}

static int model_tangle(int id, int group_size)
{
    (void)group_size;
    int sum = 0;
    for (int left = id % 11, in_second = id % 2; left >= 0; left--, in_second = !in_second)
        sum = in_second ? sum * 3 + 1 : sum + left;
    return sum;
}

static void loop_may_be_entered_in_two_places(void **state)
{
    check(*state, SOURCE(kernel void k(global int *out, int zero) {
        int id = get_global_id(0), left = id % 11, sum = zero;
        if (id % 2)
            goto second;
    first:
        sum += left;
        if (--left < 0)
            goto end;
    second:
        sum = sum * 3 + 1;
        if (--left >= 0)
            goto first;
    end:
        out[id] = sum;
    }),
          model_tangle);
}

static int model_survivors(int id, int group_size)
{
    return id % group_size % 3 == 2 || id >= 90 ? 0 : id - (id % group_size) + 1;
}

/* The specification forbids returning before a barrier that other work-items reach, but many programs do
 * it. */
static void barrier_holds_those_that_have_not_returned(void **state)
{
    check(*state, SOURCE(kernel void k(global int *out, int zero) {
        local int first;
        int id = get_global_id(0);
        if (get_local_id(0) % 3 == 2 || id >= 90 + zero)
            return;
        if (get_local_id(0) == 1)
            first = id;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = first;
    }),
          model_survivors);
}

static int model_rotations(int id, int group_size)
{
    int first = id - (id % group_size);
    return first +
           ((id + __builtin_popcount((id / group_size * 2654435761U + 0x5a5a5a) & 0xffffff)) % group_size);
}

static void many_barriers_under_conditions_from_memory(void **state)
{
    check(*state,
          "#define ROTATE(bit) if (choices >> (bit) & 1) { cells[t] = x; barrier(CLK_LOCAL_MEM_FENCE); \\\n"
          "    x = cells[(t + 1) % get_local_size(0)]; barrier(CLK_LOCAL_MEM_FENCE); }\n"
          "#define FOUR(bit) ROTATE(bit) ROTATE(bit + 1) ROTATE(bit + 2) ROTATE(bit + 3)\n"
          "kernel void k(global int *out, int zero) {\n"
          "    local int cells[96];\n"
          "    int t = get_local_id(0), x = get_global_id(0);\n"
          "    uint choices = get_group_id(0) * 2654435761U + 0x5a5a5a + out[x];\n"
          "    FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20)\n"
          "    out[get_global_id(0)] = x;\n"
          "}",
          model_rotations);
}

static int model_count_in_cell_one(int id, int group_size)
{
    (void)group_size;
    return id == 1 ? COUNT : 0;
}

static void spin_lock_is_taken_by_each_work_item(void **state)
{
    check(*state, SOURCE(kernel void k(volatile global int *out, int zero) {
        while (atomic_cmpxchg(&out[0], zero, 1))
            ;
        out[1]++;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_xchg(&out[0], 0);
    }),
          model_count_in_cell_one);
}

static int model_countdown(int id, int group_size)
{
    return group_size - (id % group_size);
}

static void work_item_waits_for_a_later_one(void **state)
{
    check(*state, SOURCE(kernel void k(volatile global int *out, int zero) {
        int id = get_global_id(0), next = zero;
        if (get_local_id(0) + 1 < get_local_size(0))
            while (!(next = out[id + 1]))
                ;
        out[id] = next + 1;
    }),
          model_countdown);
}

static int model_size(int id, int group_size)
{
    (void)id;
    return group_size;
}

static void sub_group_waits_for_a_later_one(void **state)
{
    check(*state, SOURCE(kernel void k(global int *out, int zero) {
        local atomic_int turn, total;
        if (get_local_id(0) == 0) {
            atomic_init(&turn, get_num_sub_groups() - 1);
            atomic_init(&total, zero);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        int size = sub_group_reduce_add(1);
        if (get_sub_group_local_id() == 0) {
            while (atomic_load(&turn) != get_sub_group_id())
                ;
            atomic_store(&total, atomic_load(&total) + size);
            atomic_fetch_sub(&turn, 1);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = atomic_load(&total);
    }),
          model_size);
}

/* dpnp's histogramdd has this race. The last loop would make width 1 the fastest. */
static void first_work_item_sees_its_neighbour_without_a_barrier(void **state)
{
    struct fixture *fixture = *state;
    int numbers[COUNT + 1], expected[COUNT];
    for (int id = 0; id <= COUNT; id++)
        numbers[id] = id;
    for (int id = 0; id < COUNT; id++)
        expected[id] = (id % (COUNT / 2) ? 0 : 2 * id + 2001) + id * (id + 1) / 2;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global int *out, global const int *numbers, int two) {
                         local int sizes[4];
                         int id = get_global_id(0), sum = 0;
                         if (get_local_id(0) < two)
                             sizes[get_local_id(0)] = 1000 + numbers[id];
                         if (get_local_id(0) == 0)
                             sum = sizes[two - 2] + sizes[two - 1];
                         for (int i = numbers[id]; i > 0; i--)
                             sum += numbers[i];
                         out[id] = sum;
                     }),
                     NULL);
    cl_mem out = make_guarded_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(COUNT, COUNT / 2), ARG(out),
               ARG(make_buffer(fixture, sizeof numbers, numbers)), ARG(2));
    assert_buffer(fixture, out, expected, COUNT);
}

/* A GPU stores once after the branch. The stores may overwrite each other, and one side reads what it has
 * just stored. */
static void stores_of_both_sides_keep_their_order(void **state)
{
    enum { ITEMS = 64, ROW = 4 };
    static const char source[] = SOURCE(kernel void k(global uint * rows, int first, int second, int third) {
        uint id = get_global_id(0);
        global uint *row = rows + 4 * id;
        if (id % 3) {
            row[3] = 1;
            row[first] = id;
            row[second] = 2 * id;
            row[third] = 7;
        } else {
            row[3] = id * id;
            row[first] = row[third + 2] * id + 5;
            row[second] = id * id ^ id >> 2;
            row[third] = id * id * id;
        }
    });
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, source, "");
    for (int second = 0; second < 3; second++) {
        cl_uint expected[ITEMS * ROW] = {0};
        for (size_t id = 0; id < ITEMS; id++) {
            cl_uint *row = &expected[ROW * id];
            row[3] = id % 3 ? 1 : id * id;
            row[0] = id % 3 ? id : (row[3] * id) + 5;
            row[second] = id % 3 ? 2 * id : id * id ^ id >> 2;
            row[1] = id % 3 ? 7 : id * id * id;
        }
        cl_mem rows = make_buffer(fixture, sizeof expected, NULL);
        RUN_KERNEL(fixture, kernel, RANGE(ITEMS, 32), ARG(rows), ARG(0), ARG(second), ARG(1));
        assert_buffer(fixture, rows, expected, COUNT_OF(expected));
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(inactive_lanes_may_hold_any_divisor),
                     ON_EACH_DEVICE(block_may_branch_to_two_entries_of_its_loop),
                     ON_EACH_DEVICE(loop_may_be_entered_in_two_places),
                     ON_CPU(barrier_holds_those_that_have_not_returned),
                     ON_EACH_DEVICE(many_barriers_under_conditions_from_memory),
                     ON_CPU(first_work_item_sees_its_neighbour_without_a_barrier),
                     ON_CPU(spin_lock_is_taken_by_each_work_item), ON_CPU(work_item_waits_for_a_later_one),
                     ON_EACH_DEVICE_WITH(sub_group_waits_for_a_later_one, NEEDS_FORWARD_PROGRESS),
                     ON_EACH_DEVICE(stores_of_both_sides_keep_their_order));
}
