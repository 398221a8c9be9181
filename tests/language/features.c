/* Tests OpenCL C as real kernels use it, in each of its versions. */
#include "support/answers.h"

static void each_version_names_itself(void **state)
{
    static const struct {
        const char *options;
        int version;
    } cases[] = {{"", 120},
                 {"-cl-std=CL1.0", 100},
                 {"-cl-std=CL1.1", 110},
                 {"-cl-std=CL1.2", 120},
                 {"-cl-std=CL2.0", 200},
                 {"-cl-std=CL3.0", 300},
                 {"-cl-std=CL3.1", 310}};

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(
            answer(*state, source_giving(*state, "max(__OPENCL_C_VERSION__, 1)"), cases[i].options),
            cases[i].version);
}

static void plain_inline_functions_can_be_called(void **state)
{
    static const char source[] = SOURCE(
        inline int twice(int x) { return 2 * x; } inline __attribute__((noinline)) int next(int x) {
            return twice(x) + 1;
        } kernel void get(global int *out) { *out = next(next(*out + 1)); });

    assert_int_equal(answer(*state, source, NULL), 7);
    assert_int_equal(answer(*state, source, "-cl-opt-disable"), 7);
}

static void functions_may_be_named_like_the_c_library(void **state)
{
    static const char source[] = SOURCE(
        typedef struct { int v[300]; } big; __attribute__((noinline)) int memcpy(int x) { return x + 1; }
        __attribute__((noinline)) int memset(int x) { return x * 10; }
        __attribute__((noinline)) float floorf(float x) { return 500; } kernel void malloc(global int *out) {
            *out = -1;
        } kernel void get(global int *out) {
            big a = {0}, b;
            a.v[*out + 7] = 3;
            b = a;
            *out = memset(memcpy(b.v[*out + 7] + b.v[*out])) + floorf(*out) + floor(*out + 2.5f);
        });

    assert_int_equal(answer(*state, source, NULL), 542);
    assert_int_equal(answer(*state, source, "-cl-opt-disable"), 542);
}

static void pointers_convert_without_a_cast(void **state)
{
    static const char source[] = SOURCE(
        int second(float2 * pair) { return pair->y; } kernel void get(global int *out) {
            float4 all = (float4)(1, 2, 3, 4);
            float *one = &all;
            global uint *same = out;
            *same = second(&all) * 10 + one[3];
        });

    assert_int_equal(answer(*state, source, NULL), 24);
}

static void chained_comparison_is_a_warning(void **state)
{
    struct fixture *fixture = *state;
    const char *source = source_giving(fixture, "5 < *out <= 0");
    cl_program program = build_program(fixture, source, NULL);

    assert_int_equal(answer_of(fixture, program), 1);
    assert_contains(build_log(fixture, program), "warning: chained comparison");
    assert_string_equal(build_log(fixture, build_program(fixture, source, "-w")), "");
    assert_contains(failed_build_log(fixture, source, "-Werror"), "error: chained comparison");
}

static void kernel_calls_a_kernel_that_has_a_barrier(void **state)
{
    static const char source[] = SOURCE(
        typedef struct {
            int add;
            char tag;
        } step;
        kernel void inner(global int *out, local int *shared, step s) {
            int i = get_local_id(0);
            s.add += i;
            shared[i] = s.add;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = shared[3 - i];
        } kernel void outer(global int *out, local int *shared, step s) {
            inner(out, shared, s);
            out[get_local_id(0)] += s.add;
        });
    struct fixture *fixture = *state;
    struct {
        int add;
        char tag;
    } step = {10, 0};
    cl_program program = build_program(fixture, source, NULL);
    cl_mem out = make_buffer(fixture, 4 * sizeof(int), NULL);

    RUN_KERNEL(fixture, program_kernel(fixture, program, "inner"), RANGE(4, 4), ARG(out), ARG_LOCAL(16),
               ARG(step));
    assert_buffer(fixture, out, ((int[]){13, 12, 11, 10}), 4);
    RUN_KERNEL(fixture, program_kernel(fixture, program, "outer"), RANGE(4, 4), ARG(out), ARG_LOCAL(16),
               ARG(step));
    assert_buffer(fixture, out, ((int[]){23, 22, 21, 20}), 4);
}

