/* The host memory that one run of a kernel borrows: a buffer if it prints, and a report if it is checked. */
#pragma once

#include "runtime/executable.h"

/* As CL_DEVICE_PRINTF_BUFFER_SIZE gives it. A buffer is larger, as a record is longer than its text. */
enum { PRINTF_STATED_SIZE = 1 << 20 };

/* Starts zeroed but for the executable. */
struct loans {
    struct executable *executable;
    struct loan *print_buffer, *report;
};

/* If not, the two functions below do nothing. */
bool loans_are_needed(const struct kernel_description *kernel);

/* Puts their addresses in the launch's block. */
cl_int loans_begin(struct loans *loans, const struct work_launch *launch);

/* Prints, if the kernel ran, adds the findings, and keeps the memory for another run. */
void loans_end(const struct loans *loans, const struct work_launch *launch, bool has_run);

void loans_free_spares(struct executable *executable);
