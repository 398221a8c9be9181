/* Tests launches of many small groups, of which one vector runs several. */
#include "support/support.h"

enum { ROUNDS = 5 };

/* The numbers of groups are enough to be merged on up to 8 threads, and mostly leave the last vector partial.
 */
static const struct range ranges[] = {
    {.global = {1031}, .local = {1}},
    {.global = {1024}, .local = {1}, .offset = {7}},
    {.global = {3, 347}, .local = {1, 1}, .offset = {0, 5}},
    {.global = {2 * 263}, .local = {2}},
    {.global = {3 * 67, 3}, .local = {3, 1}, .offset = {1, 2}},
    {.global = {2 * 35, 2 * 5}, .local = {2, 2}},
    {.global = {1, 4 * 3, 2 * 45}, .local = {1, 4, 2}},
};

struct item {
    size_t group[3], group_number, member, group_size;
};

/* Runs a kernel on each range. `model` gives the value that a work-item must leave at its linear id. */
static void check(struct fixture *fixture, const char *source, cl_uint (*model)(struct item))
{
    cl_kernel kernel = build_kernel(
        fixture,
        format_text(fixture,
                    "#define GROUP (get_group_id(0) + get_num_groups(0) * "
                    "(get_group_id(1) + get_num_groups(1) * get_group_id(2)))\n"
                    "#define SIZE (get_local_size(0) * get_local_size(1) * get_local_size(2))\n%s",
                    source),
        "-cl-std=CL3.0");
    for (const struct range *range = ranges; range < ranges + COUNT_OF(ranges); range++) {
        size_t count = range->global[0] * MAX(range->global[1], 1) * MAX(range->global[2], 1);
        cl_uint *expected = host_memory(fixture, count * sizeof *expected);
        struct item item;
        for (size_t id = 0; id < count; id++) {
            item = (struct item){.group_size = 1};
            for (size_t d = 0, rest = id, groups = 1; d < 3 && range->global[d]; rest /= range->global[d++]) {
                item.group[d] = rest % range->global[d] / range->local[d];
                item.group_number += groups * item.group[d];
                item.member += item.group_size * (rest % range->local[d]);
                groups *= range->global[d] / range->local[d];
                item.group_size *= range->local[d];
            }
            expected[id] = model(item);
        }
        /* A kernel gets a variant for each of its first four shapes, and for others once they are frequent.
         */
        for (int launches = 0; launches < 33; launches++) {
            cl_mem out = make_guarded_buffer(fixture, count * sizeof *expected, NULL);
            RUN_KERNEL(fixture, kernel, *range, ARG(out), ARG_LOCAL(8 * sizeof(cl_uint)));
            assert_buffer(fixture, out, expected, count);
        }
    }
}

static cl_uint model_ids(struct item item)
{
    return item.group[0] + (item.group[1] << 11) + (item.group[2] << 20) + (item.member << 28);
}

static void each_work_item_has_its_own_ids(void **state)
{
    check(*state, SOURCE(kernel void k(global uint * out, local uint * unused) {
        out[get_global_linear_id()] = get_group_id(0) + (get_group_id(1) << 11) + (get_group_id(2) << 20) +
                                      (get_local_linear_id() << 28);
    }),
          model_ids);
}

static cl_uint model_rotation(struct item item)
{
    size_t rounds = item.group_number % ROUNDS;
    return 100 * item.group_number + (item.member + 2 * rounds) % item.group_size + rounds;
}

static void groups_have_their_own_local_memory_and_barriers(void **state)
{
    check(*state, SOURCE(kernel void k(global uint * out, local uint * passed) {
        local uint declared[8], rounds;
        uint me = get_local_linear_id(), next = (me + 1) % SIZE, value = 100 * GROUP + me;
        if (me == 0)
            rounds = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint round = 0; round < GROUP % 5; round++) {
            declared[me] = value;
            barrier(CLK_LOCAL_MEM_FENCE);
            passed[me] = declared[next];
            if (me == round % SIZE)
                atomic_inc(&rounds);
            barrier(CLK_LOCAL_MEM_FENCE);
            value = passed[next];
        }
        out[get_global_linear_id()] = value + rounds;
    }),
          model_rotation);
}

/* The address that a group waits at comes from local memory, so it does not look fixed. */
static void group_may_wait_at_barriers_for_its_neighbour(void **state)
{
    enum { GROUPS = 256 };
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global atomic_uint * turns, global atomic_uint * next) {
                         local uint ticket, seen;
                         if (get_local_id(0) == 0)
                             ticket = atomic_fetch_add(next, 1);
                         do {
                             barrier(CLK_LOCAL_MEM_FENCE);
                             if (get_local_id(0) == 0)
                                 seen = atomic_load(&turns[ticket]);
                             barrier(CLK_LOCAL_MEM_FENCE);
                         } while (seen != ticket);
                         if (get_local_id(0) == 0)
                             atomic_store(&turns[ticket + 1], ticket + 1);
                     }),
                     "-cl-std=CL3.0");
    cl_uint expected[GROUPS + 1];
    for (int i = 0; i <= GROUPS; i++)
        expected[i] = i;
    cl_mem turns = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(4 * GROUPS, 4), ARG(turns),
               ARG(make_buffer(fixture, sizeof(cl_uint), NULL)));
    assert_buffer(fixture, turns, expected, GROUPS + 1);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(each_work_item_has_its_own_ids),
                     ON_EACH_DEVICE(groups_have_their_own_local_memory_and_barriers),
                     ON_CPU(group_may_wait_at_barriers_for_its_neighbour));
}
