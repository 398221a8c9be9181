/* Tests arithmetic that the vectoriser rewrites, mostly because a vector unit lacks the operation. */
#include "support/support.h"

#include <inttypes.h>

__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;

enum { EDGES = 64 * 4, COUNT = EDGES * EDGES, RESULTS = 6 };

/* Returns an edge value: a power of two, a neighbour of one, or a number with all its bits in use. The
 * indices cover every length and both signs. */
static uint64_t edge(size_t index)
{
    uint64_t power = UINT64_C(1) << index / 4,
             noise = (index + 1) * UINT64_C(0x9e3779b97f4a7c15) >> index / 4;
    return (uint64_t[]){power, power - 1, ~power + (index / 4 % 2), noise}[index % 4];
}

static const char division_source[] = SOURCE(kernel void k(global const ulong *pairs, global ulong *results) {
    ulong a = pairs[2 * get_global_id(0)], b = DIVISOR;
    results += 6 * get_global_id(0);
    results[0] = a / b;
    results[1] = a % b;
    results[2] = (long)a / (long)b;
    results[3] = (long)a % (long)b;
    results[4] = mul_hi(a, b);
    results[5] = mul_hi((long)a, (long)b);
});

static const char narrow_source[] = SOURCE(kernel void k(global const ulong *pairs, global ulong *results) {
    uint a = pairs[2 * get_global_id(0)], b = DIVISOR;
    results += 6 * get_global_id(0);
    results[0] = a / b;
    results[1] = a % b;
    results[2] = (int)a / (int)b;
    results[3] = (int)a % (int)b;
    results[4] = mul_hi(a, b);
    results[5] = mul_hi((int)a, (int)b);
});

/* Computes the expected results on the host, and leaves unchanged those that the language does not define. */
static void model(uint64_t a, uint64_t b, unsigned bits, uint64_t *results)
{
    unsigned spare = 64 - bits;
    wide x = (int64_t)(a << spare) >> spare, y = (int64_t)(b << spare) >> spare;
    a = a << spare >> spare;
    b = b << spare >> spare;
    results[4] = (uint64_t)((unsigned_wide)a * b >> bits);
    results[5] = (uint64_t)(x * y >> bits);
    if (!b)
        return;
    results[0] = a / b;
    results[1] = a % b;
    if (x / y == (wide)1 << (bits - 1))
        return;
    results[2] = (uint64_t)(x / y);
    results[3] = (uint64_t)(x % y);
}

/* Checks division by the OpenCL C expression `divisor`. If that is the same in all work-items, `fixed` points
 * to its value. */
static void check_divisor(struct fixture *fixture, unsigned bits, const char *divisor, const uint64_t *fixed)
{
    size_t count = fixed ? EDGES : COUNT;
    uint64_t *pairs = host_memory(fixture, 2 * count * sizeof *pairs), expected[RESULTS];
    for (size_t i = 0; i < count; i++) {
        pairs[2 * i] = edge(i % EDGES);
        pairs[(2 * i) + 1] = fixed ? *fixed : edge(i / EDGES);
    }
    cl_mem out = make_buffer(fixture, count * sizeof expected, NULL);
    cl_kernel kernel = build_kernel(fixture, bits == 64 ? division_source : narrow_source,
                                    format_text(fixture, "-DDIVISOR=%s", divisor));
    RUN_KERNEL(fixture, kernel, RANGE(count, 64), ARG(make_buffer(fixture, 2 * count * sizeof *pairs, pairs)),
               ARG(out));

    const uint64_t *results = read_buffer(fixture, out);
    for (size_t i = 0; i < count; i++, results += RESULTS) {
        memcpy(expected, results, sizeof expected);
        model(pairs[2 * i], pairs[(2 * i) + 1], bits, expected);
        assert_elements(results, expected, RESULTS);
    }
}

static void quotients_and_high_products_are_exact(void **state)
{
    for (unsigned bits = 32; bits <= 64; bits *= 2)
        check_divisor(*state, bits, "pairs[2*get_global_id(0)+1]", NULL);
}

static void divisor_may_be_uniform_or_constant(void **state)
{
    static const uint64_t divisors[] = {
        1, 7, 1000000007, UINT64_C(0x100000003), UINT64_C(0x8000000080000000), -10ULL, -1ULL};
    for (const uint64_t *divisor = divisors; divisor < divisors + COUNT_OF(divisors); divisor++) {
        for (unsigned bits = 32; bits <= 64; bits *= 2) {
            check_divisor(*state, bits, "pairs[1]", divisor);
            check_divisor(*state, bits,
                          format_text(*state, "%s(%" PRIu64 "UL)", bits == 32 ? "(uint)" : "", *divisor),
                          divisor);
        }
    }
}

static const char float_sums_source[] =
    "#define ADD(space) void add_##space(volatile space float *to, float x) { \\\n"
    "    for (uint seen = as_uint(*to), found;; seen = found) \\\n"
    "        if ((found = atomic_cmpxchg((volatile space uint *)to, seen, as_uint(as_float(seen) + x))) == "
    "seen) \\\n"
    "            return; }\n"
    "ADD(global) ADD(local)\n"
    "kernel void k(global float *sums) {\n"
    "    local float own;\n"
    "    int id = get_global_id(0);\n"
    "    own = 0;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    add_local(&own, 2);\n"
    "    add_global(&sums[0], id);\n"
    "    if (id % 5)\n"
    "        add_global(&sums[id % 5], 1);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (get_local_id(0) == 0)\n"
    "        add_global(&sums[5], own);\n"
    "}";

