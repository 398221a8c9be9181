/* Declarations that the files of the test support share with one another. */
#pragma once

#include "support/support.h"

/* Names a device by its position among the platform's devices of one type. */
struct device_choice {
    cl_device_type type;
    cl_uint index;
};

/* The device of the running case. fixture_open picks it when asked for its type, in child processes too. */
extern struct device_choice chosen_device;

cl_platform_id find_platform(void);
/* Returns NULL if the platform has no such device. */
cl_device_id find_device(struct device_choice choice);

/* Makes the scratch folder, and points the loader and the cache at it for this process and its children. */
void sandbox_enter(void);
void sandbox_leave(void);

/* The folder in which build_program saves its sources for tests/devices/cuda/ptx.c, or NULL. */
extern const char *kernel_folder;

/* If run_child started this process, runs its function and exits. */
void child_dispatch(int argc, char **argv);