static void program_scope_variables_belong_to_their_program(void **state)
{
    static const char source[] = SOURCE(
        int counts[3] = {5, 6, 7}, zero; global int *middle = &counts[1];
        kernel void add(int step) { *middle += step; } kernel void get(global int *out) {
            static int calls;
            *out = counts[1] + zero + 100 * calls++;
        });
    struct fixture *fixture = *state;
    cl_program first = build_program(fixture, source, "-cl-std=CL2.0"),
               second = build_program(fixture, source, "-cl-std=CL2.0");

    RUN_KERNEL(fixture, program_kernel(fixture, first, "add"), RANGE(1, 1), ARG(10));
    assert_int_equal(answer_of(fixture, first), 16);
    assert_int_equal(answer_of(fixture, first), 116);
    assert_int_equal(answer_of(fixture, second), 6);
}

static void program_scope_variables_are_aligned_as_asked(void **state)
{
    static const char source[] =
        SOURCE(char first = 1; int last[1024] __attribute__((aligned(4096))) = {[1023] = 5};
               kernel void get(global int *out) {
                   volatile size_t address = (size_t)last;
                   *out = address % 4096 + last[1023] + first;
               });

    assert_int_equal(answer(*state, source, "-cl-std=CL2.0"), 6);
}

static void constants_have_one_address_in_all_kernels(void **state)
{
    static const char source[] = SOURCE(
        constant int table[] = {7, 8}; struct { constant int *at; } cursors[1]; kernel void point(int index) {
            cursors->at = table + index;
        } kernel void get(global int *out) { *out = (cursors->at == table + 1) * 10 + *cursors->at; });
    struct fixture *fixture = *state;
    cl_program program = build_program(fixture, source, "-cl-std=CL2.0");

    RUN_KERNEL(fixture, program_kernel(fixture, program, "point"), RANGE(1, 1), ARG(1));
    assert_int_equal(answer_of(fixture, program), 18);
}

static void cxx_objects_may_have_destructors(void **state)
{
    static const char source[] = SOURCE(
        struct holder {
            int value;
            holder() : value(4)
            {
            }
            ~holder()
            {
                value = 0;
            }
        } held;
        kernel void get(global int *out) { *out = held.value; });

    assert_int_equal(answer(*state, source, "-cl-std=CLC++2021"), 4);
}

static void functions_may_lack_their_return(void **state)
{
    static const char source[] =
        SOURCE(int set(global int *out) { *out = 4; } kernel void get(global int *out) { set(out); });

    assert_int_equal(answer(*state, source, NULL), 4);
    assert_int_equal(answer(*state, source, "-cl-std=CLC++2021"), 4);
}

static void cxx_has_classes_templates_and_constructors(void **state)
{
    static const char source[] = SOURCE(
        template<typename T> struct counter {
            T value;
            counter(T first) : value(abs(first))
            {
            }
            T operator++()
            {
                return ++value;
            }
        };
        counter<int> calls(-40); namespace detail {
            template<int N> int power()
            {
                if constexpr (N)
                    return 2 * power<N - 1>();
                else
                    return 1;
            }
        } kernel void get(global int *out) {
            auto scale = [](int x) { return x * detail::power<3>(); };
            *out = scale(++calls) + __OPENCL_CPP_VERSION__;
        });

    assert_int_equal(answer(*state, source, "-cl-std=CLC++"), 41 * 8 + 100);
    assert_int_equal(answer(*state, source, "-cl-std=CLC++2021"), 41 * 8 + 202100);
}

static void only_a_function_can_be_a_kernel(void **state)
{
    static const char *const mistakes[] = {"kernel int value;", "kernel void no_parameters {}",
                                           "void f(kernel int x) {}", "typedef kernel int number;",
                                           "void f(void) { int kernel x; }"};

    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_contains(failed_build_log(*state, mistakes[i], NULL), "only a function can be a kernel");
}

