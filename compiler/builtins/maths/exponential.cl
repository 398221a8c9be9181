/* Exponentials and hyperbolic functions. */
#include "compiler/builtins/maths/exponential.h"

#if IS_FLOAT
/* Returns 2^(x * (high + low)). The whole part of the exponent is clamped to that of normal numbers, so
 * the remaining factor overflows or underflows when the result should. */
HELPER float hardware_exponential(float x, float high, float low)
{
    float shifted =
        __builtin_fminf(__builtin_fmaxf(mul_add(x, high, SHIFTER + BIAS), SHIFTER + 1), SHIFTER + 2 * BIAS);
    float rest = mul_add(x, low, mul_add(x, high, SHIFTER + BIAS - shifted));
    return __weft_approx_exp2(rest) * from_bits(bits_of(shifted) << MANTISSA);
}
#endif

OVERLOAD real exp(real x)
{
#if IS_FLOAT
    if (__weft_relaxed_math() && __weft_has_native_approximations())
        return native_exp(x);
    if (__weft_has_hardware_transcendentals())
        return hardware_exponential(x, LOG2_E_1, LOG2_E_2);
#endif
    real shifted = mul_add(x, M_LOG2E, SHIFTER);
    return scale(POLYNOMIAL(natural_rest(x, shifted), 1, EXP_SERIES), shifted);
}
OTHER_FORMS(UNARY, exp)

OVERLOAD real exp2(real x)
{
#if IS_FLOAT
    if (__weft_relaxed_math() && __weft_has_native_approximations())
        return native_exp2(x);
    if (__weft_has_hardware_transcendentals())
        return __weft_approx_exp2_full_range(x);
#endif
    real shifted = x + SHIFTER;
    return exp2_of_parts(shifted, x - (shifted - SHIFTER));
}
OTHER_FORMS(UNARY, exp2)

OVERLOAD real exp10(real x)
{
#if IS_FLOAT
    if (__weft_relaxed_math())
        return native_exp10(x);
    if (__weft_has_hardware_transcendentals())
        return hardware_exponential(x, LOG2_10_1, LOG2_10_2);
#endif
    real shifted = mul_add(x, LOG2_10_1, SHIFTER), n = shifted - SHIFTER;
    real rest = mul_add(n, -LOG10_2_2, fused(n, -LOG10_2_1, x));
    return scale(POLYNOMIAL(rest, 1, EXP10_SERIES), shifted);
}
OTHER_FORMS(UNARY, exp10)

/* expm1 computes half of its result and doubles that, because 2^n may overflow where the result does not. */
OVERLOAD real expm1(real x)
{
    real held = at_most(at_least(x, -40), PICK(89, 710));
    real shifted = mul_add(held, M_LOG2E, SHIFTER), power = shifted_power_of_two(shifted - 1);
    real result = 2 * mul_add(power, small_expm1(natural_rest(held, shifted)), power - 0.5);
    return fabs(x) < EPSILON / 4 ? x : result;
}
OTHER_FORMS(UNARY, expm1)

/* Returns sinh|x| if `sign` is -1 and cosh|x| if it is +1. It splits |x| into n * log(2) and a rest, and
 * applies the addition theorem. */
HELPER real hyperbolic(real x, real sign)
{
    real held = at_most(fabs(x), PICK(89.5, 710.5));
    real shifted = mul_add(held, M_LOG2E, SHIFTER);
    real rest = natural_rest(held, shifted), square = rest * rest;
    real odd = mul_add(rest * square, POLYNOMIAL(square, SINH_SERIES), rest);
    real even = square * POLYNOMIAL(square, COSH_SERIES);
    real rising = shifted_power_of_two(shifted - 2);
    real falling = sign * shifted_power_of_two(SHIFTER - 2 - at_most(shifted - SHIFTER, 64));
    return 2 * mul_add(rising - falling, odd, mul_add(rising + falling, even, rising + falling));
}

OVERLOAD real sinh(real x)
{
    return fabs(x) < EPSILON ? x : copysign(hyperbolic(x, -1), x);
}
OTHER_FORMS(UNARY, sinh)

OVERLOAD real cosh(real x)
{
    return hyperbolic(x, 1);
}
OTHER_FORMS(UNARY, cosh)

OVERLOAD real tanh(real x)
{
    real size = fabs(x);
#if IS_FLOAT
    if (__weft_has_hardware_transcendentals()) {
        float small = mul_add(size * (x * x), POLYNOMIAL(x * x, TANH_SERIES), size);
        float large = mul_add(reciprocal(__weft_approx_exp2(size * (2 * M_LOG2E)) + 1), -2, 1);
        return copysign(size < 0.5625 ? small : large, x);
    }
#endif
    real grown = moderate_expm1(2 * at_most(size, 20));
    real result = quotient(grown, grown + 2);
    /* An approximate quotient may miss the exact 1 that large arguments must give. */
    return copysign(__weft_has_hardware_transcendentals() && size > 19.1 ? 1 : result, x);
}
OTHER_FORMS(UNARY, tanh)
