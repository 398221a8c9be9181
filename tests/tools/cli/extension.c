/* Tests the cl_weft_explain extension as an application calls it. */
#include "CL/cl_weft.h"
#include "support/support.h"

static const char source[] = "__attribute__((reqd_work_group_size(32, 1, 1)))\n"
                             "kernel void spread(global int *a) { a[5 * get_global_id(0)] = 1; }";

static __typeof__(clExplainKernelWEFT) *find_explain(struct fixture *fixture)
{
    void *function = clGetExtensionFunctionAddressForPlatform(fixture->platform, "clExplainKernelWEFT");

    assert_non_null(function);
    return function;
}

static void check_spread(const cl_explanation_weft *explanation, void *calls)
{
    ++*(int *)calls;
    assert_int_equal(explanation->width, 4);
    assert_int_equal(explanation->group_size, 32);
    assert_int_equal(explanation->remark_count, 1);
    assert_int_equal(explanation->remarks->kind, CL_REMARK_STRIDED_ACCESS_WEFT);
    assert_int_equal(explanation->remarks->line, 2);
    assert_int_equal(explanation->remarks->stride, 5 * sizeof(int));
}

static void explanation_follows_the_request(void **state)
{
    cl_kernel kernel = build_kernel(*state, source, "-gline-tables-only");
    int calls = 0;

    assert_ok(find_explain(*state)(kernel, NULL, NULL, 4, check_spread, &calls));
    assert_int_equal(calls, 1);
}

static void bad_requests_are_refused(void **state)
{
    struct fixture *fixture = *state;
    __typeof__(clExplainKernelWEFT) *explain = find_explain(fixture);
    cl_kernel kernel = build_kernel(fixture, source, "");
    int calls = 0;

    assert_status(explain(NULL, fixture->device, NULL, 0, check_spread, &calls), CL_INVALID_KERNEL);
    assert_status(explain(kernel, fixture->device, NULL, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_status(explain(kernel, fixture->device, NULL, 3, check_spread, &calls), CL_INVALID_VALUE);
    assert_status(explain(kernel, fixture->device, (size_t[]){16, 2, 1}, 0, check_spread, &calls),
                  CL_INVALID_WORK_GROUP_SIZE);
    assert_contains(fixture->message, "requires a local size of 32 x 1 x 1");
    assert_int_equal(calls, 0);
}

static void only_saved_variants_are_read(void **state)
{
    struct fixture *fixture = *state;
    __typeof__(clExplainSavedVariantWEFT) *explain =
        clGetExtensionFunctionAddressForPlatform(fixture->platform, "clExplainSavedVariantWEFT");
    const char *path = scratch_path(fixture, "records.0-0");
    int calls = 0;

    write_file(path, source, sizeof source);
    assert_status(explain(NULL, fixture->device, path, 0, check_spread, &calls), CL_INVALID_CONTEXT);
    assert_status(explain(fixture->context, NULL, path, 0, check_spread, &calls), CL_INVALID_DEVICE);
    assert_status(explain(fixture->context, fixture->device, NULL, 0, check_spread, &calls),
                  CL_INVALID_VALUE);
    assert_status(explain(fixture->context, fixture->device, path, 0, check_spread, &calls),
                  CL_INVALID_VALUE);
    assert_contains(fixture->message, "is not a variant that this build of Weft has saved");
    assert_int_equal(calls, 0);
}

int main(int argc, char **argv)
{
    return RUN_TESTS(argc, argv, ON_CPU(explanation_follows_the_request),
                     ON_CPU(only_saved_variants_are_read), ON_EACH_DEVICE(bad_requests_are_refused));
}
