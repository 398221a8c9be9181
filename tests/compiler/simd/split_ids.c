/* Tests kernels that take a flat id apart by division, whose vectors may follow the runs of one quotient. */
#include "support/objects.h"

enum { TERMS = 40, TABLE = 1 << 12, MOST_ITEMS = 1500 };

/* The loop makes following the runs pay. The indices stay inside the table for any signs of the parts. */
static const char source[] =
    SOURCE(kernel void k(global long *out, global const int *table, T start, T area, T side, int terms) {
        size_t item = get_global_id(0) - get_global_offset(0);
        T flat = get_global_id(0) + start, rest = flat % (T)AREA;
        T plane = flat / (T)AREA, row = rest / (T)SIDE, column = rest % (T)SIDE;
        global const int *by_column = table + 1024 + column, *by_row = table + (row & 1023);
        int sum = 0;
        for (int i = 0; i < terms; i++)
            sum += by_column[3 * i] * by_row[i];
        global long *own = out + (get_global_id(1) * get_global_size(0) + item);
        *own += sum + 1000003 * (long)(plane % 1000) + 1009 * (long)row + column + 7 * LOCAL;
    });

struct split {
    int64_t start, area, side;
};

struct integer_type {
    const char *name;
    unsigned bits;
    bool is_signed;
};

static __int128 wrapped(struct integer_type type, uint64_t value)
{
    uint64_t high = value << (64 - type.bits);
    return type.is_signed ? (__int128)((int64_t)high >> (64 - type.bits))
                          : (__int128)(high >> (64 - type.bits));
}

static int64_t expected_value(struct integer_type type, struct split split, const int *table, size_t id)
{
    __int128 flat = wrapped(type, id + (uint64_t)split.start), rest = flat % split.area;
    int64_t plane = (int64_t)(flat / split.area % 1000), row = (int64_t)(rest / split.side),
            column = (int64_t)(rest % split.side), sum = 0;
    for (int64_t i = 0; i < TERMS; i++)
        sum += (int64_t)table[1024 + column + (3 * i)] * table[(row & 1023) + i];
    return sum + (1000003 * plane) + (1009 * row) + column;
}

static void check(struct fixture *fixture, cl_kernel kernel, struct integer_type type, struct split split,
                  struct range range, bool adds_local_id)
{
    int table[TABLE];
    for (int i = 0; i < TABLE; i++)
        table[i] = (i * 37 % 101) - 50;
    int64_t expected[MOST_ITEMS];
    size_t length = range.global[0], count = length * MAX(range.global[1], 1);
    for (size_t i = 0; i < count; i++)
        expected[i] = expected_value(type, split, table, (i % length) + range.offset[0]) +
                      (adds_local_id ? 7 * (int64_t)(i % length % range.local[0]) : 0);
    cl_mem out = make_guarded_buffer(fixture, count * sizeof *expected, NULL);
    size_t size = type.bits / 8;
    RUN_KERNEL(fixture, kernel, range, ARG(out), ARG(make_guarded_buffer(fixture, sizeof table, table)),
               {size, &split.start}, {size, &split.area}, {size, &split.side}, ARG((int)TERMS));
    assert_buffer(fixture, out, expected, count);
}

static cl_kernel build_for(struct fixture *fixture, struct integer_type type, const char *definitions)
{
    char options[128];
    snprintf(options, sizeof options, "-cl-std=CL3.0 -DT=%s %s", type.name, definitions);
    return build_kernel(fixture, source, options);
}

static const struct integer_type types[] = {
    {"int", 32, true}, {"uint", 32, false}, {"long", 64, true}, {"ulong", 64, false}, {"short", 16, true}};

/* The flat id crosses zero, or the point at which its type wraps, and the runs have any length. */
static void parts_are_right_for_divisors_from_arguments(void **state)
{
    struct fixture *fixture = *state;
    for (const struct integer_type *type = types; type < types + COUNT_OF(types); type++) {
        int64_t greatest = INT64_MAX >> (64 - type->bits);
        const struct split splits[] = {{0, 49, 7},     {0, 1, 1},       {5, 1000, 333},
                                       {-300, 90, 17}, {-300, 256, 16}, {greatest - 500, 200, 60},
                                       {-100, -50, 9}, {-100, 50, -9}};
        cl_kernel kernel = build_for(fixture, *type, "-DAREA=area -DSIDE=side -DLOCAL=0");
        for (size_t i = 0; i < COUNT_OF(splits) - (type->is_signed ? 0 : 2); i++)
            check(fixture, kernel, *type, splits[i], RANGE(1024, 256), false);
    }
}

static void parts_are_right_for_constant_divisors(void **state)
{
    struct fixture *fixture = *state;
    for (const struct integer_type *type = types; type < types + 2; type++) {
        check(fixture, build_for(fixture, *type, "-DAREA=196 -DSIDE=14 -DLOCAL=0"), *type,
              (struct split){-77, 196, 14}, RANGE(1024, 256), false);
        check(fixture, build_for(fixture, *type, "-DAREA=512 -DSIDE=8 -DLOCAL=0"), *type,
              (struct split){-77, 512, 8}, RANGE(1024, 256), false);
    }
}

static void each_work_item_runs_once_in_any_range(void **state)
{
    static const struct range ranges[] = {{.global = {1001}, .local = {77}},
                                          {.global = {1000}, .local = {128}, .offset = {45}},
                                          {.global = {200, 6}, .local = {40, 3}}};
    struct fixture *fixture = *state;
    cl_kernel kernel = build_for(fixture, types[0], "-DAREA=area -DSIDE=side -DLOCAL=get_local_id(0)");
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        check(fixture, kernel, types[0], (struct split){0, 120, 20}, ranges[i], true);
}

