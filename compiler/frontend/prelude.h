/* Read before every program, as OpenCL C: Clang's base header, and what it lacks. */
#pragma clang system_header

#include "opencl-c-base.h"

#define CL_VERSION_3_1 310

/* Kernels written for OpenCL C 1.0 and 1.1 print too. */
#if defined(__OPENCL_C_VERSION__) && __OPENCL_C_VERSION__ < CL_VERSION_1_2
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable
int printf(__constant const char *format, ...) __attribute__((format(printf, 1, 2)));
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : disable
#endif
