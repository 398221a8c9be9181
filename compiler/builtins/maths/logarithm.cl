/* Logarithms and inverse hyperbolic functions. */
#include "compiler/builtins/maths/logarithm.h"

OVERLOAD real log(real x)
{
#if IS_FLOAT
    if (__weft_relaxed_math() && __weft_has_native_approximations())
        return native_log(x);
#endif
    struct split parts = split(x);
    return mul_add(parts.exponent, M_LN2, small_log1p(parts.rest));
}
OTHER_FORMS(UNARY, log)

OVERLOAD real log2(real x)
{
#if IS_FLOAT
    if (__weft_relaxed_math() && __weft_has_native_approximations())
        return native_log2(x);
#endif
    struct split parts = split(x);
    return mul_add(small_log1p(parts.rest), M_LOG2E, parts.exponent);
}
OTHER_FORMS(UNARY, log2)

OVERLOAD real log10(real x)
{
#if IS_FLOAT
    if (__weft_relaxed_math() && __weft_has_native_approximations())
        return native_log10(x);
#endif
    struct split parts = split(x);
    real low = mul_add(small_log1p(parts.rest), M_LOG10E, parts.exponent * LOG10_2_2);
    return fused(parts.exponent, LOG10_2_1, low);
}
OTHER_FORMS(UNARY, log10)

/* Returns log((1 + x) * 2^doublings). */
HELPER real scaled_log1p(real x, real doublings)
{
    real sum = 1 + x;
    struct split parts = split(sum);
    real lost = (x - (sum - 1)) * shifted_power_of_two(SHIFTER - parts.exponent);
    /* The rounding error of the sum is added back, times the slope of the logarithm, 1 / (1 + rest). */
    real slope = POLYNOMIAL(parts.rest, 1, -1, 0.8), exponent = parts.exponent + doublings;
    real low = mul_add(fabs(parts.exponent) < 64 ? lost : 0, slope, exponent * LN2_2);
    return fused(exponent, LN2_1, small_log1p(parts.rest) + low);
}

OVERLOAD real log1p(real x)
{
    return copysign(scaled_log1p(x, -0.0), x);
}
OTHER_FORMS(UNARY, log1p)

/* Above this argument, x^2 + 1 and x^2 - 1 both round to x^2. */
#define HUGE_ARGUMENT 0x1p28

OVERLOAD real asinh(real x)
{
    real size = fabs(x);
    real excess = quotient(x * x, 1 + square_root(mul_add(x, x, 1)));
    bool is_huge = size > HUGE_ARGUMENT;
    return copysign(scaled_log1p(is_huge ? size - 1 : size + excess, is_huge), x);
}
OTHER_FORMS(UNARY, asinh)

OVERLOAD real acosh(real x)
{
    real excess = x < 1 ? NAN : x - 1;
    real root = square_root(mul_add(excess, excess, 2 * excess));
    bool is_huge = x > HUGE_ARGUMENT;
    return scaled_log1p(is_huge ? excess : excess + root, is_huge);
}
OTHER_FORMS(UNARY, acosh)

OVERLOAD real atanh(real x)
{
    real size = fabs(x);
    return copysign(0.5 * scaled_log1p(2 * size / (1 - size), -0.0), x);
}
OTHER_FORMS(UNARY, atanh)