/* Each view has three extents, and then a stride for each dimension of the input and of the output. */
static void views_with_strides_from_memory_are_copied(void **state)
{
    enum { CELLS = 3 * 5 * 150 };
    static const int64_t views[][9] = {{3, 5, 150, 750, 150, 1, 750, 150, 1},
                                       {3, 5, 150, 5, 1, 0, 750, 150, 1},
                                       {3, 150, 5, 750, 1, 150, 750, 5, 1},
                                       {5, 3, 150, 150, 750, 1, 1, 5, 15},
                                       {1, 2250, 1, 0, 1, 0, 0, 1, 0}};
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(
        fixture,
        SOURCE(kernel void k(global short *out, global const int *in, global const long *view, int rank) {
            long rest = get_global_id(0), from = 0, to = 0;
            for (int d = rank - 1; d >= 0; d--) {
                from += rest % view[d] * view[rank + d];
                to += rest % view[d] * view[2 * rank + d];
                rest /= view[d];
            }
            if (get_global_id(0) % 37 != 0)
                out[to] = in[from];
        }),
        NULL);
    int values[CELLS];
    for (int i = 0; i < CELLS; i++)
        values[i] = (7 * i) + 1;
    for (size_t n = 0; n < COUNT_OF(views); n++) {
        const int64_t *view = views[n];
        short expected[CELLS] = {0};
        for (int64_t id = 0; id < CELLS; id++) {
            int64_t x = id % view[2], y = id / view[2] % view[1], z = id / view[2] / view[1];
            if (id % 37 != 0)
                expected[(z * view[6]) + (y * view[7]) + (x * view[8])] =
                    (short)values[(z * view[3]) + (y * view[4]) + (x * view[5])];
        }
        cl_mem out = make_guarded_buffer(fixture, sizeof expected, NULL);
        RUN_KERNEL(fixture, kernel, RANGE(CELLS, 0), ARG(out),
                   ARG(make_guarded_buffer(fixture, sizeof values, values)),
                   ARG(make_buffer(fixture, sizeof views[n], view)), ARG(3));
        assert_buffer(fixture, out, expected, CELLS);
    }
}

/* The dividends of a vector lie on both sides of zero, or of the greatest int. */
static void index_of_64_bits_is_divided_whether_it_fits_in_32_or_not(void **state)
{
    enum { COUNT = 256, STEP = 3 };
    static const int64_t starts[] = {-100, INT32_MAX - 300, INT64_C(1) << 40},
                         divisors[] = {1, 49, -7, INT32_MAX, INT64_C(1) << 32};
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global long *out, long start, long step, long divisor) {
                         long id = get_global_id(0), index = start + id * step;
                         out[id] = index / divisor * 1000 + index % divisor;
                     }),
                     NULL);
    for (size_t n = 0; n < COUNT_OF(starts) * COUNT_OF(divisors); n++) {
        int64_t start = starts[n % COUNT_OF(starts)], divisor = divisors[n / COUNT_OF(starts)],
                expected[COUNT];
        for (int64_t id = 0; id < COUNT; id++)
            expected[id] = ((start + (id * STEP)) / divisor * 1000) + ((start + (id * STEP)) % divisor);
        cl_mem out = make_buffer(fixture, sizeof expected, NULL);
        RUN_KERNEL(fixture, kernel, RANGE(COUNT, 0), ARG(out), ARG(start), ARG((int64_t)STEP), ARG(divisor));
        assert_buffer(fixture, out, expected, COUNT);
    }
}

/* LLVM writes the conversion to uint as a mask, which is then one of the splits. */
static void index_that_wraps_at_32_bits_is_taken_apart(void **state)
{
    enum { COUNT = 1000, PITCH = 50, ROWS = 40 };
    const cl_uint start = UINT32_MAX - 95;
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(
        fixture, SOURCE(kernel void k(global int *out, global const int *in, ulong start, ulong length) {
            ulong id = get_global_id(0), flat = (uint)(id + start);
            out[id] = in[flat / length % 40 * 50 + flat % length] + in[id % 48];
        }),
        NULL);
    int values[ROWS * PITCH], expected[COUNT];
    for (int i = 0; i < ROWS * PITCH; i++)
        values[i] = 3 * i;
    for (cl_uint id = 0, flat = start; id < COUNT; id++, flat++)
        expected[id] = values[(flat / 48 % ROWS * PITCH) + (flat % 48)] + values[id % 48];
    cl_mem out = make_guarded_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(COUNT, 0), ARG(out),
               ARG(make_guarded_buffer(fixture, sizeof values, values)), ARG((cl_ulong)start),
               ARG((cl_ulong)48));
    assert_buffer(fixture, out, expected, COUNT);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(parts_are_right_for_divisors_from_arguments),
                     ON_EACH_DEVICE(parts_are_right_for_constant_divisors),
                     ON_EACH_DEVICE(each_work_item_runs_once_in_any_range),
                     ON_EACH_DEVICE(views_with_strides_from_memory_are_copied),
                     ON_EACH_DEVICE(index_that_wraps_at_32_bits_is_taken_apart),
                     ON_EACH_DEVICE(index_of_64_bits_is_divided_whether_it_fits_in_32_or_not));
}
