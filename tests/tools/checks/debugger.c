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

static void gdb_stops_steps_and_prints(void **state)
{
    static const char commands[] = "set breakpoint pending on\n"
                                   "set debuginfod enabled off\n"
                                   "tbreak mirror\n"
                                   "run\n"
                                   "break 11 if work_item.global_id[0] == 10\n"
                                   "continue\n"
                                   "delete\n"
                                   "print work_item\n"
                                   "print own\n"
                                   "print tile\n"
                                   "next\n"
                                   "next\n"
                                   "print scaled\n"
                                   "print scale\n"
                                   "step\n"
                                   "backtrace 2\n"
                                   "continue\n"
                                   "quit $_exitcode\n";
    struct fixture *fixture = *state;
    char *script = scratch_path(fixture, "commands"), *library = scratch_path(fixture, "stripped/libweft.so");
    write_file(script, commands, strlen(commands));
    write_file(scratch_path(fixture, "stripped/weft.icd"), library, strlen(library));
    assert_succeeded(
        run_command(fixture, STRINGS("strip", "-o", library, built_path(fixture, "libweft.so")), NULL));

    struct child gdb =
        run_command(fixture,
                    STRINGS("gdb", "-nx", "-batch", "-x", script, "--args",
                            built_path(fixture, "tests/checks_debugger"), "code_for*(cpu)"),
                    STRINGS(format_text(fixture, "TEST_VENDORS=%s", scratch_path(fixture, "stripped")),
                            "WEFT_CPU_THREADS=1"));
    assert_succeeded(gdb);
    for (const char *const *part =
             STRINGS("11\t    int other = tile[",
                     "$1 = {global_id = {10, 0, 0}, local_id = {2, 0, 0}, group_id = {1, 0, 0}}",
                     "$2 = {10, -10}", "$3 = {108, 109, 110, 111, 112, 113, 114, 115}", "$4 = {56.5, 5}",
                     "$5 = 0.5", "twice (value=113)", " in mirror (out=");
         *part; part++)
        assert_contains(gdb.output, *part);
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
                     ON_CPU(gdb_stops_steps_and_prints), ON_CPU(perf_map_names_the_kernel));
}
