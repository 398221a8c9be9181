/* The header that is included before every program. It is OpenCL C: Clang's base header, and the declarations
 * that Clang lacks. */
#pragma clang system_header

#include "opencl-c-base.h"

#define CL_VERSION_3_1 310

/* printf is standard from OpenCL C 1.2, but kernels written for 1.0 and 1.1 call it too. */
#if defined(__OPENCL_C_VERSION__) && __OPENCL_C_VERSION__ < CL_VERSION_1_2
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable
int printf(__constant const char *format, ...) __attribute__((format(printf, 1, 2)));
#pragma OPENCL EXTENSION __cl_clang_variadic_functions : disable
#endif

#ifdef cl_khr_extended_async_copies
#define __WEFT_REGION_COPIES(to, from)                                                                  \
    event_t __attribute__((overloadable)) async_work_group_copy_2D2D(                                   \
        to void *, size_t, const from void *, size_t, size_t, size_t, size_t, size_t, size_t, event_t); \
    event_t __attribute__((overloadable)) async_work_group_copy_3D3D(                                   \
        to void *, size_t, const from void *, size_t, size_t, size_t, size_t, size_t, size_t, size_t,   \
        size_t, size_t, event_t);
__WEFT_REGION_COPIES(__local, __global)
__WEFT_REGION_COPIES(__global, __local)
#undef __WEFT_REGION_COPIES
#endif
