/* The back end for NVIDIA GPUs. */
#pragma once

#include "devices/device.h"

/* Finds the GPUs that the driver lists, without creating a CUDA context. */
extern const struct backend cuda_backend;
