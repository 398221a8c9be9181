/* Turns a program's list of tests into cases, one for each device that a test applies to, and hands those to
 * cmocka. Every case gets a fixture of its own. */
#include "support/internal.h"

#include <fnmatch.h>

enum { EXIT_SKIPPED = 77, MAX_CASES = 1024 };

struct test_case {
    const struct test *test;
    struct device_choice device;
};

struct case_list {
    struct fixture *memory; /* Owns the cases and their names. */
    const char *pattern;
    struct CMUnitTest cases[MAX_CASES];
    size_t count;
};

static const struct {
    cl_device_type type;
    const char *name;
} device_types[] = {{CL_DEVICE_TYPE_CPU, "cpu"},
                    {CL_DEVICE_TYPE_GPU, "gpu"},
                    {CL_DEVICE_TYPE_ACCELERATOR, "accelerator"},
                    {CL_DEVICE_TYPE_CUSTOM, "custom"}};

static struct fixture *current_fixture;
static size_t completed_count;

static void run_case(void **state)
{
    const struct test_case *test_case = *state;
    const struct test *test = test_case->test;
    bool is_portable_case_on_cpu =
        test->types == CL_DEVICE_TYPE_ALL && test_case->device.type == CL_DEVICE_TYPE_CPU;

    kernel_folder = is_portable_case_on_cpu ? getenv("TEST_KERNELS") : NULL;
    chosen_device = test_case->device;
    current_fixture = fixture_open(chosen_device.type);
    assert_non_null(current_fixture);

    void *fixture = current_fixture;
    test->function(&fixture);
    completed_count++; /* A case that fails or calls skip() does not get here. */
}

static int close_fixture(void **state)
{
    (void)state;
    if (current_fixture)
        fixture_close(current_fixture);
    current_fixture = NULL;
    return 0;
}

static bool is_selected(const struct case_list *list, const char *name)
{
    return fnmatch(list->pattern, name, 0) == 0;
}

static void add_case(struct case_list *list, const char *name, struct test_case test_case)
{
    struct test_case *copy = host_memory(list->memory, sizeof *copy);

    assert_true(list->count < MAX_CASES);
    *copy = test_case;
    list->cases[list->count++] = (struct CMUnitTest){name, run_case, NULL, close_fixture, copy};
}

static void add_device_cases(struct case_list *list, const struct test *test, cl_device_type type,
                             const char *type_name)
{
    cl_device_id device;

    for (cl_uint index = 0; (device = find_device((struct device_choice){type, index})); index++) {
        const char *number = index ? format_text(list->memory, " #%u", index + 1) : "";
        const char *name = format_text(list->memory, "%s%s (%s)", test->name, number, type_name);

        if (is_selected(list, name)) {
            if (device_has(device, test->features))
                add_case(list, name, (struct test_case){test, {type, index}});
            else
                printf("[ LEFT OUT ] %s: the device lacks a feature that the test needs\n", name);
        }
        if (test->types != CL_DEVICE_TYPE_ALL)
            break; /* ON_CPU and ON_GPU mean the first device of the type. */
    }
}

static void add_cases(struct case_list *list, const struct test *test)
{
    const char *host_name = format_text(list->memory, "%s (host)", test->name);

    if (!test->types && is_selected(list, host_name))
        add_case(list, host_name, (struct test_case){.test = test});
    for (size_t i = 0; i < COUNT_OF(device_types); i++)
        if (test->types & device_types[i].type)
            add_device_cases(list, test, device_types[i].type, device_types[i].name);
}

int run_tests(int argc, char **argv, const struct test *tests, size_t count)
{
    static struct case_list list;

    child_dispatch(argc, argv);
    sandbox_enter();
    list.memory = fixture_open(0);
    list.pattern = argc > 1 ? argv[1] : "*";
    for (size_t i = 0; i < count; i++)
        add_cases(&list, &tests[i]);
    fflush(stdout);

    int failures = list.count ? _cmocka_run_group_tests(argv[0], list.cases, list.count, NULL, NULL) : 0;
    fixture_close(list.memory);
    sandbox_leave();
    if (failures)
        return EXIT_FAILURE;
    if (list.count == 0)
        printf("No case matches '%s' on this machine's devices.\n", list.pattern);
    return list.count > 0 && completed_count == list.count ? EXIT_SUCCESS : EXIT_SKIPPED;
}
