/* Tests that input at a stated limit works, and that input past it is refused with a message, quickly and in
 * little memory. */
#include "support/heap.h"
#include "support/support.h"

#include <sys/resource.h>

enum { MEMORY_CAP_MIB = 3072, TIME_CAP_S = 60 };

static char *repeat(struct fixture *fixture, const char *text, size_t count)
{
    size_t length = strlen(text);
    char *result = host_memory(fixture, length * count + 1);

    for (size_t i = 0; i < count; i++)
        memcpy(result + i * length, text, length + 1);
    return result;
}

static char *in_kernel(struct fixture *fixture, const char *before, const char *middle, const char *after)
{
    return format_text(fixture, "kernel void k(global int *p) { int x = *p; %s%s%s; }", before, middle,
                       after);
}

static void assert_refused(struct fixture *fixture, const char *source, const char *reason)
{
    assert_contains(failed_build_log(fixture, source, NULL), reason);
}

static struct fixture *open_capped(cl_device_type type)
{
    assert_int_equal(setrlimit(RLIMIT_CPU, &(struct rlimit){TIME_CAP_S, TIME_CAP_S}), 0);
    return fixture_open(type);
}

static void close_capped(struct fixture *fixture)
{
    struct rusage usage;

    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    assert_in_range(usage.ru_maxrss >> 10, 0, MEMORY_CAP_MIB);
    build_kernel(fixture, "kernel void still_works(void) {}", NULL);
    fixture_close(fixture);
}

static void build_deep_sources(cl_device_type type)
{
    enum { DEPTH = 1000000 };
    struct fixture *fixture = open_capped(type);

    assert_refused(fixture, in_kernel(fixture, repeat(fixture, "(", DEPTH), "x", repeat(fixture, ")", DEPTH)),
                   "nest");
    assert_refused(fixture, in_kernel(fixture, repeat(fixture, "{", DEPTH), "", repeat(fixture, "}", DEPTH)),
                   "nest");
    assert_refused(fixture, in_kernel(fixture, "*p = ", repeat(fixture, "~\n", DEPTH), "x"), "limit");
    assert_refused(fixture, in_kernel(fixture, repeat(fixture, "if (1); else\n", DEPTH), "x--", ""), "limit");
    assert_refused(fixture, in_kernel(fixture, "*p = x", repeat(fixture, "\n+ x", DEPTH), ""),
                   "limit of 100000 operators");
    assert_refused(fixture, in_kernel(fixture, "x++", repeat(fixture, ",\nx", DEPTH), ""),
                   "limit of 100000 operators");
    assert_refused(fixture, in_kernel(fixture, "int ", repeat(fixture, "*\n", DEPTH), "q"), "limit");
    assert_refused(fixture, format_text(fixture, "#if %s1\n#endif", repeat(fixture, "!", 4 * DEPTH)),
                   "limit");
    close_capped(fixture);
}

static void deep_nesting_is_refused(void **state)
{
    assert_succeeded(run_child(*state, build_deep_sources, NULL));
}

/* Defines M0 as `base`, and each further M as two of the one before. */
static char *doubling_macros(struct fixture *fixture, const char *base)
{
    char *text = format_text(fixture, "#define M0 %s\n", base);

    for (int i = 1; i <= 50; i++)
        text = format_text(fixture, "%s#define M%d M%d M%d\n", text, i, i - 1, i - 1);
    return text;
}

static void build_exploding_sources(cl_device_type type)
{
    struct fixture *fixture = open_capped(type);
    const char *opened = repeat(fixture, "D(", 50), *closed = repeat(fixture, ")", 50);

    assert_refused(fixture, format_text(fixture, "%sM50", doubling_macros(fixture, "")), "limit");
    assert_refused(fixture, format_text(fixture, "%svoid f(void) { M50 }", doubling_macros(fixture, ";")),
                   "8 million tokens");
    assert_refused(fixture, format_text(fixture, "#define D(x) x x\n%s;%s", opened, closed), "limit");
    assert_refused(fixture,
                   format_text(fixture, "#define P(x) x##x\n#define D(x) P(x)\nint %sa%s;", opened, closed),
                   "limit");
    close_capped(fixture);
}

static void endless_expansion_is_refused(void **state)
{
    assert_succeeded(run_child(*state, build_exploding_sources, NULL));
}

static size_t allocated_bytes(void)
{
    struct heap_use heap = heap_use();

    return heap.in_blocks + heap.in_mappings;
}

