/* The host's half of the checks in kernels: tells a launch how large its arguments are, and turns what it
 * leaves in its report into findings. */
#pragma once

#include "runtime/kernel.h"

struct check_report;

/* Fills in the check slots of a launch whose block and local size are complete, and adds room for the shadow.
 * `kernel` has the arguments; it may be NULL if there are none. */
void checking_describe(struct work_launch *launch, cl_device_id device, cl_kernel kernel);

/* The report is zeroed. */
void checking_set_report(const struct work_launch *launch, uint64_t address);

/* Adds the findings, and leaves the report zeroed. */
void checking_empty_report(const char *kernel, struct check_report *report);
