/* Tests conditions that join a comparison of each component of a vector. */
#include "support/support.h"

enum { ITEMS = 256, MOST_COMPONENTS = 16 };

/* The last two conditions look like the others, but pair different components, or leave one out. */
static const char source[] =
    "#define EIGHT(F, J) F(0) J F(1) J F(2) J F(3) J F(4) J F(5) J F(6) J F(7)\n"
    "#if N == 8\n"
    "#define EACH EIGHT\n"
    "#else\n"
    "#define EACH(F, J) EIGHT(F, J) J F(8) J F(9) J F(10) J F(11) J F(12) J F(13) J F(14) J F(15)\n"
    "#endif\n"
    "#define EQUAL(i) (a[i] == b[i])\n"
    "#define AT_MOST(i) (a[i] <= b[i])\n"
    "#define ABOVE(i) (limit < a[i])\n"
    "#define DIFFERS(i) (a[i] != 0)\n"
    "#define CROSSED(i) (a[i] == b[i ^ 1])\n"
    "#define NOT_LAST(i) (a[i % (N - 1)] == b[i % (N - 1)])\n"
    "#define JOIN(a, b) a##b\n"
    "#define PASTE(a, b) JOIN(a, b)\n"
    "#define LOAD(p) PASTE(convert_, PASTE(T, N))(PASTE(vload, N)(get_global_id(0), p))\n"
    "kernel void k(global const int *left, global const int *right, global int *out) {\n"
    "    PASTE(T, N) a = LOAD(left), b = LOAD(right);\n"
    "    T limit = 20 + get_global_id(0) % 8;\n"
    "    out += 6 * get_global_id(0);\n"
    "    if (EACH(EQUAL, ||)) out[0] = 1;\n"
    "    if (EACH(AT_MOST, &&)) out[1] = 1;\n"
    "    if (EACH(ABOVE, |)) out[2] = 1;\n"
    "    if (EACH(DIFFERS, &)) out[3] = 1;\n"
    "    if (EACH(CROSSED, ||)) out[4] = 1;\n"
    "    if (EACH(NOT_LAST, ||)) out[5] = 1;\n"
    "}\n";

enum { CONDITIONS = 6 };

static void model(const cl_int *a, const cl_int *b, int count, int limit, cl_int *results)
{
    results[1] = results[3] = 1;
    for (int i = 0; i < count; i++) {
        results[0] |= a[i] == b[i];
        results[1] &= a[i] <= b[i];
        results[2] |= limit < a[i];
        results[3] &= a[i] != 0;
        results[4] |= a[i] == b[i ^ 1];
        results[5] |= i < count - 1 && a[i] == b[i];
    }
}

/* In each work-item, one component decides a condition. The work-items cover every component. */
static void check_type(struct fixture *fixture, const char *type, size_t count)
{
    cl_int left[ITEMS * MOST_COMPONENTS] = {0}, right[ITEMS * MOST_COMPONENTS] = {0};
    cl_int expected[ITEMS * CONDITIONS] = {0};
    for (size_t item = 0; item < ITEMS; item++) {
        cl_int *a = left + item * count, *b = right + item * count;
        for (size_t i = 0; i < count; i++) {
            a[i] = (cl_int)i + 1;
            b[i] = (cl_int)i + 40;
        }
        size_t at = item / 5 % count;
        a[at] = (cl_int[]){a[at], b[at], b[at ^ 1], 0, 100}[item % 5];
        model(a, b, (int)count, 20 + (int)(item % 8), expected + item * CONDITIONS);
    }
    cl_kernel kernel = build_kernel(fixture, source, format_text(fixture, "-DT=%s -DN=%zu", type, count));
    cl_mem out = make_buffer(fixture, sizeof expected, (cl_int[COUNT_OF(expected)]){0});
    RUN_KERNEL(fixture, kernel, RANGE(ITEMS, 64), ARG(make_buffer(fixture, sizeof left, left)),
               ARG(make_buffer(fixture, sizeof right, right)), ARG(out));
    assert_buffer(fixture, out, expected, COUNT_OF(expected));
}

static void any_component_can_decide(void **state)
{
    struct fixture *fixture = *state;
    static const char *const types[] = {"uchar", "short", "uint", "long", "float"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        check_type(fixture, types[i], 8);
        check_type(fixture, types[i], 16);
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(any_component_can_decide));
}