static void refused_builds_free_their_memory(void **state)
{
    struct fixture *fixture = *state;
    const char *macros = doubling_macros(fixture, "x +");
    const char *sources[] = {
        format_text(fixture, "%s#define SAME(x) x\nint a = SAME(M50);", macros),
        format_text(fixture, "%s#define MANY(x) %s\n#if MANY(M50)\n#endif", macros,
                    repeat(fixture, "x ", 1000)),
        format_text(fixture, "int a[] = {%s %s1};", repeat(fixture, "1,", 500000),
                    repeat(fixture, "~\n", 100000)),
    };

    build_program(fixture, "kernel void first(void) {}", NULL);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        size_t before = allocated_bytes();
        assert_refused(fixture, sources[i], "limit");
        assert_in_range(allocated_bytes(), 0, before + (2 << 20));
    }
}

static int run_on(struct fixture *fixture, const char *source, int value)
{
    cl_mem buffer = make_buffer(fixture, sizeof value, &value);

    RUN_KERNEL(fixture, build_kernel(fixture, source, NULL), RANGE(1, 1), ARG(buffer));
    return *(int *)read_buffer(fixture, buffer);
}

static void large_and_deep_sources_within_the_limits_work(void **state)
{
    struct fixture *fixture = *state;

    assert_int_equal(run_on(fixture, in_kernel(fixture, "*p = 0", repeat(fixture, " + 1", 99000), " + x"), 5),
                     99005);
    assert_int_equal(run_on(fixture,
                            in_kernel(fixture, "*p = ", repeat(fixture, "(1 + ", 1000),
                                      format_text(fixture, "x%s", repeat(fixture, ")", 1000))),
                            5),
                     1005);
    assert_int_equal(
        run_on(fixture,
               format_text(fixture, "constant int t[] = {%s 7}; kernel void k(global int *p) { *p = t[*p]; }",
                           repeat(fixture, "-1,", 200000)),
               200000),
        7);
    build_program(fixture, in_kernel(fixture, "*p = x", repeat(fixture, " ^ x", 99000), ""), NULL);
    build_program(fixture, in_kernel(fixture, repeat(fixture, "if (x) x++; else\n", 5000), "*p = x", ""),
                  NULL);
}

static void oversized_source_and_options_are_refused(void **state)
{
    struct fixture *fixture = *state;
    const char *source = "kernel void k(void) {}";
    cl_program program = clCreateProgramWithSource(fixture->context, 1, &source, NULL, NULL);

    assert_refused(fixture, repeat(fixture, "        ", (8 << 20) + 1), "limit of 64 MiB");
    assert_status(clBuildProgram(program, 0, NULL, repeat(fixture, " -DA", (1 << 18) + 1), NULL, NULL),
                  CL_INVALID_BUILD_OPTIONS);
    assert_contains(build_log(fixture, program), "limit of 1048576 bytes");
    assert_ok(clReleaseProgram(program));
}

static void oversized_arguments_are_refused(void **state)
{
    assert_refused(*state, "struct s { char c[16385]; }; kernel void k(struct s a) {}",
                   "limit of 16384 bytes");
}

static void oversized_local_memory_is_refused(void **state)
{
    struct fixture *fixture = *state;
    cl_ulong most = 0;
    size_t one = 1;

    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof most, &most, NULL));
    cl_kernel kernel =
        build_kernel(fixture, "kernel void k(local char *a, local char *b) { *a = *b; }", NULL);
    RUN_KERNEL(fixture, kernel, RANGE(1, 1), ARG_LOCAL(most / 2), ARG_LOCAL(most / 2));
    const size_t sizes[] = {most / 2 + 1, SIZE_MAX / 2 + 1, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        SET_ARGUMENTS(kernel, ARG_LOCAL(sizes[i]), ARG_LOCAL(sizes[i]));
        assert_status(clEnqueueNDRangeKernel(fixture->queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL),
                      CL_OUT_OF_RESOURCES);
        assert_contains(fixture->message, "local memory");
    }
}

static void oversized_private_memory_is_refused(void **state)
{
    assert_refused(*state, "kernel void k(global int *p) { int a[1L << 36]; a[p[0]] = 1; p[0] = a[p[1]]; }",
                   "limit of 256 MiB");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_CPU(deep_nesting_is_refused), ON_CPU(endless_expansion_is_refused),
        ON_CPU(refused_builds_free_their_memory), ON_CPU(large_and_deep_sources_within_the_limits_work),
        ON_CPU(oversized_source_and_options_are_refused), ON_CPU(oversized_arguments_are_refused),
        ON_EACH_DEVICE(oversized_local_memory_is_refused), ON_CPU(oversized_private_memory_is_refused));
}
