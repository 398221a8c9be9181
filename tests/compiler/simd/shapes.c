/* Tests ranges that the CPU regroups into other work-group shapes, and loops that it unrolls along rows. */
#include "support/objects.h"

#include <time.h>

enum { PITCH = 301, CELLS = PITCH * PITCH };

static const char across_source[] = SOURCE(kernel void k(global int *cells, int pitch) {
    int i = get_global_id(0), j = get_global_id(1);
    cells[i * pitch + j] += 1000 * i + j + 1;
});

static void assert_visits(struct fixture *fixture, cl_mem buffer, struct range range, int times)
{
    int *expected = host_memory(fixture, CELLS * sizeof(int));
    for (size_t i = range.offset[0]; i < range.offset[0] + range.global[0]; i++)
        for (size_t j = range.offset[1]; j < range.offset[1] + range.global[1]; j++)
            expected[(i * PITCH) + j] = (int)((unsigned)times * ((1000 * i) + j + 1));
    assert_buffer(fixture, buffer, expected, CELLS);
}

static void each_cell_is_visited_once_when_rows_follow_the_second_id(void **state)
{
    static const struct range ranges[] = {{.global = {256, 256}},
                                          {.global = {256, 256}, .local = {16, 16}},
                                          {.global = {301, 301}},
                                          {.global = {7, 299}, .offset = {290, 2}},
                                          {.global = {48, 272}, .local = {16, 16}, .offset = {3, 29}},
                                          {.global = {300, 1}, .offset = {1, 300}},
                                          {.global = {100, 37}, .local = {16, 16}}};
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, across_source, "-cl-std=CL3.0");
    for (const struct range *range = ranges; range < ranges + COUNT_OF(ranges); range++) {
        cl_mem buffer = make_guarded_buffer(fixture, CELLS * sizeof(int), NULL);
        RUN_KERNEL(fixture, kernel, *range, ARG(buffer), ARG((int)PITCH));
        assert_visits(fixture, buffer, *range, 1);
    }
}

/* These ranges are large enough that the CPU regroups them into square groups. */
static void transposing_kernel_visits_each_cell_once(void **state)
{
    enum { SIDE = 1543, AREA = SIDE * SIDE };
    static const struct range ranges[] = {{.global = {1536, 1536}, .local = {256, 1}},
                                          {.global = {SIDE, SIDE}},
                                          {.global = {1480, 1500}, .local = {8, 2}, .offset = {63, 3}}};
    struct fixture *fixture = *state;
    cl_kernel kernel =
        build_kernel(fixture, SOURCE(kernel void k(global int *cells, global const int *in, int side) {
                         int i = get_global_id(0), j = get_global_id(1);
                         cells[i * side + j] += in[j * side + i];
                     }),
                     NULL);
    int *values = host_memory(fixture, AREA * sizeof(int));
    for (int cell = 0; cell < AREA; cell++)
        values[cell] = cell + 1;
    cl_mem in = make_guarded_buffer(fixture, AREA * sizeof(int), values);
    for (const struct range *range = ranges; range < ranges + COUNT_OF(ranges); range++) {
        int *expected = host_memory(fixture, AREA * sizeof(int));
        for (size_t i = range->offset[0]; i < range->offset[0] + range->global[0]; i++)
            for (size_t j = range->offset[1]; j < range->offset[1] + range->global[1]; j++)
                expected[(i * SIDE) + j] = values[(j * SIDE) + i];
        cl_mem buffer = make_guarded_buffer(fixture, AREA * sizeof(int), NULL);
        RUN_KERNEL(fixture, kernel, *range, ARG(buffer), ARG(in), ARG((int)SIDE));
        assert_buffer(fixture, buffer, expected, AREA);
    }
}

/* Once a kernel has run for a while, the tuner alternates between candidates with other group shapes. */
static void replayed_launch_stays_whole_while_candidates_alternate(void **state)
{
    struct fixture *fixture = *state;
    struct range range = {.global = {288, 272}, .local = {16, 16}, .offset = {3, 29}};
    cl_mem buffer = make_buffer(fixture, CELLS * sizeof(int), NULL);
    cl_kernel kernel =
        SET_ARGUMENTS(build_kernel(fixture, across_source, NULL), ARG(buffer), ARG((int)PITCH));
    cl_command_buffer_khr commands =
        EXTENSION(fixture, clCreateCommandBufferKHR)(1, &fixture->queue, NULL, NULL);
    assert_ok(EXTENSION(fixture, clCommandNDRangeKernelKHR)(commands, NULL, NULL, kernel, 2, range.offset,
                                                            range.global, range.local, 0, NULL, NULL, NULL));
    assert_ok(EXTENSION(fixture, clFinalizeCommandBufferKHR)(commands));

    int times = 0;
    for (clock_t end = clock() + CLOCKS_PER_SEC; clock() < end; times += 2) {
        assert_ok(EXTENSION(fixture, clEnqueueCommandBufferKHR)(0, NULL, commands, 0, NULL, NULL));
        launch(fixture, kernel, range);
    }
    assert_ok(EXTENSION(fixture, clReleaseCommandBufferKHR)(commands));
    assert_visits(fixture, buffer, range, times);
}

static const char walk_source[] =
    SOURCE(kernel void k(global uint *sums, global const uint *cells, int length) {
        int id = get_global_id(0);
        uint sum = 0;
        for (int j = FIRST; j < length; j++)
            sum = STEP;
        sums[id] = sum;
    });

static void check_walk(struct fixture *fixture, cl_kernel kernel, int length, bool is_chain)
{
    enum { ROWS = 37 };
    uint32_t *cells = host_memory(fixture, (size_t)ROWS * length * sizeof *cells), expected[ROWS] = {0};
    for (int id = 0; id < ROWS; id++) {
        for (int j = 0; j < length; j++) {
            uint32_t cell = cells[(id * length) + j] = (uint32_t)((id * length) + j + 1) * 2654435761U;
            if (is_chain ? j >= id % 3 : true)
                expected[id] = (is_chain ? 31 * expected[id] : expected[id]) + cell;
        }
    }
    cl_mem sums = make_buffer(fixture, sizeof expected, NULL);
    RUN_KERNEL(fixture, kernel, RANGE(ROWS, 0), ARG(sums),
               ARG(make_guarded_buffer(fixture, (size_t)ROWS * length * sizeof *cells, cells)), ARG(length));
    assert_buffer(fixture, sums, expected, ROWS);
}

static void walk_along_a_row_ends_with_the_row(void **state)
{
    static const int lengths[] = {1, 7, 8, 9, 23, 64, 131};
    struct fixture *fixture = *state;
    cl_kernel sum = build_kernel(fixture, walk_source, "-DFIRST=0 -DSTEP=sum+cells[id*length+j]");
    cl_kernel chain = build_kernel(fixture, walk_source, "-DFIRST=id%3 -DSTEP=31*sum+cells[id*length+j]");
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        check_walk(fixture, sum, lengths[i], false);
        check_walk(fixture, chain, lengths[i], true);
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(each_cell_is_visited_once_when_rows_follow_the_second_id),
                     ON_EACH_DEVICE(transposing_kernel_visits_each_cell_once),
                     ON_EACH_DEVICE(replayed_launch_stays_whole_while_candidates_alternate),
                     ON_EACH_DEVICE(walk_along_a_row_ends_with_the_row));
}
