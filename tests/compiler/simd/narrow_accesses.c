/* Tests accesses to part of a vector, and to integers at any byte address. */
#include "support/support.h"

enum { COUNT = 64, PAGE = 4096 };

static void assert_counts_up(struct fixture *fixture, const char *source, size_t items)
{
    int expected[4 * COUNT];
    for (int i = 0; i < 4 * COUNT; i++)
        expected[i] = i;
    cl_mem out = make_guarded_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, source, NULL), RANGE(items, items), ARG(out));
    assert_buffer(fixture, out, expected, COUNT_OF(expected));
}

static void neighbours_store_components_of_one_vector(void **state)
{
    assert_counts_up(*state, SOURCE(kernel void k(global int4 * out) {
        int i = get_global_id(0);
        out[i / 4][i % 4] += i;
    }),
                     4 * (size_t)COUNT);
}

static void neighbours_store_components_in_local_memory(void **state)
{
    assert_counts_up(
        *state,
        SOURCE(
            void put(local int2 * vector, int i) { (*vector)[i & 1] = i; } kernel void k(global int *out) {
                local int2 shared[128];
                int i = get_global_id(0);
                put(shared + i / 2, i);
                barrier(CLK_LOCAL_MEM_FENCE);
                out[255 - i] = ((local int *)shared)[255 - i];
            }),
        4 * (size_t)COUNT);
}

/* Each work-item's vector overlaps the next one's, so storing whole vectors would overwrite the neighbour's
 * components. */
static void swizzles_store_only_their_components(void **state)
{
    assert_counts_up(*state,
                     SOURCE(typedef int4 loose __attribute__((aligned(4))); kernel void k(global int *out) {
                         int i = 2 * get_global_id(0);
                         if (i < 254)
                             ((global loose *)(out + i))->wz = (int2)(i + 3, i + 2);
                         else
                             ((global int3 *)out)->xy = (int2)(0, 1);
                     }),
                     2 * (size_t)COUNT);
}

static void a_copy_restores_components_that_changed_meanwhile(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global int4 * vector, global int *alias) {
                                        int4 copy = *vector;
                                        alias[1] = 9;
                                        vector->w = 9;
                                        *vector = (int4)(7, copy.yzw);
                                    }),
                                    NULL);
    const int initial[] = {1, 2, 3, 4}, expected[] = {7, 2, 3, 4};
    cl_mem buffer = make_buffer(fixture, sizeof initial, initial);
    RUN_KERNEL(fixture, kernel, RANGE(1, 1), ARG(buffer), ARG(buffer));
    assert_buffer(fixture, buffer, expected, 4);
}

/* Checks a kernel that reads `size` bytes at each offset. The offsets reach both ends of `extent`, and the
 * buffer lies between guard pages. */
static void assert_reads_at_any_offset(struct fixture *fixture, const char *source, uint32_t size,
                                       uint32_t extent)
{
    uint8_t bytes[PAGE];
    uint32_t offsets[COUNT], expected[COUNT] = {0};
    for (size_t i = 0; i < PAGE; i++)
        bytes[i] = (uint8_t)(i % 251 + 1);
    for (uint32_t i = 0; i < COUNT; i++) {
        offsets[i] = i % 2 ? i / 2 : extent - size - i / 2;
        memcpy(&expected[i], bytes + offsets[i], size);
    }
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, source, NULL), RANGE(COUNT, COUNT),
               ARG(make_guarded_buffer(fixture, PAGE, bytes)),
               ARG(make_buffer(fixture, sizeof offsets, offsets)), ARG(out));
    assert_buffer(fixture, out, expected, COUNT);
}

static void shorts_are_gathered_from_odd_addresses(void **state)
{
    assert_reads_at_any_offset(
        *state, SOURCE(kernel void k(global uchar * bytes, global uint * at, global uint * out) {
            out[get_global_id(0)] = *(global ushort *)(bytes + at[get_global_id(0)]);
        }),
        2, PAGE);
}

static void private_words_are_read_at_odd_addresses(void **state)
{
    assert_reads_at_any_offset(
        *state, SOURCE(kernel void k(global uint * words, global uint * at, global uint * out) {
            uint copy[16], own = get_global_id(0) * 0x01010101;
            for (int i = 0; i < 16; i++)
                copy[i] = words[i] ^ own;
            uint *word = (uint *)((uchar *)copy + at[get_global_id(0)]);
            out[get_global_id(0)] = *word ^ own;
        }),
        4, 64);
}

static void use_components_apart(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    assert_counts_up(fixture, SOURCE(kernel void k(global int4 * out) {
                         local int4 shared[64];
                         int i = get_global_id(0), other = 63 - i;
                         shared[i].x = 4 * i;
                         shared[other].wy = (int2)(4 * other + 3, 4 * other);
                         shared[other].y++;
                         shared[i].z = shared[i].xx.y + 2;
                         barrier(CLK_LOCAL_MEM_FENCE);
                         out[i] = shared[i];
                     }),
                     COUNT);
    fixture_close(fixture);
}

static void checks_tell_components_apart(void **state)
{
    struct child child = run_child(*state, use_components_apart, STRINGS("WEFT_CHECK=1"));
    assert_succeeded(child);
    assert_string_equal(child.errors, "");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(neighbours_store_components_of_one_vector),
                     ON_EACH_DEVICE(neighbours_store_components_in_local_memory),
                     ON_EACH_DEVICE(swizzles_store_only_their_components),
                     ON_EACH_DEVICE(a_copy_restores_components_that_changed_meanwhile),
                     ON_CPU(shorts_are_gathered_from_odd_addresses),
                     ON_CPU(private_words_are_read_at_odd_addresses), ON_CPU(checks_tell_components_apart));
}
