/* Hands a list of tests to cmocka, each with a fixture of its own. */
#include "support/internal.h"

#include <fnmatch.h>

enum { EXIT_ALL_SKIPPED = 77 };

static struct fixture *current_fixture;
static const struct test *end_of_tests;
static size_t skipped_count;

static bool is_also_for_gpu(const struct test *test)
{
    return test + 1 < end_of_tests && test[1].function == test->function &&
           test[1].type == CL_DEVICE_TYPE_GPU;
}

static void run_on_fixture(void **state)
{
    const struct test *test = *state;

    kernel_folder = is_also_for_gpu(test) ? getenv("TEST_KERNELS") : NULL;
    current_fixture = fixture_open(test->type);
    if (!current_fixture && test->type == CL_DEVICE_TYPE_GPU) {
        skipped_count++;
        skip();
    }
    assert_non_null(current_fixture);

    void *fixture = current_fixture;
    skipped_count++; /* A test that calls skip() does not return here. */
    test->function(&fixture);
    skipped_count--;
}

static int close_fixture(void **state)
{
    (void)state;
    if (current_fixture)
        fixture_close(current_fixture);
    current_fixture = NULL;
    return 0;
}

int run_tests(int argc, char **argv, const struct test *tests, size_t count)
{
    child_dispatch(argc, argv);
    end_of_tests = tests + count;

    struct CMUnitTest selected[count];
    size_t selected_count = 0;
    for (size_t i = 0; i < count; i++)
        if (argc < 2 || fnmatch(argv[1], tests[i].name, 0) == 0)
            selected[selected_count++] =
                (struct CMUnitTest){tests[i].name, run_on_fixture, NULL, close_fixture, (void *)&tests[i]};

    sandbox_enter();
    int failures = _cmocka_run_group_tests(argv[0], selected, selected_count, NULL, NULL);
    sandbox_leave();
    if (failures)
        return EXIT_FAILURE;
    return skipped_count == selected_count ? EXIT_ALL_SKIPPED : EXIT_SUCCESS;
}
