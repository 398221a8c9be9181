/* Tests kernels that spin, and have enough other work to be vectorised all the same. */
#include "support/support.h"

enum { GROUP_SIZE = 48, GROUPS = 40, COUNT = GROUP_SIZE * GROUPS };

static cl_uint work(cl_uint x)
{
    for (int i = 0; i < 1000; i++)
        x = (x ^ x >> 7) * 2654435761U + i;
    return x;
}

/* Runs a kernel on zeroed buffers of results and flags, and the number 0. The nested loops of its `work` make
 * that outweigh any spin loop. Each work-item must leave work(id) plus the value that `model` gives. */
static void check(struct fixture *fixture, const char *source, cl_uint (*model)(cl_uint id))
{
    cl_kernel kernel =
        build_kernel(fixture,
                     format_text(fixture,
                                 "uint work(uint x, int zero) {\n"
                                 "    for (int i = 0; i < 10 + zero; i++)\n"
                                 "        for (int j = 0; j < 10 + zero; j++)\n"
                                 "            for (int k = 0; k < 10 + zero; k++)\n"
                                 "                x = (x ^ x >> 7) * 2654435761u + 100 * i + 10 * j + k;\n"
                                 "    return x;\n"
                                 "}\n%s",
                                 source),
                     "-cl-std=CL3.0");
    cl_uint expected[COUNT];
    for (cl_uint id = 0; id < COUNT; id++)
        expected[id] = work(id) + model(id);
    cl_mem out = make_buffer(fixture, sizeof expected, NULL),
           flags = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(COUNT, GROUP_SIZE), ARG(out), ARG(flags), ARG(0));
    assert_buffer(fixture, out, expected, COUNT);
}

static cl_uint model_scan(cl_uint id)
{
    cl_uint groups = id / GROUP_SIZE + 1;
    return groups * (groups + 1) / 2;
}

static void group_waits_for_the_previous_one(void **state)
{
    check(*state, SOURCE(kernel void k(global uint * out, global atomic_uint * totals, int zero) {
        local uint total;
        uint group = get_group_id(0), x = work(get_global_id(0), zero);
        if (get_local_id(0) == 0) {
            uint before = 0;
            while (group && !(before = atomic_load(&totals[group - 1])))
                continue;
            atomic_store(&totals[group], total = before + group + 1);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = x + total;
    }),
          model_scan);
}

static cl_uint model_countdown(cl_uint id)
{
    return GROUP_SIZE - id % GROUP_SIZE;
}

static void work_item_waits_for_the_next_lane(void **state)
{
    check(*state, SOURCE(kernel void k(global uint * out, global atomic_uint * flags, int zero) {
        uint id = get_global_id(0), x = work(id, zero), next = 0;
        while (get_local_id(0) + 1 < get_local_size(0) && !(next = atomic_load(&flags[id + 1])))
            continue;
        atomic_store(&flags[id], next + 1);
        out[id] = x + next + 1;
    }),
          model_countdown);
}

static cl_uint model_seven(cl_uint id)
{
    (void)id;
    return 7;
}

/* Only one work-item spins, but it waits for a store that its neighbour makes after the branch. */
static void single_spinner_lets_its_neighbour_signal(void **state)
{
    check(*state, SOURCE(kernel void k(global uint * out, global atomic_uint * flags, int zero) {
        uint id = get_global_id(0), x = work(id, zero);
        if (get_local_id(0) == 0)
            while (!atomic_load(&flags[id + 1]))
                continue;
        atomic_store(&flags[id], 1);
        out[id] = x + 7;
    }),
          model_seven);
}

/* The store lies behind a barrier that is never reached, where the lanes of a vector would wait for each
 * other. */
static void signal_may_follow_a_barrier_that_is_skipped(void **state)
{
    check(*state, SOURCE(kernel void k(global uint * out, global atomic_uint * flags, int zero) {
        uint id = get_global_id(0), x = work(id, zero), next = 0;
        while (get_local_id(0) + 1 < get_local_size(0) && !(next = atomic_load(&flags[id + 1])))
            continue;
        if (zero)
            barrier(CLK_GLOBAL_MEM_FENCE);
        atomic_store(&flags[id], next + 1);
        out[id] = x + next + 1;
    }),
          model_countdown);
}

static cl_uint model_size(cl_uint id)
{
    (void)id;
    return GROUP_SIZE;
}

static void lanes_take_a_lock_in_turn(void **state)
{
    check(*state, SOURCE(kernel void k(global uint * out, global atomic_uint * lock, int zero) {
        local uint count;
        count = 0;
        uint x = work(get_global_id(0), zero);
        barrier(CLK_LOCAL_MEM_FENCE);
        while (atomic_exchange(lock, 1))
            continue;
        count++;
        atomic_store(lock, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = x + count;
    }),
          model_size);
}

static cl_uint model_previous_group(cl_uint id)
{
    return id / GROUP_SIZE;
}

/* Every even group spins for long enough to be suspended. The next one then waits for it at a barrier, and
 * must be suspended in its turn. Both keep their local memory and their variables. */
static void suspended_group_is_resumed_for_one_that_waits_for_it(void **state)
{
    check(*state, SOURCE(kernel void k(global uint * out, global atomic_uint * flags, int zero) {
        local uint kept[48], seen;
        uint me = get_local_id(0), group = get_group_id(0);
        kept[me] = work(get_global_id(0), zero);
        for (int i = 0; group % 2 == 0 && me == 5 && i < 100 && !atomic_load(&flags[1000]); i++)
            continue;
        do {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (me == 0)
                seen = group ? atomic_load(&flags[group - 1]) : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
        } while (seen != group);
        atomic_store(&flags[group], group + 1);
        out[get_global_id(0)] = kept[me + zero] + seen;
    }),
          model_previous_group);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_CPU(group_waits_for_the_previous_one), ON_CPU(work_item_waits_for_the_next_lane),
        ON_CPU(single_spinner_lets_its_neighbour_signal), ON_CPU(signal_may_follow_a_barrier_that_is_skipped),
        ON_CPU(lanes_take_a_lock_in_turn), ON_CPU(suspended_group_is_resumed_for_one_that_waits_for_it));
}
