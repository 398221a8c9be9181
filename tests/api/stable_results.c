/* Tests that a kernel gives the same bits in all its variants, even where OpenCL allows more than one
 * result. */
#include "support/support.h"

#include <math.h>

enum { COUNT = 8192, LAUNCHES = 3 };

/* In these expressions, `x` and `y` run through all pairs of special numbers. `zero` and `seven` are
 * arguments, which a specialized variant turns into constants. */
static const char *const expressions[] = {
    "as_uint(fmax(x, (float)zero))",
    "as_uint(fmin(-(float)zero, x))",
    "as_uint(fmax(x, y))",
    "as_uint(fmin(x, y))",
    "as_uint((float)zero / zero)",
    "as_uint(sqrt((float)-seven))",
    "as_uint(x * (float)(seven - 8))",
    "as_uint(as_float(seven) * 0.5f)",
    "as_uint((zero ? 1.0f : 0.0f) / (seven ? 0.0f : 1.0f))",
    "as_uint(x / (float)seven)",
    "as_uint((x + seven) - seven)",
    "as_uint(native_sin((float)seven) + native_rsqrt((float)seven))",
    "(uchar)(seven * 50.0f)",
    "(uint)(-1.0f * seven)",
    "(uint)(seven ? -3.5f : 2.0f)",
    "(uchar)x",
    "(short)x",
    "(uint)x",
    "(uint)(double)x",
    "(ulong)x >> 32",
    "convert_ushort2((float2)(x, y)).y",
    "(seven << 31) / (seven - 8)",
    "seven / zero",
    "(int)(1.0f / zero)",
    "(int)(x / zero)",
    "(int)((float)zero / zero)",
    "(int)log((float)zero)",
    "(int)sqrt((float)-seven)",
    "(int)(seven ? INFINITY : 1.0f)",
    "(int)(seven ? (double)as_uint(x) : y)",
    "(uint)(seven ? (double)as_int(x) : y)",
    "(int)floor(seven ? (double)as_uint(x) : y)",
};

static cl_kernel build_expressions(struct fixture *fixture, const char *options)
{
    const char *source = "kernel void k(global const float *in, global uint *out, int seven, int zero) {"
                         "int i = get_global_id(0); float x = in[i % 16], y = in[i / 16 % 16];";
    for (size_t i = 0; i < COUNT_OF(expressions); i++)
        source = format_text(fixture, "%s out[i + %zu] = %s;\n", source, i * COUNT, expressions[i]);
    return build_kernel(fixture, format_text(fixture, "%s}", source), options);
}

/* Asserts that the last launch gives the same bits as the first, and prints a hash of each expression's
 * results. */
static void run_variants(struct fixture *fixture, const char *options)
{
    static const float numbers[16] = {0,    -0.0F, 1,     -1,     300,      -300,      70000, 3e9F,
                                      5e9F, -5e9F, 1e30F, 1e-40F, INFINITY, -INFINITY, NAN,   0.1F};
    cl_kernel kernel = build_expressions(fixture, options);
    cl_mem in = make_buffer(fixture, sizeof numbers, numbers);
    cl_mem out = make_buffer(fixture, sizeof(uint32_t) * COUNT * COUNT_OF(expressions), NULL);
    const uint32_t *first = NULL, *last = NULL;
    for (int turn = 0; turn < LAUNCHES; turn++) {
        RUN_KERNEL(fixture, kernel, RANGE(COUNT, 64), ARG(in), ARG(out), ARG(7), ARG(0));
        last = read_buffer(fixture, out);
        first = first ? first : last;
    }
    for (size_t i = 0; i < COUNT_OF(expressions); i++) {
        uint32_t hash = 0;
        for (size_t at = i * COUNT; at < (i + 1) * COUNT; at++) {
            if (last[at] != first[at])
                fail_msg("%s changed from %#x to %#x with '%s'", expressions[i], first[at], last[at],
                         options);
            hash = (hash + last[at]) * 0x9e3779b1U + (hash >> 15);
        }
        printf("%s: %x\n", expressions[i], hash);
    }
}

static void run_with_each_option(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    run_variants(fixture, "");
    run_variants(fixture, "-cl-denorms-are-zero");
    run_variants(fixture, "-cl-fast-relaxed-math");
    fixture_close(fixture);
}

static void a_candidate_gives_the_bits_of_the_first_variant(void **state)
{
    assert_succeeded(run_child(*state, run_with_each_option, STRINGS("WEFT_CANDIDATE=1")));
}

static void all_widths_give_the_same_bits(void **state)
{
    for (const char *const *isa = STRINGS("WEFT_CPU_ISA=", OLDER_ISA, OLDEST_ISA); *isa; isa++) {
        struct child scalar = run_child(*state, run_with_each_option, STRINGS(*isa, "WEFT_CPU_WIDTH=1"));
        struct child vector = run_child(*state, run_with_each_option, STRINGS(*isa, "WEFT_CPU_WIDTH=16"));
        assert_succeeded(scalar);
        assert_succeeded(vector);
        assert_string_equal(scalar.output, vector.output);
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv,
                     ON_EACH_DEVICE_WITH(a_candidate_gives_the_bits_of_the_first_variant, NEEDS_DOUBLES),
                     ON_CPU(all_widths_give_the_same_bits));
}
