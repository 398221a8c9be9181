/* Runs work-groups that may wait for other groups. */
#pragma once

#include "compiler/targets/cpu/cpu.h"

enum { MAX_STARTED_GROUPS = 8 };

/* Runs the groups [first, end) to their ends. Up to `count` of them are started at a time, each in one of the
 * workspaces, whose order may change. */
void cpu_run_waiting_groups(cpu_entry *entry, const void *block, struct cpu_workspace *workspaces,
                            unsigned count, uint64_t first, uint64_t end);
