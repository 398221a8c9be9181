/* Sines, cosines and tangents. */
#include "compiler/builtins/maths/large_angle.h"

/* Below this angle, subtracting multiples of pi in three parts is accurate enough. */
#define LARGE_ANGLE PICK(0x1p16, 0x1p38)

/* Returns x - count * unit * pi. */
HELPER real less_multiple_of_pi(real x, real count, real unit)
{
    return mul_add(count, -PI_3 * unit, fused(count, -PI_2 * unit, fused(count, -PI_1 * unit, x)));
}

/* Adding zero to the cube keeps the sign of a zero argument. */
#define ODD_SERIES(x, series) mul_add(mul_add(x *x, x, 0), POLYNOMIAL(x *x, series), x)

/* Returns sin(x) for up to a quarter turn. Near the peak, rounding may take the series 1 ulp past 1, so
 * the result is clamped. Floats that are computed with fma need no clamp. */
HELPER real wide_sine(real x)
{
    real result = ODD_SERIES(x, WIDE_SIN_SERIES);
    if (IS_FLOAT && __weft_has_fma())
        return result;
    if (!IS_FLOAT && __weft_has_32_bit_registers())
        return top_bits(result) << 1 == top_bits(1.0) << 1 ? from_bits(bits_of(result) & ~(word)UINT_MAX)
                                                           : result;
    if (!__weft_has_fma())
        return fabs(result) >= 1 - EPSILON / 2 ? copysign(1, result) : result;
    return at_most(at_least(result, -1), 1);
}

/* Returns sin(x + quarters * pi / 2), reducing `x` to its distance from the nearest zero of that function. */
HELPER real shifted_sine(real x, int quarters)
{
    real shifted = quarters ? mul_add(x, M_1_PI, 0.5) + SHIFTER : mul_add(x, M_1_PI, SHIFTER);
    real rest = less_multiple_of_pi(x, shifted - SHIFTER - 0.5 * (real)quarters, 1);
    rest = flip_sign(rest, bits_of(shifted) << (BITS(word) - 1));
    if (RARELY(fabs(x) >= LARGE_ANGLE))
        rest = reduce_large_for_sine(x, quarters);
    return wide_sine(rest);
}

OVERLOAD real sin(real x)
{
#if IS_FLOAT
    if (__weft_relaxed_math())
        return native_sin(x);
#endif
    return shifted_sine(x, 0);
}
OTHER_FORMS(UNARY, sin)

OVERLOAD real cos(real x)
{
#if IS_FLOAT
    if (__weft_relaxed_math())
        return native_cos(x);
#endif
    return shifted_sine(x, 1);
}
OTHER_FORMS(UNARY, cos)

OVERLOAD real sincos(real x, real *cosine)
{
#if IS_FLOAT
    if (__weft_relaxed_math()) {
        *cosine = native_cos(x);
        return native_sin(x);
    }
#endif
    real shifted = mul_add(x, M_2_PI, SHIFTER);
    struct angle angle = {less_multiple_of_pi(x, shifted - SHIFTER, 0.5), bits_of(shifted)};
    if (RARELY(fabs(x) >= LARGE_ANGLE))
        angle = reduce_large(x);
    real odd = ODD_SERIES(angle.rest, SIN_SERIES), even = POLYNOMIAL(angle.rest * angle.rest, 1, COS_SERIES);
    *cosine = flip_sign(angle.quarters & 1 ? -odd : even, angle.quarters << (BITS(word) - 2));
    return flip_sign(angle.quarters & 1 ? even : odd, angle.quarters << (BITS(word) - 2));
}
WITH_OUTPUT(real, sincos, ONE, real)

#if IS_FLOAT
OVERLOAD half sincos(half x, half *cosine)
{
    float wide_cosine, sine = sincos((float)x, &wide_cosine);
    *cosine = (half)wide_cosine;
    return (half)sine;
}
WITH_OUTPUT(half, sincos, ONE, half)
#endif

OVERLOAD real tan(real x)
{
    real cosine, sine = sincos(x, &cosine);
    return quotient(sine, cosine);
}
OTHER_FORMS(UNARY, tan)

/* Reduces a number of half turns exactly to the range from -1 to 1. */
HELPER real within_turn(real x)
{
    return mul_add(rint(0.5 * x), -2, x);
}

OVERLOAD real sinpi(real x)
{
    real reduced = within_turn(x), size = fabs(reduced);
    real distance = at_most(size, 1 - size);
    return copysign(wide_sine(distance * M_PI), distance == 0 ? x : reduced);
}
OTHER_FORMS(UNARY, sinpi)

OVERLOAD real cospi(real x)
{
    return wide_sine((0.5 - fabs(within_turn(x))) * M_PI);
}
OTHER_FORMS(UNARY, cospi)

OVERLOAD real tanpi(real x)
{
    return sinpi(x) / cospi(x);
}
OTHER_FORMS(UNARY, tanpi)
