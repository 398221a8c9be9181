/* Tests cl_weft_cooperative_matrix against products that are worked out on the host. */
#include "support/objects.h"

#define PREAMBLE "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#include <weft_cooperative_matrix.h>\n"

enum { LINES = 16, STRIDE = 48, COUNT = STRIDE * STRIDE, LANES = 32 };

struct component {
    const char *name, *in_memory;
    size_t size;
};

static const struct component components[] = {
    [CL_COMPONENT_HALF_WEFT] = {"half", "half", 2},
    [CL_COMPONENT_BFLOAT16_WEFT] = {"bfloat16", "ushort", 2},
    [CL_COMPONENT_FLOAT_WEFT] = {"float", "float", 4},
    [CL_COMPONENT_CHAR_WEFT] = {"char", "char", 1},
    [CL_COMPONENT_UCHAR_WEFT] = {"uchar", "uchar", 1},
    [CL_COMPONENT_INT_WEFT] = {"int", "int", 4},
};

/* Stores a whole number that the type holds exactly. */
static void put(void *array, size_t index, cl_uint type, int64_t number)
{
    float real = (float)number;
    uint32_t bits = (uint32_t)number;
    if (type <= CL_COMPONENT_FLOAT_WEFT)
        memcpy(&bits, &real, sizeof bits);
    if (type == CL_COMPONENT_BFLOAT16_WEFT)
        bits >>= 16;
    if (type == CL_COMPONENT_HALF_WEFT && number)
        bits = (bits >> 16 & 0x8000) | (((bits & INT32_MAX) >> 13) - ((127 - 15) << 10));
    memcpy((char *)array + index * components[type].size, &bits, components[type].size);
}

/* A square of STRIDE by STRIDE random numbers, of which a matrix is the top left corner. */
struct square {
    int64_t numbers[COUNT];
    cl_mem buffer;
    void *bytes;
};

/* Bytes and integers take their whole range, and half of the integers lie close to its ends. Floating-point
 * numbers are so small that no sum is rounded. */
static int64_t random_number(cl_uint type)
{
    switch (type) {
    case CL_COMPONENT_CHAR_WEFT:  return random() % 256 - 128;
    case CL_COMPONENT_UCHAR_WEFT: return random() % 256;
    case CL_COMPONENT_INT_WEFT:   return (int32_t)((random() % 2 ? 1U << 31 : 0) + random() % 2000 - 1000);
    default:                      return random() % 15 - 7;
    }
}

static struct square *make_square(struct fixture *fixture, cl_uint type)
{
    struct square *square = host_memory(fixture, sizeof *square);
    square->bytes = host_memory(fixture, COUNT * components[type].size);
    for (size_t i = 0; i < COUNT; i++)
        put(square->bytes, i, type, square->numbers[i] = random_number(type));
    square->buffer = make_guarded_buffer(fixture, COUNT * components[type].size, square->bytes);
    return square;
}

static size_t place(int is_column_major, size_t row, size_t column)
{
    return is_column_major ? column * STRIDE + row : row * STRIDE + column;
}

static void assert_square(struct fixture *fixture, const struct square *square, cl_uint type)
{
    assert_buffer(fixture, square->buffer, (char *)square->bytes, COUNT * components[type].size);
}

/* The bits of `layouts` say which of A, B, C and the result are column-major. */
static void check_product(struct fixture *fixture, cl_kernel kernel, cl_cooperative_matrix_variant_weft form,
                          cl_int layouts, bool saturates)
{
    struct square *a = make_square(fixture, form.a_type), *b = make_square(fixture, form.b_type);
    struct square *c = make_square(fixture, form.accumulator_type);
    struct square *result = make_square(fixture, form.accumulator_type);
    RUN_KERNEL(fixture, kernel, RANGE(LANES, LANES), ARG(a->buffer), ARG(b->buffer), ARG(c->buffer),
               ARG(result->buffer), ARG(layouts));
    for (size_t row = 0; row < form.m; row++)
        for (size_t column = 0; column < form.n; column++) {
            int64_t sum = c->numbers[place(layouts & 4, row, column)];
            for (size_t k = 0; k < form.k; k++)
                sum += a->numbers[place(layouts & 1, row, k)] * b->numbers[place(layouts & 2, k, column)];
            put(result->bytes, place(layouts & 8, row, column), form.accumulator_type,
                saturates ? MAX(MIN(sum, INT32_MAX), INT32_MIN) : sum);
        }
    assert_square(fixture, result, form.accumulator_type);
}

