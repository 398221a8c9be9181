/* Runs clinfo, which makes every query that it knows of the platform and its devices, and expects no
 * error. */
#include "support/support.h"

static void clinfo_meets_no_error(void **state)
{
    struct child child = run_command(*state, STRINGS("clinfo"), NULL);

    assert_succeeded(child);
    assert_contains(child.output, "cl_khr_fp64");
    assert_null(strstr(child.output, ": error "));
    assert_string_equal(child.errors, "");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(clinfo_meets_no_error));
}
