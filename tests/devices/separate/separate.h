/* What the tests of the test-only back end share. They run with both of its accelerators. */
#pragma once

#include <CL/cl_weft.h>

#include "support/answers.h"
#include "support/objects.h"

enum accelerator { SEPARATE_MEMORY, MINIMAL_FEATURES };

/* Must be called before the first OpenCL call. */
static inline void select_test_driver(void)
{
    setenv("TEST_VENDORS", VENDORS, 1);
    setenv("TEST_MINIMAL_DEVICE", "1", 1);
}

static inline void close_owned_fixture(void *fixture)
{
    fixture_close(fixture);
}

/* Opens a fixture on one accelerator. The fixture of the case, in `state`, owns it. */
static inline struct fixture *open_accelerator(void **state, enum accelerator which)
{
    struct fixture *fixture = fixture_open(CL_DEVICE_TYPE_ACCELERATOR);
    cl_device_id devices[2];

    assert_non_null(fixture);
    fixture_own(*state, fixture, close_owned_fixture);
    assert_ok(clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_ACCELERATOR, 2, devices, NULL));
    if (which != SEPARATE_MEMORY)
        fixture_use_devices(fixture, &devices[which], 1);
    return fixture;
}

/* Opens a fixture whose context has the accelerator and the CPU, and whose queue is the accelerator's. */
static inline struct fixture *open_with_cpu(void **state, enum accelerator which, cl_command_queue *cpu_queue)
{
    struct fixture *fixture = open_accelerator(state, which);
    cl_device_id devices[2] = {fixture->device};

    assert_ok(clGetDeviceIDs(fixture->platform, CL_DEVICE_TYPE_CPU, 1, &devices[1], NULL));
    fixture_use_devices(fixture, devices, 2);
    *cpu_queue = make_queue(fixture, devices[1], 0);
    return fixture;
}

/* Builds the kernel "k" for every device of the context. */
static inline cl_kernel build_for_all(struct fixture *fixture, const char *source)
{
    cl_program program = unbuilt_program(fixture, source);

    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program_kernel(fixture, program, "k");
}
