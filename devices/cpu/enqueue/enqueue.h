/* OpenCL C's functions for device-side enqueue. Kernels call them directly. */
#pragma once

#include "devices/device.h"

/* The functions that generated code may call, by symbol. The table ends with a NULL name. */
extern const struct host_function enqueue_functions[];

/* Records which launch the calling thread is about to run, for the functions above. `op` belongs to a
 * command of a launch tree. */
void enqueue_enter(struct device_op *op);
