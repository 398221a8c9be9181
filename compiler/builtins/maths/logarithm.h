/* Helpers that logarithms and powers share. */
#pragma once

#include "compiler/builtins/maths/real.h"

/* A number as (1 + rest) * 2^exponent, with 1 + rest between the square roots of 1/2 and 2. */
struct split {
    real rest, exponent;
};

HELPER struct split split_ordinary(real x)
{
    const word lowest = bits_of(M_SQRT1_2) >> (BITS(word) - 32) << (BITS(word) - 32);
    signed_word exponent = (signed_word)(bits_of(x) - lowest) >> MANTISSA;
    real rest = from_bits(bits_of(x) - ((word)exponent << MANTISSA)) - 1;
    /* A unit for transcendentals usually does conversions too, and as slowly, so two additions are faster
     * there. */
    if (IS_FLOAT && !__weft_has_hardware_transcendentals())
        return (struct split){rest, (real)exponent};
    return (struct split){rest, from_bits(bits_of(SHIFTER) + exponent) - SHIFTER};
}

/* Splits any `x`. If its logarithm is infinite or NaN, then either the exponent is too, or the rest is
 * NaN. */
HELPER struct split split(real x)
{
    if (__weft_has_exponent_instructions()) {
        real mantissa = ELEMENTWISE(mantissa)(x), exponent = ELEMENTWISE(exponent)(x);
        bool is_high = mantissa > M_SQRT2;
        return (struct split){(is_high ? mantissa * 0.5 : mantissa) - 1, is_high ? exponent + 1 : exponent};
    }
    struct split parts = split_ordinary(x);
    if (RARELY(!is_ordinary(x))) {
        parts = split_ordinary(x * 0x1p64);
        parts.exponent = x == 0 ? -INFINITY : x == INFINITY ? x : x > 0 ? parts.exponent - 64 : NAN;
    }
    return parts;
}

/* Returns log(1 + rest), for the rest of a struct split. */
HELPER real small_log1p(real rest)
{
#if IS_FLOAT
    return mul_add(rest * rest, POLYNOMIAL(rest, LOG_SERIES), rest);
#else
    /* The logarithm is 2 * atanh(ratio), arranged so that the rounding error of the ratio has little
     * effect. */
    real ratio = quotient(rest, rest + 2), square = ratio * ratio;
    return mul_add(ratio, mul_add(2 * square, POLYNOMIAL(square, LOG_SERIES), -rest), rest);
#endif
}

/* A number with extra precision, as the sum high + low. */
struct extended {
    real high, low;
};

/* Returns log2(x) with about 8 more bits than a real has. If `high` is not finite, `low` is unspecified. */
HELPER struct extended extended_log2(real x)
{
    struct split parts = split(x);
    real inverse = reciprocal(parts.rest + 2);
    real ratio = parts.rest * inverse;
    real ratio_low = inverse * fused(-ratio, parts.rest, mul_add(-2, ratio, parts.rest));
    real square = ratio * ratio, cube = square * ratio;

    real linear = fused(ratio, 2 * LOG2_E_1, parts.exponent);
    real low = fused(ratio, 2 * LOG2_E_1, parts.exponent - linear);
    low = mul_add(ratio, 2 * LOG2_E_2, low);
    low = mul_add(ratio_low, POLYNOMIAL(square, 2 * M_LOG2E, 2 * M_LOG2E), low);
    real factor = POLYNOMIAL(square, POW_SERIES);
    if (!IS_FLOAT)
        low = mul_add(fused(square, ratio, -cube), factor, low);
    real high = mul_add(cube, factor, linear);
    return (struct extended){high, low + fused(cube, factor, linear - high)};
}
