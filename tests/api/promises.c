/* Tests what a successful build guarantees: its kernels can be launched with the sizes that they require, and
 * whatever the macros and __has_builtin report can be used. */
#include "support/answers.h"

#include <float.h>
#include <math.h>

static void required_group_size_must_fit_the_device(void **state)
{
    save_no_sources();
    struct fixture *fixture = *state;
    const char *source = "__attribute__((reqd_work_group_size(N, 2, 1))) kernel void k(void) {}";
    cl_ulong most = device_number(fixture->device, CL_DEVICE_MAX_WORK_GROUP_SIZE);

    build_program(fixture, source, format_text(fixture, "-DN=%lu", most / 2));
    assert_contains(failed_build_log(fixture, source, format_text(fixture, "-DN=%lu", most / 2 + 1)),
                    "at most");
}

static void local_variables_must_fit_the_device(void **state)
{
    save_no_sources();
    struct fixture *fixture = *state;
    const char *source =
        "kernel void get(global int *out) { volatile local char a[N]; *out = a[N - 1] = 7; }";
    cl_ulong most = device_number(fixture->device, CL_DEVICE_LOCAL_MEM_SIZE);

    assert_int_equal(answer(fixture, source, format_text(fixture, "-DN=%lu", most)), 7);
    assert_contains(failed_build_log(fixture, source, format_text(fixture, "-DN=%lu", most + 1)),
                    "local memory");
    assert_contains(failed_build_log(fixture, source, "-DN=(1L<<40)"), "local memory");
}

static void program_scope_variables_must_fit_the_device(void **state)
{
    struct fixture *fixture = *state;
    const char *source = "char big[N]; kernel void k(int i) { big[i] = 1; }";
    cl_ulong most = device_number(fixture->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);

    assert_contains(
        failed_build_log(fixture, source, format_text(fixture, "-cl-std=CL2.0 -DN=%lu", most + 1)),
        "program-scope variables take");
}

static void kernel_too_large_to_inline_fails_the_build(void **state)
{
    struct fixture *fixture = *state;
    char *source = "void f0(global int *p) { p[get_global_id(0)]++; barrier(CLK_GLOBAL_MEM_FENCE); }";

    for (int i = 1; i <= 24; i++)
        source =
            format_text(fixture, "%s void f%d(global int *p) { f%d(p); f%d(p); }", source, i, i - 1, i - 1);
    source = format_text(fixture, "%s kernel void k(global int *p) { f24(p); }", source);
    assert_contains(failed_build_log(fixture, source, NULL), "once it is inlined");
}

static void operation_without_code_fails_the_build(void **state)
{
    struct fixture *fixture = *state;
    bool is_vulkan = device_has(fixture->device, NEEDS_VULKAN);
    const char *source = source_giving(fixture, is_vulkan ? "__builtin_readcyclecounter()"
                                                          : "(float)((_BitInt(100))out[1] << out[2])");

    assert_contains(failed_build_log(fixture, source, NULL),
                    is_vulkan ? "not available on Vulkan devices" : "kernel 'get' cannot be compiled");
}

/* Runs `statements` in a kernel and checks the value of `expression`. Both may use x and n, which are zeros
 * that the compiler cannot fold. */
static void assert_value(struct fixture *fixture, const char *statements, const char *expression,
                         int expected)
{
    const char *source =
        format_text(fixture, "kernel void get(global int *out) { int n = *out; float x = n; %s; *out = %s; }",
                    statements, expression);

    assert_int_equal(answer(fixture, source, NULL), expected);
}

static void clangs_maths_built_ins_work(void **state)
{
    assert_value(*state, "", "rint(1000 * __builtin_sinf(x + 1))", 841);
    assert_value(*state, "", "rint(1000 * __builtin_atan2(x + 1, x + 2))", 464);
    assert_value(*state, "", "rint(1000 * __builtin_elementwise_tanh((float3)(1, 2, 0.5f) + x).z)", 462);
    assert_value(*state, "", "rint(__builtin_powif(x + 3, n + 4)) + __builtin_ldexp(x + 3, n + 8)", 81 + 768);
    assert_value(*state, "int e; float m = __builtin_frexpf(x + 48, &e)", "m * 100 + e * 1000", 6075);
    assert_value(*state, "double w, f = __builtin_modf(x + 5.25, &w)", "f * 100 + w * 1000", 5025);
    assert_value(*state, "float s, c; __builtin_sincosf(x + 1, &s, &c)", "rint(1000 * (s - c))", 301);
    assert_value(*state, "", "__builtin_fmodf(x + 0x1p100f, 7)", 2);
}

static void long_double_is_double(void **state)
{
    assert_value(*state, "long double y = x + 1.5L", "y * y * 4 + 100 * sizeof y", 809);
}

static void integers_of_128_bits_convert(void **state)
{
    /* The final + 1 breaks a rounding tie, so a conversion that drops the low bits rounds the wrong way. */
    assert_value(*state, "__int128 i = ((__int128)(n + 0x1000001) << 76) + 1", "(float)i == 0x1.000002p100f",
                 1);
    assert_value(*state, "", "(double)((n - 3LL) * (1LL << 90)) / 0x1p90 + (float)(n + 10ULL)", 7);
    assert_value(*state, "long long i = x - 0x1.0000000005p100",
                 "(int)(i >> 100) * 100 + (int)(-i >> 60 & 15)", -195);
    assert_value(*state, "", "(unsigned long long)(x + 0x1.8p127f) >> 126", 3);
}

