/* The host's half of the checks in kernels: tells a launch how large its arguments are, and turns what it
 * leaves in its report into findings. */
#pragma once

#include "runtime/program/kernel.h"

struct check_report;

/* Fills in the check slots of a launch whose block and local size are complete, and adds local memory for the
 * race checks' shadow memory. `kernel` has the arguments; it may be NULL if there are none. */
void kernel_checks_describe(struct launch_op *launch, cl_device_id device, cl_kernel kernel);

/* Gives the launch the address of its report, which must be zeroed. */
void kernel_checks_set_report(const struct launch_op *launch, uint64_t address);

/* Turns the report's records into findings, and leaves the report zeroed. */
void kernel_checks_empty_report(const char *kernel, struct check_report *report);
