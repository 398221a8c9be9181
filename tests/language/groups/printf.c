/* Tests printf in kernels. */
#include "support/support.h"

static void run(cl_device_type type, const char *source, size_t count)
{
    struct fixture *fixture = fixture_open(type);
    RUN_KERNEL(fixture, build_kernel(fixture, source, NULL), RANGE(count, 0), ARG(-3));
    fixture_close(fixture);
}

static void print_conversions(cl_device_type type)
{
    run(type, SOURCE(kernel void k(int n) {
            printf("[%5d|%-5d|%+.3d|%#x|%hhu|%ld|%c|%%]\n", n, n, -n, 255, n, (long)n << 40, 'w');
            printf("[%.2f|%8.1e|%g|%5s|%.2s]\n", 1.5f * n, 12345.0f, INFINITY, "ab",
                   n < 0 ? "minus" : "plus");
            printf("[%v3hld|%.1v2hlf|%#v4hhx]\n", (int3)(n, 0, 1), (float2)(0.5f, n),
                   (uchar4)(1, 2, 254, 255));
            printf("[%d|%f]\n", 1.5f);
        }),
        1);
}

static void conversions_print_as_in_c(void **state)
{
    struct child child = run_child(*state, print_conversions, NULL);
    assert_succeeded(child);
    assert_string_equal(child.output, "[   -3|-3   |+003|0xff|253|-3298534883328|w|%]\n"
                                      "[-4.50| 1.2e+04|inf|   ab|mi]\n"
                                      "[-3,0,1|0.5,-3.0|0x1,0x2,0xfe,0xff]\n"
                                      "[%d|%f]\n");
}

static void print_from_some(cl_device_type type)
{
    run(type, SOURCE(kernel void k(int n) {
            if (get_global_id(0) % n == 7 || get_global_id(0) % 100 == 42)
                printf("<%03d>", (int)get_global_id(0));
        }),
        300);
}

static void only_the_work_items_that_call_it_print(void **state)
{
    struct child child = run_child(*state, print_from_some, NULL);
    assert_succeeded(child);
    assert_int_equal(strlen(child.output), 4 * strlen("<000>"));
    for (const char *const *part = STRINGS("<007>", "<042>", "<142>", "<242>"); *part; part++)
        assert_contains(child.output, *part);
}

enum { FLOOD = 1 << 21 };

static void print_too_much(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_mem successes = make_buffer(fixture, sizeof(int), NULL);
    const char *source = SOURCE(kernel void k(global int *successes) {
        if (printf("%d%d%d\n", 1, 2, 3) == 0)
            atomic_inc(successes);
    });
    RUN_KERNEL(fixture, build_kernel(fixture, source, NULL), RANGE(FLOOD, 0), ARG(successes));
    (void)fprintf(stderr, "%d", *(int *)read_buffer(fixture, successes));
    fixture_close(fixture);
}

static void full_buffer_drops_whole_calls_and_says_so(void **state)
{
    struct child child = run_child(*state, print_too_much, NULL);
    assert_succeeded(child);
    long successes = strtol(child.errors, NULL, 10);
    assert_in_range(successes, 1, FLOOD - 1);
    assert_int_equal(strlen(child.output), successes * strlen("123\n"));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(conversions_print_as_in_c),
                     ON_EACH_DEVICE(only_the_work_items_that_call_it_print),
                     ON_EACH_DEVICE(full_buffer_drops_whole_calls_and_says_so));
}
