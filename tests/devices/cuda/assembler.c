/* Checks the machine code that NVIDIA's assembler makes of Weft's PTX for each chip. No GPU is needed. */
#include "support/support.h"

#include <stdlib.h>

enum { INSTRUCTION_SIZE = 16 };

static bool is_installed(struct fixture *fixture, const char *program)
{
    return run_command(fixture, STRINGS(program, "--version"), NULL).status == 0;
}

static const char *disassembly(struct fixture *fixture, const char *source, int capability)
{
    const char *file = scratch_path(fixture, "kernel.cl"), *ptx = scratch_path(fixture, "kernel.ptx"),
               *cubin = scratch_path(fixture, "kernel.cubin");
    write_file(file, source, strlen(source));
    struct child child = run_command(
        fixture, STRINGS(built_path(fixture, "weft"), "explain", "--device", "gpu", "--emit", "ptx", file),
        STRINGS(format_text(fixture, "LD_LIBRARY_PATH=%s", built_path(fixture, "tests/mock")),
                format_text(fixture, "MOCK_CAPABILITY=%d", capability)));
    assert_succeeded(child);
    write_file(ptx, child.output, strlen(child.output));
    assert_succeeded(run_command(
        fixture, STRINGS("ptxas", "-arch", format_text(fixture, "sm_%d", capability), "-o", cubin, ptx),
        NULL));
    child = run_command(fixture, STRINGS("cuobjdump", "-sass", cubin), NULL);
    assert_succeeded(child);
    return child.output;
}

static void pairs_of_floats_are_not_fused(void **state)
{
    static const char source[] = "#pragma OPENCL FP_CONTRACT OFF\n"
                                 "kernel void k(global float2 *p) { p[0] = p[1] * p[2] + p[3]; }";
    static const int capabilities[] = {90, 100, 120};
    struct fixture *fixture = *state;
    if (!is_installed(fixture, "ptxas") || !is_installed(fixture, "cuobjdump"))
        skip();
    const char *chips = run_command(fixture, STRINGS("ptxas", "--help"), NULL).output;
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        if (!strstr(chips, format_text(fixture, "sm_%d", capabilities[i])))
            skip();
        const char *code = disassembly(fixture, source, capabilities[i]);
        if (strstr(code, "FFMA"))
            fail_msg("sm_%d fuses them:\n%s", capabilities[i], code);
        assert_contains(code, "FMUL");
        assert_contains(code, "FADD");
    }
}

/* Counts the addresses that a later branch leads to. Each line starts with its address, in a comment. */
static unsigned count_loop_starts(const char *code)
{
    bool is_start[1024] = {false};
    unsigned count = 0;
    for (const char *branch = code; (branch = strstr(branch + 1, " BRA"));) {
        const char *line = branch;
        while (line[-1] != '*' || line[-2] != '/')
            line--;
        unsigned long address = strtoul(line, NULL, 16), target = strtoul(strstr(branch, "0x"), NULL, 16);
        assert_true(target / INSTRUCTION_SIZE < COUNT_OF(is_start));
        count += target < address && !is_start[target / INSTRUCTION_SIZE];
        is_start[target / INSTRUCTION_SIZE] |= target < address;
    }
    return count;
}

static void nested_loops_stay_two_loops(void **state)
{
    static const char source[] = SOURCE(kernel void k(global uint * out, uint rounds) {
        uint x = get_global_id(0), sum = 0;
        _Pragma("unroll 1") for (uint i = 0; i < rounds; i++)
        {
            do
                x = 69069 * x + 1;
            while (x >> 30);
            sum += (i + 1) * x;
        }
        out[get_global_id(0)] = sum;
    });
    struct fixture *fixture = *state;
    if (!is_installed(fixture, "ptxas") || !is_installed(fixture, "cuobjdump"))
        skip();
    assert_int_equal(count_loop_starts(disassembly(fixture, source, 90)), 2);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_HOST(pairs_of_floats_are_not_fused),
                     ON_HOST(nested_loops_stay_two_loops));
}
