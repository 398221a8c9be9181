/* Helpers that the exponential functions share. They write the result as 2^(n + f), with n whole and |f|
 * <= 1/2, and pass n as `shifted`, which is n + SHIFTER. */
#pragma once

#include "compiler/builtins/maths/real.h"

/* Returns x * 2^n for an `x` near 1. If n is huge or NaN, the result does not depend on `x`. */
HELPER real scale(real x, real shifted)
{
    real n = shifted - SHIFTER;
    /* The bit operations leave a number between 1/2 and 2 unchanged, and move any other into that range. */
    if (__weft_has_exponent_instructions())
        return ELEMENTWISE(scale)(from_bits((bits_of(x) & (2 * bits_of(SMALLEST_NORMAL) - 1)) | bits_of(0.5)),
                                  n);

    word exponent = bits_of(shifted) << MANTISSA;
    real result = from_bits(bits_of(x) + exponent);
    if (RARELY(!(fabs(n) < BIAS - 2))) {
        word first = bits_of(shifted) >> 1 << MANTISSA;
        result = from_bits(bits_of(x) + first) * from_bits(exponent - first + bits_of(1.0));
        result = fabs(n) < 2 * (BIAS - 4) ? result : n < 0 ? 0 : n + INFINITY;
    }
    return result;
}

/* Returns 2^(n + fraction). */
HELPER real exp2_of_parts(real shifted, real fraction)
{
#if IS_FLOAT
    if (__weft_has_hardware_transcendentals())
        return scale(__weft_approx_exp2(fraction), shifted);
#endif
    return scale(POLYNOMIAL(fraction, 1, EXP2_SERIES), shifted);
}

/* Returns x - n * log(2). */
HELPER real natural_rest(real x, real shifted)
{
    real n = shifted - SHIFTER;
    return mul_add(n, -LN2_2, fused(n, -LN2_1, x));
}

/* Returns e^rest - 1, for a result of natural_rest. */
HELPER real small_expm1(real rest)
{
    return mul_add(rest * rest, POLYNOMIAL(rest, EXPM1_SERIES), rest);
}

/* Returns e^x - 1, provided that e^x is far from overflow and underflow. */
HELPER real moderate_expm1(real x)
{
    real shifted = mul_add(x, M_LOG2E, SHIFTER), power = shifted_power_of_two(shifted);
    return mul_add(power, small_expm1(natural_rest(x, shifted)), power - 1);
}