/* With `through_local`, A and B are loaded from copies in local memory. */
static cl_kernel build_product(struct fixture *fixture, cl_cooperative_matrix_variant_weft form,
                               const char *suffix, bool through_local)
{
    static const char copies[] =
        SOURCE(local A near_a[48 * 48] __attribute__((aligned(16)));
               local B near_b[48 * 48] __attribute__((aligned(16)));
               event_t event = async_work_group_copy(near_a, far_a, 48 * 48, 0);
               async_work_group_copy(near_b, far_b, 48 * 48, event); wait_group_events(1, &event););
    const char *source = format_text(
        fixture,
        PREAMBLE
        "typedef %s A; typedef %s B; typedef %s C;\n"
        "kernel void k(global A *far_a, global B *far_b, global C *c, global C *result, int layouts) { %s\n"
        "    weft_coop_mat_a_%s a = weft_coop_mat_load_a(%s_a, layouts & 1, 48);\n"
        "    weft_coop_mat_b_%s b = weft_coop_mat_load_b(%s_b, layouts >> 1 & 1, 48);\n"
        "    weft_coop_mat_acc_%s sum = weft_coop_mat_load_acc(c, layouts >> 2 & 1, 48);\n"
        "    weft_coop_mat_store(result, weft_coop_mat_mul_add%s(a, b, sum), layouts >> 3, 48); }",
        components[form.a_type].in_memory, components[form.b_type].in_memory,
        components[form.accumulator_type].in_memory, through_local ? copies : "",
        components[form.a_type].name, through_local ? "near" : "far", components[form.b_type].name,
        through_local ? "near" : "far", components[form.accumulator_type].name, suffix);
    return build_kernel(fixture, source, NULL);
}

static void every_variant_multiplies_in_every_layout(void **state)
{
    struct fixture *fixture = *state;
    cl_cooperative_matrix_variant_weft forms[16];
    size_t size = 0;
    assert_ok(clGetDeviceInfo(fixture->device, CL_DEVICE_COOPERATIVE_MATRIX_VARIANTS_WEFT, sizeof forms,
                              forms, &size));
    assert_int_equal(size / sizeof *forms, 7);
    for (size_t i = 0; i < size / sizeof *forms; i++) {
        assert_int_equal(forms[i].sub_group_size, LANES);
        bool saturates = forms[i].a_type == CL_COMPONENT_CHAR_WEFT;
        cl_kernel kernel = build_product(fixture, forms[i], saturates ? "_sat" : "", i % 2 == 0);
        for (cl_int layouts = 0; layouts < 16; layouts++)
            check_product(fixture, kernel, forms[i], layouts, saturates);
    }
}

static void a_and_b_can_be_stored(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture,
                     PREAMBLE SOURCE(kernel void k(global ushort * from, global ushort * to,
                                                   global uchar * bytes, global uchar * out, int layout) {
                         const ushort *generic_from = from;
                         weft_coop_mat_store(to, weft_coop_mat_load_a(generic_from, layout, 48), !layout, 48);
                         weft_coop_mat_store(out, weft_coop_mat_load_b(bytes, layout, 48), !layout, 48);
                     }),
                     "-cl-std=CL3.0");
    for (cl_int layout = 0; layout < 2; layout++) {
        const cl_uint types[] = {CL_COMPONENT_BFLOAT16_WEFT, CL_COMPONENT_UCHAR_WEFT};
        struct square *from[2], *to[2];
        for (int i = 0; i < 2; i++) {
            from[i] = make_square(fixture, types[i]);
            to[i] = make_square(fixture, types[i]);
        }
        RUN_KERNEL(fixture, kernel, RANGE(LANES, LANES), ARG(from[0]->buffer), ARG(to[0]->buffer),
                   ARG(from[1]->buffer), ARG(to[1]->buffer), ARG(layout));
        for (int i = 0; i < 2; i++) {
            for (size_t row = 0; row < (i ? 32 : LINES); row++)
                for (size_t column = 0; column < LINES; column++)
                    put(to[i]->bytes, place(!layout, row, column), types[i],
                        from[i]->numbers[place(layout, row, column)]);
            assert_square(fixture, to[i], types[i]);
        }
    }
}

