/* Tests accesses and masks that differ between lanes in ways that the vectoriser makes regular. */
#include "support/support.h"

enum { GROUP_SIZE = 128, COUNT = 2 * GROUP_SIZE, MOST_WORDS = 4 };

/* Runs a kernel on a zeroed output, an input that counts from 1, and a number. Both end at guard pages. */
static void check(struct fixture *fixture, cl_kernel kernel, cl_int number, const cl_uint *expected,
                  size_t count)
{
    cl_uint in[MOST_WORDS * COUNT];
    for (size_t i = 0; i < count; i++)
        in[i] = i + 1;
    cl_mem out = make_guarded_buffer(fixture, count * sizeof *in, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(COUNT, GROUP_SIZE), ARG(out),
               ARG(make_guarded_buffer(fixture, count * sizeof *in, in)), ARG(number));
    assert_buffer(fixture, out, expected, count);
}

static void butterflies_reach_their_partners_only(void **state)
{
    static const struct {
        const char *option;
        cl_uint words;
    } types[] = {{"-DT=uint", 1}, {"-DT=ulong", 2}, {"-DT=uint4", 4}};
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        cl_kernel kernel =
            build_kernel(*state, SOURCE(kernel void k(global T * out, global const T *in, int flipped) {
                local T shared[128];
                int id = get_global_id(0), lid = get_local_id(0);
                shared[lid] = 0;
                barrier(CLK_LOCAL_MEM_FENCE);
                if (id % 3)
                    shared[lid ^ 5] = in[id ^ flipped];
                barrier(CLK_LOCAL_MEM_FENCE);
                if (id % 7)
                    out[id ^ flipped] = shared[lid ^ flipped];
            }),
                         types[t].option);
        for (cl_uint flipped = 1, words = types[t].words; flipped < GROUP_SIZE;
             flipped = 2 * flipped + flipped % 3 % 2) {
            cl_uint expected[MOST_WORDS * COUNT];
            for (cl_uint i = 0; i < words * COUNT; i++) {
                cl_uint reader = i / words ^ flipped, writer = i / words ^ 5;
                expected[i] = reader % 7 && writer % 3 ? (writer ^ flipped) * words + i % words + 1 : 0;
            }
            check(*state, kernel, (cl_int)flipped, expected, (size_t)words * COUNT);
        }
    }
}

static void ids_are_compared_with_every_kind_of_bound(void **state)
{
    cl_kernel kernel =
        build_kernel(*state, SOURCE(kernel void k(global uint * out, global const uint *in, int bound) {
            int id = get_global_id(0), lid = get_local_id(0);
            if (lid < 3)
                out[id] += in[80 * lid];
            if (lid == 77)
                out[id] += in[id] << 9;
            if (lid >= 64)
                atomic_add(out + id, 1 << 18);
            if (lid != bound)
                atomic_add(out + id, 1 << 19);
            if (100 - 3 * id >= bound)
                atomic_add(out + id, 1 << 20);
            if ((uint)(id - 20) < (uint)bound)
                atomic_add(out + id, 1 << 21);
            if (lid <= 5)
                atomic_add(out + 9 * lid + 128 * get_group_id(0) + 3, 1 << 22);
        }),
                     NULL);
    for (int bound = -37; bound < 130; bound += 25) {
        cl_uint expected[COUNT];
        for (int id = 0; id < COUNT; id++) {
            int lid = id % GROUP_SIZE;
            expected[id] = (lid < 3 ? 80 * lid + 1 : 0) + (lid == 77 ? (id + 1) << 9 : 0) +
                           ((lid >= 64) << 18) + ((lid != bound) << 19) + ((100 - 3 * id >= bound) << 20) +
                           (((cl_uint)(id - 20) < (cl_uint)bound) << 21) + ((lid % 9 == 3 && lid < 50) << 22);
        }
        check(*state, kernel, bound, expected, COUNT);
    }
}

static void small_private_arrays_take_any_index(void **state)
{
    static const char *const types[] = {"-DT=uchar", "-DT=short", "-DT=uint", "-DT=ulong"};
    cl_uint expected[COUNT];
    for (cl_uint id = 0; id < COUNT; id++) {
        cl_uint read = id / 3 % 5;
        expected[id] = (id % 4 && read == (id + 1) % 5 ? 99 : read) * 100 + 10 + id % 5;
    }
    for (size_t t = 0; t < COUNT_OF(types); t++)
        check(*state,
              build_kernel(*state,
                           SOURCE(kernel void k(global uint * out, global const uint *in, int length) {
                               int id = get_global_id(0);
                               struct {
                                   T first, second;
                               } pairs[5];
                               for (int i = 0; i < length; i++) {
                                   pairs[i].first = 10 + i;
                                   pairs[i].second = i;
                               }
                               if (id % 4)
                                   pairs[in[id] % length].second = 99;
                               out[id] = pairs[id / 3 % length].second * 100 + pairs[id % length].first;
                           }),
                           types[t]),
              5, expected, COUNT);
}

static void address_in_private_array_leaves_its_loop(void **state)
{
    cl_uint expected[COUNT];
    for (cl_uint id = 0; id < COUNT; id++) {
        cl_uint a[4] = {1, 2, 3, 4};
        for (cl_uint n = (id + 1) % 5; n < 7; n++) {
            a[n % 4] += 5;
            a[(n + 1) % 4] *= 3;
        }
        expected[id] = a[6 % 4];
    }
    const char *source = SOURCE(kernel void k(global uint * out, global const uint *in, uint end) {
        uint id = get_global_id(0), a[4] = {1, 2, 3, 4}, n = in[id] % 5, at;
        do {
            at = n % 4;
            a[at] += 5;
            a[in[n] % 4] *= 3;
        } while (++n < end);
        out[id] = a[at];
    });
    check(*state, build_kernel(*state, source, NULL), 7, expected, COUNT);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(butterflies_reach_their_partners_only),
                     ON_CPU(ids_are_compared_with_every_kind_of_bound),
                     ON_CPU(small_private_arrays_take_any_index),
                     ON_CPU(address_in_private_array_leaves_its_loop));
}
