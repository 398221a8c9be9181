/* Tests the ranges of launches, and their local sizes. */
#include "support/support.h"

/* This kernel counts how often each work-item runs, and stores the size of the first group. */
static const char visit_source[] = SOURCE(kernel void visit(global int *visits, global int *local_size) {
    size_t index = 0;
    for (int d = 2; d >= 0; d--)
        index = index * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    atomic_inc(&visits[index]);
    for (int d = 0; d < 3 && index == 0; d++)
        local_size[d] = get_local_size(d);
});

/* Asserts that a launch runs each work-item exactly once, and returns the local size that it used. */
static int *assert_visits_once(struct fixture *fixture, cl_kernel kernel, struct range range)
{
    size_t count = range.global[0] * MAX(range.global[1], 1) * MAX(range.global[2], 1);
    cl_mem visits = make_guarded_buffer(fixture, count * sizeof(int), NULL),
           local_size = make_buffer(fixture, 3 * sizeof(int), NULL);
    int *ones = host_memory(fixture, count * sizeof *ones);

    for (size_t i = 0; i < count; i++)
        ones[i] = 1;
    RUN_KERNEL(fixture, kernel, range, ARG(visits), ARG(local_size));
    assert_buffer(fixture, visits, ones, count);
    return read_buffer(fixture, local_size);
}

static void chosen_local_size_is_uniform_and_the_one_suggested(void **state)
{
    static const struct range ranges[] = {{.global = {1}},
                                          {.global = {10007}},
                                          {.global = {100000}, .offset = {1UL << 33}},
                                          {.global = {97, 31}, .offset = {5, UINT32_MAX}},
                                          {.global = {6, 50, 17}}};
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, visit_source, "-cl-std=CL3.0");
    clGetKernelSuggestedLocalWorkSizeKHR_fn suggest =
        clGetExtensionFunctionAddressForPlatform(fixture->platform, "clGetKernelSuggestedLocalWorkSizeKHR");

    for (const struct range *range = ranges; range < ranges + COUNT_OF(ranges); range++) {
        const int *used = assert_visits_once(fixture, kernel, *range);
        cl_uint dimensions = 1 + (range->global[1] != 0) + (range->global[2] != 0);
        size_t suggested[3];
        assert_ok(suggest(fixture->queue, kernel, dimensions, range->offset, range->global, suggested));
        for (cl_uint d = 0; d < dimensions; d++) {
            assert_int_equal(used[d], suggested[d]);
            assert_int_equal(range->global[d] % used[d], 0);
        }
    }
}

static void last_groups_may_be_short_from_version_2(void **state)
{
    struct fixture *fixture = *state;
    struct range range = {.global = {13, 7, 3}, .local = {4, 2, 2}};
    const char *strict[] = {"", "-cl-std=CL2.0 -cl-uniform-work-group-size"};

    assert_elements(assert_visits_once(fixture, build_kernel(fixture, visit_source, "-cl-std=CL2.0"), range),
                    ((int[]){4, 2, 2}), 3);
    for (size_t i = 0; i < COUNT_OF(strict); i++) {
        cl_kernel kernel = SET_ARGUMENTS(build_kernel(fixture, visit_source, strict[i]), ARG((cl_mem)NULL),
                                         ARG((cl_mem)NULL));
        assert_status(
            clEnqueueNDRangeKernel(fixture->queue, kernel, 3, NULL, range.global, range.local, 0, NULL, NULL),
            CL_INVALID_WORK_GROUP_SIZE);
        assert_contains(fixture->message, "does not divide");
    }
}

static void required_local_size_is_used_and_enforced(void **state)
{
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(
        fixture, format_text(fixture, "__attribute__((reqd_work_group_size(3, 2, 1))) %s", visit_source),
        NULL);

    assert_elements(assert_visits_once(fixture, kernel, (struct range){.global = {12, 4}}),
                    ((int[]){3, 2, 1}), 3);
    assert_status(clEnqueueTask(fixture->queue, kernel, 0, NULL, NULL), CL_INVALID_WORK_GROUP_SIZE);
}

/* Twenty local sizes are more than Weft specializes a kernel for at once, so some of them run on the general
 * variant. */
static void every_shape_of_a_sweep_is_right(void **state)
{
    cl_kernel kernel = build_kernel(*state, visit_source, NULL);

    for (size_t size = 1; size <= 20; size++)
        assert_int_equal(*assert_visits_once(*state, kernel, RANGE(3 * size, size)), size);
}

static void empty_range_runs_nothing_and_completes(void **state)
{
    struct fixture *fixture = *state;
    cl_mem flag = make_buffer(fixture, sizeof(int), NULL);
    cl_kernel kernel =
        SET_ARGUMENTS(build_kernel(fixture, "kernel void set(global int *p) { *p = 1; }", NULL), ARG(flag));
    cl_event event;

    assert_ok(clEnqueueNDRangeKernel(fixture->queue, kernel, 1, NULL, NULL, NULL, 0, NULL, NULL));
    assert_ok(clEnqueueNDRangeKernel(fixture->queue, kernel, 2, NULL, (size_t[]){5, 0}, (size_t[]){5, 1}, 0,
                                     NULL, &event));
    assert_ok(clWaitForEvents(1, &event));
    assert_ok(clReleaseEvent(event));
    assert_int_equal(*(int *)read_buffer(fixture, flag), 0);
}

static void wrong_ranges_get_their_codes(void **state)
{
    static const struct {
        cl_uint dimensions;
        struct range range;
        cl_int code;
    } cases[] = {
        {0, {{1}, {1}, {0}}, CL_INVALID_WORK_DIMENSION},
        {4, {{1}, {1}, {0}}, CL_INVALID_WORK_DIMENSION},
        {1, {{2}, {1}, {SIZE_MAX}}, CL_INVALID_GLOBAL_OFFSET},
        {2, {{1UL << 32, 1UL << 32}, {1, 1}, {0}}, CL_INVALID_GLOBAL_WORK_SIZE},
        {1, {{8}, {0}, {0}}, CL_INVALID_WORK_GROUP_SIZE},
        {2, {{1024, 1024}, {1024, 1024}, {0}}, CL_INVALID_WORK_GROUP_SIZE},
        {1, {{1UL << 32}, {1UL << 32}, {0}}, CL_INVALID_WORK_GROUP_SIZE},
    };
    struct fixture *fixture = *state;
    cl_kernel kernel = build_kernel(fixture, "kernel void nothing(void) {}", NULL);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct range *range = &cases[i].range;
        assert_status(clEnqueueNDRangeKernel(fixture->queue, kernel, cases[i].dimensions, range->offset,
                                             range->global, range->local, 0, NULL, NULL),
                      cases[i].code);
    }
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_EACH_DEVICE(chosen_local_size_is_uniform_and_the_one_suggested),
                     ON_EACH_DEVICE(last_groups_may_be_short_from_version_2),
                     ON_EACH_DEVICE(required_local_size_is_used_and_enforced),
                     ON_EACH_DEVICE(every_shape_of_a_sweep_is_right),
                     ON_EACH_DEVICE(empty_range_runs_nothing_and_completes),
                     ON_EACH_DEVICE(wrong_ranges_get_their_codes));
}
