/* The native_ and half_ functions, which exist only for floats. The native ones may take subnormal numbers
 * as zero. They are as accurate as -cl-fast-relaxed-math requires, because that option uses them. */
#include "compiler/builtins/maths/exponential.h"
#include "compiler/builtins/maths/logarithm.h"

#if IS_FLOAT

OVERLOAD float native_exp2(float x)
{
    if (__weft_has_native_approximations())
        return __weft_approx_exp2(x);
    float shifted = x + SHIFTER;
    return scale(POLYNOMIAL(x - (shifted - SHIFTER), 1, ROUGH_EXP2_SERIES), shifted);
}
DEFINE_1(float, native_exp, float, native_exp2(M_LOG2E * x))
DEFINE_1(float, native_exp10, float, native_exp2((LOG2_10_1 + LOG2_10_2) * x))

OVERLOAD float native_log2(float x)
{
    if (__weft_has_native_approximations())
        return __weft_approx_log2(x);
    struct split parts = split(x);
    return mul_add(parts.rest, POLYNOMIAL(parts.rest, ROUGH_LOG2_SERIES), parts.exponent);
}
DEFINE_1(float, native_log, float, native_log2(x) * M_LN2)
DEFINE_1(float, native_log10, float, native_log2(x) * (LOG10_2_1 + LOG10_2_2))
DEFINE_2(float, native_powr, float, float, native_exp2(native_log2(x) * y))

/* Returns sin(x - count * pi), negated if `shifted` holds an odd number. The reduced angle is clamped, so
 * that the result never exceeds 1 by much, however large `x` is. */
HELPER float rough_sine(float x, float count, float shifted)
{
    float rest = mul_add(count, -PI_2, fused(count, -PI_1, x));
    rest = flip_sign(at_most(at_least(rest, -2), 2), bits_of(shifted) << 31);
    return mul_add(rest * rest * rest, POLYNOMIAL(rest * rest, WIDE_SIN_SERIES), rest);
}

OVERLOAD float native_sin(float x)
{
    float shifted = mul_add(x, M_1_PI, SHIFTER);
    return __weft_has_native_approximations() ? __weft_approx_sin(x)
                                              : rough_sine(x, shifted - SHIFTER, shifted);
}

OVERLOAD float native_cos(float x)
{
    float shifted = mul_add(x, M_1_PI, 0.5) + SHIFTER;
    return __weft_has_native_approximations() ? __weft_approx_cos(x)
                                              : rough_sine(x, shifted - SHIFTER - 0.5, shifted);
}

DEFINE_1(float, native_recip, float, __weft_has_native_approximations() ? __weft_approx_rcp(x) : 1 / x)
DEFINE_2(float, native_divide, float, float,
         __weft_has_native_approximations() ? __weft_approx_divide(x, y) : x / y)
DEFINE_1(float, native_tan, float, quotient(native_sin(x), native_cos(x)))
DEFINE_1(float, native_sqrt, float,
         __weft_has_native_approximations() ? __weft_approx_sqrt(x) : quick_root(x))
DEFINE_1(float, native_rsqrt, float, __weft_has_native_approximations() ? __weft_approx_rsqrt(x) : rsqrt(x))

/* A half_ function is the native one where that keeps 11 bits over the whole domain. */
#define REDUCED(name, source) \
    DEFINE_1(float, half_##name, float, source(x)) UNARY(float, half_##name) UNARY(float, native_##name)
#define REDUCED_BINARY(name, expression)                   \
    DEFINE_2(float, half_##name, float, float, expression) \
    BINARY(float, half_##name) BINARY(float, native_##name)
REDUCED(exp, native_exp)
REDUCED(exp2, native_exp2)
REDUCED(exp10, native_exp10)
REDUCED(log, log)
REDUCED(log2, log2)
REDUCED(log10, log10)
REDUCED(sin, sin)
REDUCED(cos, cos)
REDUCED(tan, tan)
REDUCED(recip, native_recip)
REDUCED(sqrt, native_sqrt)
REDUCED(rsqrt, native_rsqrt)
REDUCED_BINARY(divide, x / y)
REDUCED_BINARY(powr, powr(x, y))

#endif
