/* What the files of the test support share with one another. */
#pragma once

#include "support/support.h"

/* Makes the scratch folder, and points the loader and the cache at it for this process and its children. */
void sandbox_enter(void);
void sandbox_leave(void);

/* Where build_program leaves copies of its sources for tests/devices/cuda/ptx.c, or NULL. */
extern const char *kernel_folder;

/* If run_child started this process, runs its function and exits. */
void child_dispatch(int argc, char **argv);
