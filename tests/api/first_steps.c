/* Tests the smallest programs that a new user writes. */
#include "support/support.h"

enum { COUNT = 1001 };

static const char scale_source[] = SOURCE(kernel void scale(global int *values, int factor, int count) {
    int i = get_global_id(0);
    if (i < count)
        values[i] *= factor;
});

static void bounds_guard_keeps_spare_work_items_out(void **state)
{
    struct fixture *fixture = *state;
    int values[COUNT], expected[COUNT];

    for (int i = 0; i < COUNT; i++) {
        values[i] = i;
        expected[i] = 3 * i;
    }
    cl_mem buffer = make_guarded_buffer(fixture, sizeof values, values);
    RUN_KERNEL(fixture, build_kernel(fixture, scale_source, NULL), RANGE(1024, 64), ARG(buffer), ARG(3),
               ARG(COUNT));
    assert_buffer(fixture, buffer, expected, COUNT);
}

static void build_broken_source(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);

    assert_contains(failed_build_log(fixture, "kernel void broken(void)\n{ missing = 1; }", NULL), ":2:3");
    fixture_close(fixture);
}

static void build_error_goes_to_the_log_alone(void **state)
{
    struct child child = run_child(*state, build_broken_source, NULL);

    assert_succeeded(child);
    assert_string_equal(child.output, "");
    assert_string_equal(child.errors, "");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(bounds_guard_keeps_spare_work_items_out),
                     ON_EACH_DEVICE(build_error_goes_to_the_log_alone));
}