static void only_unknown_extensions_draw_a_warning(void **state)
{
    struct fixture *fixture = *state;
    char names[4096], *rest = names, *source = "";

    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_EXTENSIONS, sizeof names, names, NULL));
    for (const char *name; (name = strtok_r(rest, " ", &rest));)
        source = format_text(fixture, "%s#pragma OPENCL EXTENSION %s : enable\n", source, name);
    assert_string_equal(build_log(fixture, build_program(fixture, source, "-cl-std=CL1.1")), "");
    assert_string_equal(build_log(fixture, build_program(fixture, source, NULL)), "");
    assert_string_equal(build_log(fixture, build_program(fixture, source, "-cl-std=CL3.0")), "");
    assert_contains(failed_build_log(fixture, "#pragma OPENCL EXTENSION cl_no_such : enable", "-Werror"),
                    "cl_no_such");
}

static void denormals_are_flushed_only_on_request(void **state)
{
    const char *source = source_giving(*state, "as_int(as_float(*out + 64) * (*out + 2))");

    assert_int_equal(answer(*state, source, "-cl-denorms-are-zero"), 0);
    assert_int_equal(answer(*state, source, NULL), 128);
}

static void halves_are_never_flushed(void **state)
{
    const char *source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                         "kernel void get(global int *out) { *out = as_short(as_half((short)(*out + 64)) * "
                         "(half)(*out + 2)); }";
    assert_int_equal(answer(*state, source, "-cl-denorms-are-zero"), 128);
}

/* Applications wrap host memory of any alignment, and cast pointers to wider types. */
static void misaligned_vectors_do_not_fault(void **state)
{
    static const char source[] = SOURCE(kernel void copy(global float *values, int shift) {
        volatile short bits[40];
        global float16 *wide = (global float16 *)(values + shift);
        vstorea_half16(wide[0], 0, (half *)bits + shift);
        wide[1] = vloada_half16(0, (half *)bits + shift) * wide[0];
    });
    struct fixture *fixture = *state;
    float values[33] = {0}, expected[33] = {0};

    for (int i = 1; i <= 16; i++) {
        expected[i] = values[i] = (float)i;
        expected[i + 16] = (float)(i * i);
    }
    cl_mem buffer = make_buffer(fixture, sizeof values, values);
    RUN_KERNEL(fixture, build_kernel(fixture, source, NULL), RANGE(1, 1), ARG(buffer), ARG(1));
    assert_buffer(fixture, buffer, expected, 33);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_CPU(misaligned_vectors_do_not_fault), ON_CPU(only_a_function_can_be_a_kernel),
        ON_CPU(chained_comparison_is_a_warning), ON_EACH_DEVICE(only_unknown_extensions_draw_a_warning),
        ON_EACH_DEVICE_WITH(denormals_are_flushed_only_on_request, NEEDS_DENORMALS),
        ON_EACH_DEVICE_WITH(halves_are_never_flushed, NEEDS_HALVES | NEEDS_DENORMALS),
        ON_EACH_DEVICE(each_version_names_itself), ON_EACH_DEVICE(plain_inline_functions_can_be_called),
        ON_EACH_DEVICE(functions_may_be_named_like_the_c_library),
        ON_EACH_DEVICE(pointers_convert_without_a_cast),
        ON_EACH_DEVICE(kernel_calls_a_kernel_that_has_a_barrier),
        ON_EACH_DEVICE(program_scope_variables_belong_to_their_program),
        ON_EACH_DEVICE(program_scope_variables_are_aligned_as_asked),
        ON_EACH_DEVICE(constants_have_one_address_in_all_kernels),
        ON_EACH_DEVICE(cxx_objects_may_have_destructors), ON_EACH_DEVICE(functions_may_lack_their_return),
        ON_EACH_DEVICE(cxx_has_classes_templates_and_constructors));
}
