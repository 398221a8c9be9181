/* Tests how the CPU lays buffers out in the address space. */
#include "support/support.h"

static void reads_past_the_end_of_a_large_buffer_give_zeros(void **state)
{
    enum { SIZE = 256 << 10, PAGE = 4096, PAGES_PAST = (4 << 20) / PAGE };
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global const uchar *in, uint size, global uchar *out) {
                         out[get_global_id(0)] = 1 + in[size + get_global_id(0) * 4096];
                     }),
                     NULL);
    cl_uchar ones[PAGES_PAST];
    memset(ones, 1, sizeof ones);
    cl_mem out = make_buffer(fixture, sizeof ones, NULL);

    RUN_KERNEL(fixture, kernel, RANGE(PAGES_PAST, 0), ARG(make_buffer(fixture, SIZE, NULL)),
               ARG((cl_uint)SIZE), ARG(out));
    assert_buffer(fixture, out, ones, PAGES_PAST);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(reads_past_the_end_of_a_large_buffer_give_zeros));
}
