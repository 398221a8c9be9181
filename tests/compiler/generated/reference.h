/* Runs a kernel that was compiled for the host. */
#pragma once

#include "support/support.h"

enum { MOST_ARGUMENTS = 24 };

/* Runs `kernel` over `range`. `arguments` holds MOST_ARGUMENTS pointers and integers. Unused dimensions of
 * `range` have a size of 0. */
void reference_run(void *kernel, const uintptr_t *arguments, struct range range, size_t sub_group_size);
