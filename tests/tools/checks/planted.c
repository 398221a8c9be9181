/* WEFT_CHECK finds each bug that is planted in data/, and nothing else.
 *
 * Every kernel there runs as 2 groups of 64. `in` is a read-only buffer of 128 zeros, `out` has 128 ints,
 * `table` 8 and `shared` 64; `none` is NULL and `n` is 128. A line that must be reported ends with
 *
 *     // finds KIND [ARGUMENT] [OFFSET/SIZE] [item GLOBAL-ID] [times COUNT] */
#include "support/support.h"

enum { COUNT = 128, GROUP_SIZE = 64, MAX_KERNELS = 64 };

static const char mark[] = "// finds ";

static char *read_source(struct fixture *fixture, const char *name)
{
    return read_file(fixture, built_path(fixture, format_text(fixture, "tests/data/checks/%s.cl", name)),
                     NULL);
}

static void run_kernels(struct fixture *fixture, cl_program program)
{
    static const int zeros[COUNT];
    cl_kernel kernels[MAX_KERNELS];
    cl_uint count = 0;
    cl_mem in = clCreateBuffer(fixture->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof zeros,
                               (void *)zeros, NULL);
    cl_mem out = make_guarded_buffer(fixture, sizeof zeros, NULL),
           table = make_guarded_buffer(fixture, 8 * sizeof(int), NULL);

    assert_ok(clCreateKernelsInProgram(program, MAX_KERNELS, kernels, &count));
    for (cl_uint i = 0; i < count; i++) {
        RUN_KERNEL(fixture, kernels[i], RANGE(COUNT, GROUP_SIZE), ARG(in), ARG(out), ARG(table),
                   ARG_LOCAL(GROUP_SIZE * sizeof(int)), ARG((cl_mem)NULL), ARG((int)COUNT));
        assert_ok(clReleaseKernel(kernels[i]));
    }
    assert_buffer(fixture, in, zeros, COUNT);
    assert_ok(clReleaseMemObject(in));
}

static void run_file(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    run_kernels(fixture,
                build_program(fixture, read_source(fixture, getenv("PLANTED_FILE")), "-cl-std=CL3.0"));
    fixture_close(fixture);
}

/* Runs the kernels of a file in data/ with checks on, and returns the report, which has a JSON object on each
 * line. */
static char *check_file(struct fixture *fixture, const char *name, const char *level)
{
    char *path = scratch_path(fixture, "report");
    write_file(path, "", 0);
    assert_succeeded(run_child(fixture, run_file,
                               STRINGS(format_text(fixture, "PLANTED_FILE=%s", name),
                                       format_text(fixture, "WEFT_CHECK=%s", level),
                                       format_text(fixture, "WEFT_REPORT=%s", path))));
    return read_file(fixture, path, NULL);
}

/* Returns the report's last record for a source line, which has the final count, or NULL if there is none. */
static char *find_record(struct fixture *fixture, const char *report, int line)
{
    const char *key = format_text(fixture, "\"line\":%d,", line), *found = NULL;
    for (const char *next = report; (next = strstr(next, key)); next++)
        found = next;
    while (found && found > report && found[-1] != '\n')
        found--;
    return found ? format_text(fixture, "%.*s", (int)strcspn(found, "\n"), found) : NULL;
}

static void assert_record(struct fixture *fixture, const char *record, char *expectations)
{
    char *rest = NULL;
    assert_contains(record, format_text(fixture, "\"kind\":\"%s\"", strtok_r(expectations, " ", &rest)));
    for (char *word; (word = strtok_r(NULL, " ", &rest));) {
        char *slash = strchr(word, '/');
        if (slash)
            word = format_text(fixture, "\"offset\":%.*s,\"size\":%s}", (int)(slash - word), word, slash + 1);
        else if (!strcmp(word, "item"))
            word = format_text(fixture, "\"work_item\":[%s,0,0]", strtok_r(NULL, " ", &rest));
        else if (!strcmp(word, "times"))
            word = format_text(fixture, "\"count\":%s,", strtok_r(NULL, " ", &rest));
        else
            word = format_text(fixture, "\"argument\":\"%s\"", word);
        assert_contains(record, word);
    }
}

/* Asserts that the report matches the "finds" comments of a file, and returns how many of those there are. */
static int assert_findings(struct fixture *fixture, const char *name, const char *level)
{
    const char *report = check_file(fixture, name, level);
    char *source = read_source(fixture, name);
    int line = 0, marks = 0;

    for (char *text; (text = strsep(&source, "\n"));) {
        char *record = find_record(fixture, report, ++line), *marked = strstr(text, mark);
        if (!record != !marked)
            fail_msg("%s.cl:%d: %s", name, line, record ? record : "nothing was reported");
        if (!marked)
            continue;
        assert_contains(record, format_text(fixture, "\"source\":\"%s\"", text));
        assert_record(fixture, record, marked + strlen(mark));
        marks++;
    }
    assert_null(find_record(fixture, report, 0));
    return marks;
}

static void bad_accesses_are_reported_and_not_performed(void **state)
{
    assert_int_equal(assert_findings(*state, "memory", "1"), 27);
}

static void races_barriers_and_divisions_are_reported(void **state)
{
    assert_int_equal(assert_findings(*state, "groups", "1"), 22);
}

static void bounds_alone_leave_out_the_other_checks(void **state)
{
    assert_findings(*state, "memory", "bounds");
    assert_string_equal(check_file(*state, "groups", "bounds"), "");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(bad_accesses_are_reported_and_not_performed),
                     ON_CPU(races_barriers_and_divisions_are_reported),
                     ON_CPU(bounds_alone_leave_out_the_other_checks));
}
