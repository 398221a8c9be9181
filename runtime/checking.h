/* The host's half of the checks in kernels: tells a launch how large its arguments are, lends it a report,
 * and turns what it leaves there into findings. */
#pragma once

#include "runtime/action.h"
#include "runtime/kernel.h"

/* Fills in the check slots of a launch whose block and local size are complete, and adds room for the shadow.
 */
void checking_describe(struct action *action, cl_kernel kernel);

cl_int checking_begin(struct executable *executable, const struct work_launch *launch,
                      struct spare_report **report);

/* Adds the findings, and keeps the report for another run. */
void checking_end(struct executable *executable, const struct work_launch *launch,
                  struct spare_report *report);

void checking_free_reports(struct executable *executable);
