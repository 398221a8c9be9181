/* Tests atomic updates whose old value is unused, which the CPU collects in a copy for each thread, and
 * additions by compare-and-swap. */
#include "support/objects.h"

enum { ITEMS = 1 << 16, FEW_BINS = 201, MANY_BINS = 300001 };

static const char update_source[] =
    "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
    "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n" SOURCE(
        kernel void k(global T *bins, global int *count, uint bin_count) {
            uint id = get_global_id(0), hash = id * 2654435761u;
            ulong value = hash * 0x9e3779b97f4a7c15ul;
            if (hash % 5 != 0 && (id < 30000 || hash % 7 == 0))
                UPDATE(bins + (hash >> 8) % bin_count, (T)(SPARSE));
            atomic_inc(count);
        });

enum operation { ADD, SUBTRACT, XOR, OR, AND, MINIMUM, MAXIMUM };
static const char *const names[] = {"add", "sub", "xor", "or", "and", "min", "max"};

struct update {
    const char *type;
    enum operation operation;
};

/* Both operands are in the high bits, so that one comparison serves both sizes. */
static uint64_t apply(struct update update, uint64_t a, uint64_t b)
{
    bool is_less = update.type[0] == 'u' ? a < b : (int64_t)a < (int64_t)b;
    const uint64_t results[] = {a + b, a - b, a ^ b, a | b, a & b, is_less ? a : b, is_less ? b : a};
    return results[update.operation];
}

static void check_update(struct fixture *fixture, cl_kernel kernel, struct update update, uint32_t bin_count)
{
    size_t size = strstr(update.type, "long") ? 8 : 4, shift = 64 - (8 * size);
    char *bins = host_memory(fixture, bin_count * size);
    for (size_t i = 0; i < bin_count * size; i++)
        bins[i] = (char)(i * 151 >> 2);
    cl_mem buffer = make_guarded_buffer(fixture, bin_count * size, bins);
    cl_mem count = make_guarded_buffer(fixture, sizeof(int), NULL);
    for (int round = 0; round < 2; round++) {
        RUN_KERNEL(fixture, kernel, RANGE(ITEMS, 0), ARG(buffer), ARG(count), ARG(bin_count));
        for (uint32_t id = 0; id < ITEMS; id++) {
            uint32_t hash = id * 2654435761U;
            uint64_t value = hash * UINT64_C(0x9e3779b97f4a7c15), old = 0, bit = UINT64_C(1) << (id >> 10);
            if (hash % 5 == 0 || (id >= 30000 && hash % 7 != 0))
                continue;
            value = update.operation == OR ? value & bit : update.operation == AND ? value | ~bit : value;
            char *bin = bins + ((hash >> 8) % bin_count * size);
            memcpy(&old, bin, size);
            old = apply(update, old << shift, value << shift) >> shift;
            memcpy(bin, &old, size);
        }
    }
    assert_buffer(fixture, buffer, bins, bin_count * size);
    assert_buffer(fixture, count, (int[]){2 * ITEMS}, 1);
}

/* The larger table does not fit in a copy. */
static void each_kind_of_update_reaches_the_buffer(void **state)
{
    static const struct update updates[] = {{"int", ADD},       {"ulong", ADD},   {"long", SUBTRACT},
                                            {"uint", XOR},      {"ulong", OR},    {"uint", AND},
                                            {"int", MINIMUM},   {"int", MAXIMUM}, {"uint", MINIMUM},
                                            {"ulong", MAXIMUM}, {"long", MINIMUM}};
    struct fixture *fixture = *state;
    for (const struct update *update = updates; update < updates + COUNT_OF(updates); update++) {
        char options[128];
        snprintf(options, sizeof options, "-DT=%s -DUPDATE=atom_%s -DSPARSE=value%s", update->type,
                 names[update->operation],
                 update->operation == OR    ? "&1ul<<(id>>10)"
                 : update->operation == AND ? "|~(1ul<<(id>>10))"
                                            : "");
        cl_kernel kernel = build_kernel(fixture, update_source, options);
        check_update(fixture, kernel, *update, FEW_BINS);
        check_update(fixture, kernel, *update, MANY_BINS);
    }
}

static void second_argument_for_the_same_buffer_sees_each_update(void **state)
{
    enum { COUNT = 4096 };
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global int *cells, global int *same, global int *seen) {
                         int id = get_global_id(0);
                         atomic_add(&cells[id], 5);
                         seen[id] = atomic_add(&same[id], 1);
                     }),
                     NULL);
    int expected[COUNT];
    for (int i = 0; i < COUNT; i++)
        expected[i] = 5;
    cl_mem cells = make_guarded_buffer(fixture, sizeof expected, NULL);
    cl_mem seen = make_guarded_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(COUNT, 0), ARG(cells), ARG(cells), ARG(seen));
    assert_buffer(fixture, seen, expected, COUNT);
}

/* Whole numbers add exactly in any order. Each old value is handed out once, so their sum is known too. */
static void additions_by_swap_lose_nothing(void **state)
{
    enum { BINS = 5, GROUP = 200, GROUPS = 8 };
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global float *totals, global int *tickets) {
                         local float sums[5];
                         int id = get_local_id(0);
                         if (id < 5)
                             sums[id] = -0.0f;
                         barrier(CLK_LOCAL_MEM_FENCE);
                         float old;
                         if (id % 8 != 3) {
                             do
                                 old = sums[id % 5];
                             while (atomic_cmpxchg((local uint *)&sums[id % 5], as_uint(old),
                                                   as_uint(old + id)) != as_uint(old));
                         }
                         barrier(CLK_LOCAL_MEM_FENCE);
                         global uint *total = (global uint *)totals + min(id, 5);
                         uint seen = *total, expected;
                         float addend = id < 5 ? sums[id] : 1;
                         do {
                             expected = seen;
                             seen = atomic_cmpxchg(total, expected, as_uint(addend + as_float(expected)));
                         } while (seen != expected);
                         if (id >= 5)
                             atomic_add(tickets, (int)as_float(expected));
                     }),
                     NULL);
    enum { TICKETS = GROUPS * (GROUP - BINS) };
    float expected[BINS + 1] = {[BINS] = TICKETS};
    for (int id = 0; id < GROUP; id++)
        expected[id % BINS] += id % 8 == 3 ? 0 : (float)(GROUPS * id);
    cl_mem totals = make_guarded_buffer(fixture, sizeof expected, NULL);
    cl_mem tickets = make_guarded_buffer(fixture, sizeof(int), NULL);
    RUN_KERNEL(fixture, kernel, RANGE((size_t)GROUPS * GROUP, GROUP), ARG(totals), ARG(tickets));
    assert_buffer(fixture, totals, expected, BINS + 1);
    assert_buffer(fixture, tickets, (int[]){TICKETS * (TICKETS - 1) / 2}, 1);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(each_kind_of_update_reaches_the_buffer),
                     ON_EACH_DEVICE(second_argument_for_the_same_buffer_sees_each_update),
                     ON_EACH_DEVICE(additions_by_swap_lose_nothing));
}
