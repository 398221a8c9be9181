/* Tests the simpler code that kernels get when they exceed a budget of compile time. Each kernel repeats one
 * statement often enough to exceed the budget that its test names: see docs/vectoriser.md. */
#include "support/support.h"

#include <stdio.h>

enum { COUNT = 48, GROUP = 24, STATEMENT_SIZE = 200 };

/* Runs a kernel that starts with `x = id`, repeats `statement` with J defined as 0, 1 and so on, and stores
 * x. `in` holds 1024 words, of which word i is 7 * i + 1. */
static void check(struct fixture *fixture, int repeats, const char *statement, const cl_uint *expected)
{
    char *source = host_memory(fixture, (size_t)(repeats + 4) * STATEMENT_SIZE), *end = source;
    end += sprintf(end,
                   "#define JOIN(a, b) a##b\n#define LABEL(n) JOIN(label, n)\n#define STEP(J, NEXT) %s\n"
                   "kernel void k(global uint *out, global const uint *in) {\n"
                   "local uint shared[%d]; uint id = get_global_id(0), l = get_local_id(0), x = id, n = 0;\n",
                   statement, GROUP);
    for (int j = 0; j < repeats; j++)
        end += sprintf(end, "STEP(%d, %d)\n", j, (7 * j + 3) % repeats);
    sprintf(end, "done: out[id] = x; }");

    cl_uint words[1024];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = 7 * i + 1;
    cl_mem in = make_guarded_buffer(fixture, sizeof words, words);
    cl_mem out = make_guarded_buffer(fixture, COUNT * sizeof *expected, NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, source, ""), RANGE(COUNT, GROUP), ARG(out), ARG(in));
    assert_buffer(fixture, out, expected, COUNT);
}

/* Checks a statement that `step` models for one work-item at a time. */
static void check_steps(struct fixture *fixture, int repeats, const char *statement,
                        cl_uint (*step)(cl_uint x, cl_uint id, cl_uint j))
{
    cl_uint expected[COUNT];
    for (cl_uint id = 0; id < COUNT; id++) {
        expected[id] = id;
        for (int j = 0; j < repeats; j++)
            expected[id] = step(expected[id], id, j);
    }
    check(fixture, repeats, statement, expected);
}

static cl_uint word(cl_uint index)
{
    return 7 * index + 1;
}

static cl_uint step_arithmetic(cl_uint x, cl_uint id, cl_uint j)
{
    return (x ^ x >> 7) * (2 * j + 3) + id;
}

static void long_block_is_split(void **state)
{
    check_steps(*state, 800, "x = (x ^ x >> 7) * (2 * J + 3) + id;", step_arithmetic);
}

static cl_uint step_branch(cl_uint x, cl_uint id, cl_uint j)
{
    return x >> j % 5 & 1 ? 3 * x + word((x + j) & 1023) + id : x;
}

static void many_blocks_are_compiled_without_hoisting(void **state)
{
    check_steps(*state, 600, "if (x >> J % 5 & 1) x = 3 * x + in[(x + J) & 1023] + id;", step_branch);
}

static cl_uint step_loop(cl_uint x, cl_uint id, cl_uint j)
{
    for (cl_uint i = 0; i < ((id + j) & 3); i++)
        x = 3 * x + word(x & 1023);
    return x;
}

static void many_loops_are_compiled_without_loop_passes(void **state)
{
    check_steps(*state, 410, "for (uint i = 0; i < ((id + J) & 3); i++) x = 3 * x + in[x & 1023];",
                step_loop);
}

static cl_uint step_uniform_loop(cl_uint x, cl_uint id, cl_uint j)
{
    for (cl_uint i = 0; i < word(j % 2); i++)
        x = 3 * x + id;
    return x;
}

static void many_uniform_loops_are_compiled_without_optimisation(void **state)
{
    check_steps(*state, 410, "for (uint i = 0; i < in[J % 2]; i++) x = 3 * x + id;", step_uniform_loop);
}

static cl_uint step_rotation(cl_uint x, cl_uint id, cl_uint j)
{
    cl_uint sum = id;
    for (cl_uint i = 0; i < 32; i++)
        sum += (word((i + word(j % 2)) % 32) * x) ^ word(i);
    return sum;
}