static void complex_numbers_multiply_and_divide(void **state)
{
    static const char source[] = SOURCE(kernel void k(global T _Complex * z) {
        z += 2 * get_global_id(0);
        T _Complex left = z[0], right = z[1];
        z[0] = left * right;
        z[1] = left / right;
    });
    static const double given[][4] = {
        {-5, 10, 3, 4}, {0x1p100, 0x1p100, 0x1p-2, -0x1p-2}, {INFINITY, NAN, 1, 1},
        {1, -1, 0, 0},  {1, 1, INFINITY, INFINITY},          {0x1p-60, 0, 0, 0x1p-80}};
    static const double expected[][4] = {{-55, 10, 1, 2},
                                         {0x1p99, 0, 0, 0x1p102},
                                         {INFINITY, INFINITY, INFINITY, -INFINITY},
                                         {0, 0, INFINITY, -INFINITY},
                                         {NAN, INFINITY, 0, 0},
                                         {0, 0x1p-140, 0, -0x1p20}};
    enum { COUNT = sizeof given / sizeof(double) };
    struct fixture *fixture = *state;
    float narrow[COUNT];

    for (int i = 0; i < COUNT; i++)
        narrow[i] = (float)given[i / 4][i % 4];
    cl_mem floats = make_buffer(fixture, sizeof narrow, narrow),
           doubles = make_buffer(fixture, sizeof given, given);
    RUN_KERNEL(fixture, build_kernel(fixture, source, "-DT=float"), RANGE(COUNT / 4, 0), ARG(floats));
    RUN_KERNEL(fixture, build_kernel(fixture, source, "-DT=double"), RANGE(COUNT / 4, 0), ARG(doubles));
    bool has_denormals = device_number(fixture->device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM;
    const float *float_results = read_buffer(fixture, floats);
    const double *double_results = read_buffer(fixture, doubles);
    for (int i = 0; i < COUNT; i++) {
        double right = expected[i / 4][i % 4];
        double right_float = has_denormals || fabs(right) >= FLT_MIN ? right : 0;
        if (isnan(right) ? !isnan(float_results[i]) || !isnan(double_results[i])
                         : float_results[i] != right_float || double_results[i] != right)
            fail_msg("part %d is %a and %a, not %a", i, float_results[i], double_results[i], right);
    }
}

static void assert_condition(struct fixture *fixture, const char *condition, bool expected,
                             const char *options)
{
    build_program(fixture,
                  format_text(fixture, "#if (%s) != %d\n#error wrong\n#endif\n", condition, expected),
                  options);
}

static void has_builtin_knows_the_device(void **state)
{
    struct fixture *fixture = *state;
    bool is_gpu = fixture->type == CL_DEVICE_TYPE_GPU;
    static const char *const missing[] = {
        "__builtin_alloca",         "__builtin_malloc",   "__builtin_cbrtf", "malloc",
        "__builtin_return_address", "__builtin_sqrtf128", "__nvvm_mulhi_ll"};

    for (size_t i = 0; i < COUNT_OF(missing); i++)
        assert_condition(fixture, format_text(fixture, "__has_builtin(%s)", missing[i]), false, NULL);
    assert_condition(fixture, "__has_builtin(__builtin_bswap32) && __has_builtin(__builtin_sinf)", true,
                     NULL);
    assert_condition(fixture, "__has_builtin(__nvvm_read_ptx_sreg_warpsize)",
                     device_has(fixture->device, NEEDS_CUDA), NULL);
    assert_condition(fixture, "__has_builtin(read_pipe) || __has_builtin(enqueue_kernel)", !is_gpu,
                     "-cl-std=CL2.0");
}

static void macros_know_the_device_and_the_version(void **state)
{
    struct fixture *fixture = *state;
    bool is_gpu = fixture->type == CL_DEVICE_TYPE_GPU;
    const char *float_atomics =
        "defined cl_ext_float_atomics || defined __opencl_c_ext_fp32_global_atomic_add";

    assert_condition(fixture, "defined __NV_CL_C_VERSION", device_has(fixture->device, NEEDS_CUDA), NULL);
    assert_condition(fixture, float_atomics, false, NULL);
    assert_condition(fixture, float_atomics, true, "-cl-std=CL2.0");
    assert_condition(fixture, "defined cl_khr_depth_images", false, "-cl-std=CL1.1");
    assert_condition(fixture, "defined __opencl_c_pipes || defined __opencl_c_device_enqueue", !is_gpu,
                     "-cl-std=CL2.0");
}

static void cxx_can_enqueue_as_its_macro_says(void **state)
{
    static const char source[] = SOURCE(kernel void get(global int *out) {
        *out = __opencl_c_device_enqueue + (get_kernel_work_group_size(^{
                                            }) > 0);
    });

    assert_int_equal(answer(*state, source, "-cl-std=CLC++"), 2);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(required_group_size_must_fit_the_device),
                     ON_EACH_DEVICE(local_variables_must_fit_the_device),
                     ON_EACH_DEVICE(program_scope_variables_must_fit_the_device),
                     ON_EACH_DEVICE(kernel_too_large_to_inline_fails_the_build),
                     ON_EACH_DEVICE(operation_without_code_fails_the_build),
                     ON_EACH_DEVICE_WITH(clangs_maths_built_ins_work, NEEDS_DOUBLES),
                     ON_EACH_DEVICE_WITH(long_double_is_double, NEEDS_DOUBLES),
                     ON_EACH_DEVICE_WITH(integers_of_128_bits_convert, NEEDS_DOUBLES),
                     ON_EACH_DEVICE_WITH(complex_numbers_multiply_and_divide, NEEDS_DOUBLES),
                     ON_EACH_DEVICE(has_builtin_knows_the_device),
                     ON_EACH_DEVICE(macros_know_the_device_and_the_version),
                     ON_CPU(cxx_can_enqueue_as_its_macro_says));
}
