/* Copies between OpenGL's objects and the GPU's memory, on the GPU. */
#pragma once

#include "devices/device.h"

extern const struct gl_device_functions cuda_gl_functions;
