/* The back end for NVIDIA GPUs. */
#pragma once

#include "devices/device.h"

/* Stores at most `room` devices and returns how many. Creates no CUDA context, and logs why a GPU is left
 * out. */
size_t cuda_discover(struct device **found, size_t room, struct bytes *unavailable_reasons);
