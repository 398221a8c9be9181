/* The __weft_approx_* primitives, as the instructions of GLSL.std.450. builtins/primitives.h states the
 * accuracy that each must have. */
#include "compiler/builtins/primitives.h"

#define INLINE __attribute__((always_inline))

#define GLSL(name, number)                                                                \
    PURE float glsl_##name(float x) __asm__("__weft_elementwise_glsl_" #number "_float"); \
    INLINE float __weft_approx_##name(float x)                                            \
    {                                                                                     \
        return glsl_##name(x);                                                            \
    }

GLSL(sin, 13)
GLSL(cos, 14)
GLSL(exp2, 29)
GLSL(log2, 30)
GLSL(sqrt, 31)
GLSL(rsqrt, 32)

PURE float device_divide(float x, float y) __asm__("__weft_elementwise_spirv_136_float");

INLINE float __weft_approx_divide(float x, float y)
{
    return device_divide(x, y);
}

INLINE float __weft_approx_rcp(float x)
{
    return device_divide(1, x);
}

INLINE double __weft_approx_rcp_double(double x)
{
    return 1 / x;
}

INLINE float __weft_approx_exp2_full_range(float x)
{
    bool is_subnormal = x < -126;
    float result = glsl_exp2(is_subnormal ? 0.5f * x : x);
    return is_subnormal ? result * result : result;
}

INLINE float __weft_approx_rsqrt_full_range(float x)
{
    bool is_subnormal = x < FLT_MIN;
    return glsl_rsqrt(is_subnormal ? x * 0x1p24f : x) * (is_subnormal ? 0x1p12f : 1);
}

INLINE double __weft_approx_rsqrt_full_range_double(double x)
{
    return 1 / __builtin_elementwise_sqrt(x);
}

/* Divides within 2.5 ulp. The device's division keeps that bound only for a divisor with a normal reciprocal.
 */
INLINE float __weft_full_range_divide_float(float x, float y)
{
    float size = __builtin_elementwise_abs(y), scale = size > 0x1p126f ? 0.25f : size < FLT_MIN ? 0x1p24f : 1;
    return x * scale / (y * scale);
}
