/* The parts that exponentials share: the argument is n + f in base 2, with n whole and |f| <= 1/2. */
#pragma once

#include "compiler/builtins/maths/real.h"

/* x * 2^n for `x` near 1, from n + SHIFTER. Where n is huge or NaN, `x` may be anything. */
HELPER real scale(real x, real shifted)
{
    real n = shifted - SHIFTER;
    /* The masks leave a number between 1/2 and 2 alone, and take any other there. */
    if (__weft_has_each())
        return EACH(scale)(from_bits((bits_of(x) & (2 * bits_of(SMALLEST_NORMAL) - 1)) | bits_of(0.5)), n);

    word exponent = bits_of(shifted) << MANTISSA;
    real result = from_bits(bits_of(x) + exponent);
    if (RARELY(!(fabs(n) < BIAS - 2))) {
        word first = bits_of(shifted) >> 1 << MANTISSA;
        result = from_bits(bits_of(x) + first) * from_bits(exponent - first + bits_of(1.0));
        result = fabs(n) < 2 * (BIAS - 4) ? result : n < 0 ? 0 : n + INFINITY;
    }
    return result;
}

/* 2^(n + fraction) */
HELPER real exp2_of_parts(real shifted, real fraction)
{
#if IS_FLOAT
    if (__weft_on_gpu())
        return scale(__nvvm_ex2_approx_ftz_f(fraction), shifted);
#endif
    return scale(POLYNOMIAL(fraction, 1, EXP2_SERIES), shifted);
}

/* x - n * log(2) */
HELPER real natural_rest(real x, real shifted)
{
    real n = shifted - SHIFTER;
    return mul_add(n, -LN2_2, fused(n, -LN2_1, x));
}

/* e^rest - 1 */
HELPER real small_expm1(real rest)
{
    return mul_add(rest * rest, POLYNOMIAL(rest, EXPM1_SERIES), rest);
}

/* e^x - 1, where e^x is well within the normal numbers. */
HELPER real moderate_expm1(real x)
{
    real shifted = mul_add(x, M_LOG2E, SHIFTER), power = shifted_power_of_two(shifted);
    return mul_add(power, small_expm1(natural_rest(x, shifted)), power - 1);
}