static void loops_of_compare_and_swap_add_floats(void **state)
{
    struct fixture *fixture = *state;
    float expected[] = {1000.0F * 999 / 2, 200, 200, 200, 200, 2000};
    cl_mem sums = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, float_sums_source, NULL), RANGE(1000, 50), ARG(sums));
    assert_buffer(fixture, sums, expected, COUNT_OF(expected));
}

/* This kernel has sums of few terms and of many, sums with a repeated term, and partial sums that are used
 * again. */
static const char chain_source[] = SOURCE(kernel void k(global uint *data) {
    uint a = data[get_global_id(0)], b = a * a, c = ~a;
    _Pragma("unroll") for (uint i = 1; i <= 40; i++)
    {
        uint part = a + 0x9e3779b9 * i + (b ^ c), many = part + 7;
        _Pragma("unroll") for (uint j = 0; j < i % 12; j++) many += c >> j;
        a = b;
        b = c + 0x80000000 + c + (part >> 3);
        c = rotate(many, 5U);
    }
    data[get_global_id(0)] = b ^ c;
});

static cl_uint chain_model(cl_uint a)
{
    cl_uint b = a * a, c = ~a;
    for (cl_uint i = 1; i <= 40; i++) {
        cl_uint part = a + (0x9e3779b9 * i) + (b ^ c), many = part + 7;
        for (cl_uint j = 0; j < i % 12; j++)
            many += c >> j;
        a = b;
        b = c + 0x80000000 + c + (part >> 3);
        c = many << 5 | many >> 27;
    }
    return b ^ c;
}

static void long_chains_of_sums_keep_every_term(void **state)
{
    struct fixture *fixture = *state;
    cl_uint data[EDGES], expected[EDGES];
    for (size_t i = 0; i < EDGES; i++) {
        data[i] = (cl_uint)edge(i);
        expected[i] = chain_model(data[i]);
    }
    cl_mem buffer = make_buffer(fixture, sizeof data, data);
    RUN_KERNEL(fixture, build_kernel(fixture, chain_source, NULL), RANGE(EDGES, 64), ARG(buffer));
    assert_buffer(fixture, buffer, expected, EDGES);
}

/* The values lie at, just below and just above the ties between two floats and between two doubles. */
static void longs_convert_with_one_rounding(void **state)
{
    enum { PER_LENGTH = 16, VALUES = 64 * PER_LENGTH };
    struct fixture *fixture = *state;
    static uint64_t values[VALUES];
    static double expected[4 * VALUES];
    for (size_t i = 0; i < VALUES; i++) {
        uint64_t top = UINT64_C(1) << i / PER_LENGTH, tie = top >> (i & 4 ? 24 : 53);
        uint64_t value = top + (uint64_t[]){tie, tie + 1, tie - 1, 3 * tie - 1}[i % 4];
        value = values[i] = i & 8 ? -value : value;
        expected[4 * i] = (float)value;
        expected[4 * i + 1] = (float)(int64_t)value;
        expected[4 * i + 2] = (double)value;
        expected[4 * i + 3] = (double)(int64_t)value;
    }
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global const ulong *values, global double4 *out) {
                         ulong x = values[get_global_id(0)];
                         out[get_global_id(0)] =
                             (double4)((float)x, (float)(long)x, (double)x, (double)(long)x);
                     }),
                     NULL);
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(VALUES, 64), ARG(make_buffer(fixture, sizeof values, values)),
               ARG(out));
    assert_buffer(fixture, out, expected, COUNT_OF(expected));
}

/* The product of two shorts fits in 32 bits, so everything above that is its sign. */
static void shifted_products_of_shorts_keep_their_sign(void **state)
{
    enum { SHIFTS = 3 };
    struct fixture *fixture = *state;
    static const int shifts[SHIFTS] = {20, 32, 48};
    cl_short factors[2 * EDGES], expected[SHIFTS * EDGES];
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        factors[i] = (cl_short)((i + 1) * 40503);
    for (size_t n = 0; n < SHIFTS; n++)
        for (size_t i = 0; i < EDGES; i++)
            expected[n * EDGES + i] = (cl_short)((int64_t)factors[i] * factors[EDGES + i] >> shifts[n]);
    cl_kernel kernel = build_kernel(fixture, SOURCE(kernel void k(global const short *in, global short *out) {
                                        size_t i = get_global_id(0), count = get_global_size(0);
                                        ulong product = (long)in[i] * in[count + i];
                                        out[i] = product >> 20;
                                        out[count + i] = product >> 32;
                                        out[2 * count + i] = product >> 48;
                                    }),
                                    NULL);
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(EDGES, 64), ARG(make_buffer(fixture, sizeof factors, factors)),
               ARG(out));
    assert_buffer(fixture, out, expected, COUNT_OF(expected));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(quotients_and_high_products_are_exact),
                     ON_EACH_DEVICE(divisor_may_be_uniform_or_constant),
                     ON_EACH_DEVICE(loops_of_compare_and_swap_add_floats),
                     ON_EACH_DEVICE(long_chains_of_sums_keep_every_term),
                     ON_EACH_DEVICE(shifted_products_of_shorts_keep_their_sign),
                     ON_EACH_DEVICE_WITH(longs_convert_with_one_rounding, NEEDS_DOUBLES));
}
