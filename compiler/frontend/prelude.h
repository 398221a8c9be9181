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

#ifdef cl_khr_work_group_uniform_arithmetic
#define __WEFT_OVER_GROUP(operation, T)                                                  \
    T __attribute__((overloadable, convergent)) work_group_reduce##operation(T);         \
    T __attribute__((overloadable, convergent)) work_group_scan_inclusive##operation(T); \
    T __attribute__((overloadable, convergent)) work_group_scan_exclusive##operation(T);
#define __WEFT_INTEGERS_OVER_GROUP(operation) \
    __WEFT_OVER_GROUP(operation, int)         \
    __WEFT_OVER_GROUP(operation, uint) __WEFT_OVER_GROUP(operation, long) __WEFT_OVER_GROUP(operation, ulong)
__WEFT_INTEGERS_OVER_GROUP(_mul)
__WEFT_INTEGERS_OVER_GROUP(_and)
__WEFT_INTEGERS_OVER_GROUP(_or)
__WEFT_INTEGERS_OVER_GROUP(_xor)
__WEFT_OVER_GROUP(_logical_and, int)
__WEFT_OVER_GROUP(_logical_or, int)
__WEFT_OVER_GROUP(_logical_xor, int)
__WEFT_OVER_GROUP(_mul, float)
#ifdef cl_khr_fp64
__WEFT_OVER_GROUP(_mul, double)
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__WEFT_OVER_GROUP(_mul, half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
#undef __WEFT_INTEGERS_OVER_GROUP
#undef __WEFT_OVER_GROUP
#endif

#ifdef cl_intel_bfloat16_conversions
#define __WEFT_BFLOAT16(N)                                                                             \
    ushort##N __attribute__((overloadable, const)) intel_convert_bfloat16##N##_as_ushort##N(float##N); \
    float##N __attribute__((overloadable, const)) intel_convert_as_bfloat16##N##_float##N(ushort##N);
__WEFT_BFLOAT16()
__WEFT_BFLOAT16(2)
__WEFT_BFLOAT16(3)
__WEFT_BFLOAT16(4)
__WEFT_BFLOAT16(8)
__WEFT_BFLOAT16(16)
#undef __WEFT_BFLOAT16
#endif