static const char scaling_source[] = PREAMBLE SOURCE(
    __attribute__((noinline)) weft_coop_mat_acc_half rectify(global float *in) {
        weft_coop_mat_acc_float m = weft_coop_mat_load_acc(in, WEFT_COOP_MAT_ROW_MAJOR, 48);
        return (weft_coop_mat_acc_half){convert_half8(fmax(m.elements * get_sub_group_size(), 0))};
    } kernel void k(global float *in, global half *out, int rows_apart) {
        uint first = get_sub_group_id() * rows_apart * 48;
        weft_coop_mat_store(out + first, rectify(in + first), WEFT_COOP_MAT_ROW_MAJOR, 48);
    });

static void each_sub_group_of_32_works_on_the_elements_of_its_matrix(void **state)
{
    struct fixture *fixture = *state;
    struct square *in = make_square(fixture, CL_COMPONENT_FLOAT_WEFT);
    struct square *out = make_square(fixture, CL_COMPONENT_HALF_WEFT);
    RUN_KERNEL(fixture, build_kernel(fixture, scaling_source, "-cl-std=CLC++2021"), RANGE(96, 96),
               ARG(in->buffer), ARG(out->buffer), ARG((cl_int)LINES));
    for (size_t i = 0; i < COUNT; i++)
        if (i % STRIDE < LINES)
            put(out->bytes, i, CL_COMPONENT_HALF_WEFT, MAX(in->numbers[i] * LANES, 0));
    assert_square(fixture, out, CL_COMPONENT_HALF_WEFT);
}

static void overrun_under_checks(cl_device_type type)
{
    struct fixture *fixture = fixture_open(type);
    cl_cooperative_matrix_variant_weft form = {
        16, 16, 16, CL_COMPONENT_HALF_WEFT, CL_COMPONENT_HALF_WEFT, CL_COMPONENT_FLOAT_WEFT, LANES, CL_FALSE};
    check_product(fixture, build_product(fixture, form, "", true), form, 0, false);
    fputs("no findings so far\n", stderr);
    RUN_KERNEL(fixture, build_kernel(fixture, scaling_source, "-cl-std=CL3.0"), RANGE(64, 64),
               ARG(make_square(fixture, CL_COMPONENT_FLOAT_WEFT)->buffer),
               ARG(make_square(fixture, CL_COMPONENT_HALF_WEFT)->buffer), ARG((cl_int)33));
    fixture_close(fixture);
}

static void checks_see_the_accesses_of_matrices(void **state)
{
    struct child child = run_child(*state, overrun_under_checks, STRINGS("WEFT_CHECK=1"));
    assert_ptr_equal(strstr(child.errors, "no findings so far"), child.errors);
    assert_contains(child.errors, "weft_coop_mat_load_acc(in");
}

static void wrong_uses_fail_the_build(void **state)
{
    assert_contains(failed_build_log(*state, PREAMBLE SOURCE(kernel void k(global char *p, global int *q) {
                        weft_coop_mat_b_char b = weft_coop_mat_load_b(p, 0, 16);
                        weft_coop_mat_mul_add(b, b, weft_coop_mat_load_acc(q, 0, 16));
                    }),
                                     NULL),
                    "no matching function");
    assert_contains(failed_build_log(*state,
                                     PREAMBLE SOURCE(__attribute__((
                                         intel_reqd_sub_group_size(16))) kernel void k(global int *p) {
                                         weft_coop_mat_store(p, weft_coop_mat_load_acc(p, 0, 16), 1, 16);
                                     }),
                                     NULL),
                    "cooperative matrices, which need sub-groups of 32");
}

int main(int argc, char **argv)
{
    return RUN_TESTS(
        argc, argv, ON_EACH_DEVICE_WITH(every_variant_multiplies_in_every_layout, NEEDS_MATRICES),
        ON_EACH_DEVICE_WITH(a_and_b_can_be_stored, NEEDS_MATRICES),
        ON_EACH_DEVICE_WITH(each_sub_group_of_32_works_on_the_elements_of_its_matrix, NEEDS_MATRICES),
        ON_EACH_DEVICE_WITH(checks_see_the_accesses_of_matrices, NEEDS_MATRICES),
        ON_EACH_DEVICE_WITH(wrong_uses_fail_the_build, NEEDS_MATRICES));
}
