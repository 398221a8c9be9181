/* The integer types of fixed width, for headers that are read both as C and as OpenCL C. */
#pragma once

#ifdef __OPENCL_C_VERSION__
typedef unsigned char uint8_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;
#else
#include <stdint.h>
#endif
