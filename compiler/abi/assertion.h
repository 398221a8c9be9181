/* How a kernel reports a failed assertion to the host. This file is read both as C and as OpenCL C. */
#pragma once

#include "base/integers.h"

enum { ASSERTION_TEXT_SIZE = 1024 };

/* The report follows the space for the records in a launch's printf buffer. Only the work-item that sets
 * `has_failed` writes the rest. A text that fills its array has no NUL. */
struct assertion_report {
    uint32_t has_failed;
    uint32_t line;
    uint64_t global_id[3], local_id[3];
    char expression[ASSERTION_TEXT_SIZE], file[ASSERTION_TEXT_SIZE], function[ASSERTION_TEXT_SIZE];
};
