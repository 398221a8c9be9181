/* Tests that gdb and perf see kernels on the CPU. The program starts itself under gdb, on a stripped copy of
 * the library. */
#include "support/support.h"

#include <unistd.h>

static const char source[] = "int twice(int value)\n"
                             "{\n"
                             "    return 2 * value;\n" /* 3 */
                             "}\n"
                             "kernel void mirror(global int *out, float scale)\n"
                             "{\n"
                             "    local int tile[8];\n"
                             "    int id = get_global_id(0), own[2] = {id, -id};\n" /* 8 */
                             "    tile[id % 8] = 100 + id;\n"
                             "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                             "    int other = tile[7 - id % 8];\n" /* 11 */
                             "    float2 scaled = (float2)(other, id) * scale;\n"
                             "    out[id] = twice(other) + scaled.x + own[1];\n"
                             "}\n";

static void run_mirror(struct fixture *fixture, const char *options)
{
    int expected[16];
    for (int id = 0; id < 16; id++)
        expected[id] = (5 * (100 + (id ^ 7)) / 2) - id;
    cl_mem out = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, source, options), RANGE(16, 8), ARG(out), ARG(0.5F));
    assert_buffer(fixture, out, expected, 16);
}

static void code_for_the_debugger_is_right(void **state)
{
    run_mirror(*state, "-g");
}

static void built_ins_keep_to_their_target_for_the_debugger(void **state)
{
    struct fixture *fixture = *state;
    cl_mem cells = make_buffer(fixture, 2 * sizeof(float), (float[]){4, 0});
    const char *uses_maths = SOURCE(kernel void k(global float *cells) {
        cells[1] = rint(native_recip(cells[0]) * 8 + exp2(cells[0]) + sin(cells[1]));
    });
    RUN_KERNEL(fixture, build_kernel(fixture, uses_maths, "-g"), RANGE(1, 1), ARG(cells));
    assert_buffer(fixture, cells, ((float[]){4, 18}), 2);
}

static const char lanes_source[] =
    "kernel __attribute__((intel_reqd_sub_group_size(8))) void lanes(global int *out)\n"
    "{\n"
    "    int id = get_global_id(0), sum = 0;\n"
    "    for (int round = 0; round < id % 3; round++)\n"
    "        sum += sub_group_non_uniform_reduce_add(id);\n"
    "    int before = work_group_scan_exclusive_add(id);\n"
    "    out[id] = 1000 * sum + before;\n" /* 7 */
    "}\n";

/* The first sub-group's rounds have the sums 19 and 7, and the short second one's 29 and 19. */
static void sub_groups_for_the_debugger_are_right(void **state)
{
    struct fixture *fixture = *state;
    cl_mem out = make_buffer(fixture, sizeof(int[12]), NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, lanes_source, "-g -cl-std=CL3.0"), RANGE(12, 12), ARG(out));
    assert_buffer(fixture, out,
                  ((int[]){0, 19000, 26001, 3, 19006, 26010, 15, 19021, 48028, 36, 29045, 48055}), 12);
}

/* Runs the cases that match `pattern` under gdb, and asserts that its output has each of `parts`. */
static void check_under_gdb(struct fixture *fixture, const char *pattern, const char *steps,
                            const char *const *parts)
{
    char *commands = format_text(
        fixture, "set breakpoint pending on\nset debuginfod enabled off\n%scontinue\nquit $_exitcode\n",
        steps);
    char *script = scratch_path(fixture, "commands"), *library = scratch_path(fixture, "stripped/libweft.so");
    write_file(script, commands, strlen(commands));
    write_file(scratch_path(fixture, "stripped/weft.icd"), library, strlen(library));
    assert_succeeded(
        run_command(fixture, STRINGS("strip", "-o", library, built_path(fixture, "libweft.so")), NULL));

    struct child gdb =
        run_command(fixture,
                    STRINGS("gdb", "-nx", "-batch", "-x", script, "--args",
                            built_path(fixture, "tests/checks_debugger"), pattern),
                    STRINGS(format_text(fixture, "TEST_VENDORS=%s", scratch_path(fixture, "stripped")),
                            "WEFT_CPU_THREADS=1"));
    assert_succeeded(gdb);
    for (; *parts; parts++)
        assert_contains(gdb.output, *parts);
}

static void gdb_stops_steps_and_prints(void **state)
{
    check_under_gdb(
        *state, "code_for*(cpu)",
        "tbreak mirror\nrun\nbreak 11 if work_item.global_id[0] == 10\ncontinue\ndelete\nprint work_item\n"
        "print own\nprint tile\nnext\nnext\nprint scaled\nprint scale\nstep\nbacktrace 2\n",
        STRINGS("11\t    int other = tile[",
                "$1 = {global_id = {10, 0, 0}, local_id = {2, 0, 0}, group_id = {1, 0, 0}}", "$2 = {10, -10}",
                "$3 = {108, 109, 110, 111, 112, 113, 114, 115}", "$4 = {56.5, 5}", "$5 = 0.5",
                "twice (value=113)", " in mirror (out="));
}

static void gdb_sees_the_results_of_sub_group_functions(void **state)
{
    check_under_gdb(*state, "sub_groups_for*(cpu)",
                    "tbreak lanes\nrun\nbreak 7 if work_item.global_id[0] == 5\ncontinue\ndelete\nprint "
                    "sum\nprint before\n",
                    STRINGS("7\t    out[id] = ", "$1 = 26", "$2 = 10"));
}

static void read_own_perf_map(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    run_mirror(fixture, NULL);
    char *path = format_text(fixture, "/tmp/perf-%d.map", (int)getpid()),
         *map = read_file(fixture, path, NULL);
    assert_int_equal(unlink(path), 0);
    assert_true(strtoull(map, &map, 16) > 0 && strtoull(map, &map, 16) > 0);
    assert_contains(map, " mirror\n");
    fixture_close(fixture);
}

static void perf_map_names_the_kernel(void **state)
{
    assert_succeeded(run_child(*state, read_own_perf_map, STRINGS("WEFT_PERF=1")));
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(code_for_the_debugger_is_right),
                     ON_CPU(built_ins_keep_to_their_target_for_the_debugger),
                     ON_EACH_DEVICE(sub_groups_for_the_debugger_are_right),
                     ON_CPU(gdb_sees_the_results_of_sub_group_functions), ON_CPU(gdb_stops_steps_and_prints),
                     ON_CPU(perf_map_names_the_kernel));
}