/* Each of the four loops has two phis for each of the 32 components. */
static void many_phis_are_compiled_without_optimisation(void **state)
{
    check_steps(
        *state, 52,
        "{ uint16 a = vload16(0, in) * x, b = vload16(1, in) * x;"
        "for (uint p = 0; p < in[0]; p++) for (uint q = 0; q < in[0]; q++)"
        "for (uint r = 0; r < in[0]; r++) for (uint s = 0; s < in[J % 2]; s++) {"
        "uint first = a.s0; a = a.s123456789abcdef0; a.sf = b.s0; b = b.s123456789abcdef0; b.sf = first; }"
        "a = (a ^ vload16(0, in)) + (b ^ vload16(1, in)); x = id;"
        "uint4 sum = a.lo.lo + a.lo.hi + a.hi.lo + a.hi.hi; x += sum.x + sum.y + sum.z + sum.w; }",
        step_rotation);
}

static cl_uint step_pair(cl_uint x, cl_uint id, cl_uint j)
{
    cl_uint index = 2 * ((x + j) & 511);
    return (x + word(index)) * word(index + 1) + id;
}

static void many_scattered_accesses_become_gathers(void **state)
{
    check_steps(*state, 300,
                "{ uint2 v = ((global const uint2 *)in)[(x + J) & 511]; x = (x + v.x) * v.y + id; }",
                step_pair);
}

static cl_uint step_copy(cl_uint x, cl_uint id, cl_uint j)
{
    cl_uint byte = 61 * ((x + j) & 63) + id;
    return 3 * x + (word(byte / 4) >> 8 * (byte % 4) & 255);
}

static void many_block_copies_become_loops(void **state)
{
    check_steps(*state, 6,
                "{ struct text { uchar c[61]; } t = ((global const struct text *)in)[(x + J) & 63];"
                "x = 3 * x + t.c[id]; }",
                step_copy);
}

static void loops_with_many_entries_keep_them(void **state)
{
    enum { LABELS = 100 };
    cl_uint expected[COUNT];
    for (cl_uint id = 0; id < COUNT; id++) {
        cl_uint x = id;
        for (cl_uint j = 0, n = 0; j < LABELS && n <= 200; n++) {
            x = 5 * x + j;
            j = x & 64 ? (7 * j + 3) % LABELS : j + 1;
        }
        expected[id] = x;
    }
    check(*state, LABELS, "LABEL(J): x = 5 * x + J; if (++n > 200) goto done; if (x & 64) goto LABEL(NEXT);",
          expected);
}

static void many_barriers_are_compiled_without_optimisation(void **state)
{
    enum { ROUNDS = 520 };
    cl_uint x[COUNT], before[COUNT];
    for (cl_uint id = 0; id < COUNT; id++)
        x[id] = id;
    for (cl_uint j = 0; j < ROUNDS; j++) {
        for (cl_uint id = 0; id < COUNT; id++)
            before[id] = x[id];
        for (cl_uint id = 0; id < COUNT; id++)
            x[id] = 3 * x[id] + before[id / GROUP * GROUP + (id % GROUP ^ j % 8)] + j;
    }
    check(*state, ROUNDS,
          "shared[l] = x; barrier(CLK_LOCAL_MEM_FENCE); x = 3 * x + shared[l ^ J % 8] + J;"
          "barrier(CLK_LOCAL_MEM_FENCE);",
          x);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_CPU(long_block_is_split), ON_CPU(many_blocks_are_compiled_without_hoisting),
        ON_EACH_DEVICE(many_loops_are_compiled_without_loop_passes),
        ON_CPU(many_uniform_loops_are_compiled_without_optimisation),
        ON_CPU(many_phis_are_compiled_without_optimisation), ON_CPU(many_scattered_accesses_become_gathers),
        ON_CPU(many_block_copies_become_loops), ON_EACH_DEVICE(loops_with_many_entries_keep_them),
        ON_CPU(many_barriers_are_compiled_without_optimisation));
}
