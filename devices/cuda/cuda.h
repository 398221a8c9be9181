/* The back end for NVIDIA GPUs. */
#pragma once

#include "devices/device.h"

/* Its discovery creates no CUDA context. */
extern const struct backend cuda_backend;
