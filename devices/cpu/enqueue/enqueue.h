/* OpenCL C's functions for device-side enqueue. Kernels call them directly. */
#pragma once

#include "devices/device.h"

/* Ends with a NULL name. */
extern const struct host_function enqueue_functions[];

/* Tells them which launch the calling thread is about to run. It is the work of a family's member. */
void enqueue_enter(struct device_op *op);
