/* Checks conditions that are written in OpenCL C. */
#pragma once

#include "support/support.h"

/* Asserts `claims`, which are conditions in OpenCL C on a type T, by running them in one kernel. V(x) is a T
 * that the compiler cannot fold, and `i` counts from 0 to below `count`. A device that lacks the type has
 * nothing to check. */
static void check_claims(struct fixture *fixture, const char *type, const char *options, int count,
                         const char *const *claims)
{
    if (!device_has(fixture->device, !strcmp(type, "half")     ? NEEDS_HALVES
                                     : !strcmp(type, "double") ? NEEDS_DOUBLES
                                                               : 0))
        return;
    char *source = format_text(fixture,
                               "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                               "#define T %s\n#define T2 %s2\n#define T3 %s3\n#define T4 %s4\n"
                               "#define V(x) ((T)(x) * (T)one)\n"
                               "kernel void check(global int *failures, global const int *ones) {\n"
                               "int i = get_global_id(0), one = ones[i]; T4 t4; int4 n4;\n",
                               type, type, type, type);
    size_t claim_count = 0;
    for (; claims[claim_count]; claim_count++)
        source = format_text(fixture, "%sif (!(%s)) failures[%zu] = i + 1;\n", source, claims[claim_count],
                             claim_count);
    int *ones = host_memory(fixture, count * sizeof(int));
    for (int i = 0; i < count; i++)
        ones[i] = 1;
    cl_mem failures = make_buffer(fixture, claim_count * sizeof(int), NULL);
    RUN_KERNEL(fixture, build_kernel(fixture, format_text(fixture, "%s}", source), options), RANGE(count, 0),
               ARG(failures), ARG(make_buffer(fixture, count * sizeof(int), ones)));

    const int *failed = read_buffer(fixture, failures);
    int wrong = 0;
    for (size_t i = 0; i < claim_count; i++) {
        if (failed[i])
            print_message("%s: false for i = %d: %s\n", type, failed[i] - 1, claims[i]);
        wrong += failed[i] != 0;
    }
    assert_int_equal(wrong, 0);
}
