/* The error and gamma functions. */
#include "compiler/builtins/maths/exponential.h"
#include "compiler/builtins/maths/logarithm.h"

#define RATIONAL(x, series) quotient(POLYNOMIAL(x, series), POLYNOMIAL(x, series##_DIVISOR))

OVERLOAD real erf(real x)
{
#if IS_FLOAT
    real size = fabs(x), result = size * RATIONAL(x * x, ERF_SERIES);
    return copysign(size > 3.875 ? 1 : at_most(result, 1), x);
#else
    real size = at_most(fabs(x), 6);
    return copysign(moderate_expm1(size * RATIONAL(size, ERF_SERIES)), x);
#endif
}
OTHER_FORMS(UNARY, erf)

OVERLOAD real erfc(real x)
{
    real size = at_most(fabs(x), PICK(10.5, 27.5)), square = size * size;
    real factor = RATIONAL(size, ERFC_SERIES);
    real tail = exp(-square) * mul_add(factor, fused(-size, size, square), factor);
    return x < 0 ? 2 - tail : x == 0 ? 1 : tail;
}
OTHER_FORMS(UNARY, erfc)

/* Below this magnitude, the gamma functions use the recurrence, which is exact for factorials. From it on
 * they use Stirling's series. */
#define STIRLING_FROM PICK(14, 24)

/* gamma(x) is product / (1 + excess) for x > 1/2, and otherwise 1 / (product * (1 + excess)). */
struct recurrence {
    real product, excess;
};

HELPER struct recurrence recur(real x)
{
    real whole = rint(x), fraction = x - whole, product = 1;
    int first = x > 0.5 ? 1 : (int)whole, last = x > 0.5 ? (int)whole - 1 : 0;
    for (int i = first; i <= last; i++)
        product *= i ? fraction + (real)i : x == 0 ? x : fraction;
    return (struct recurrence){product, fraction * POLYNOMIAL(fraction, GAMMA_SERIES)};
}

/* size^(size - 1/2) / e^size is taken in base 2, where its exponent needs more bits than a real has. For a
 * negative argument, gamma(x) * gamma(-x) = -pi / (x * sinpi(x)). */
HELPER real large_gamma(real x)
{
    real size = at_most(fabs(x), PICK(50, 200)), power = size - 0.5;
    struct extended logarithm = extended_log2(size);
    real growth = logarithm.high * power, decay = size * LOG2_E_1;
    real low = fused(logarithm.high, power, -growth) - fused(size, LOG2_E_1, -decay);
    low += mul_add(logarithm.low, power, -size * LOG2_E_2);
    real whole = rint(growth - decay), fraction = growth - whole - decay + low;
    real factor = POLYNOMIAL(fraction, 1, EXP2_SERIES) * POLYNOMIAL(reciprocal(size), STIRLING_SERIES);
    if (x < 0)
        factor = M_PI / (size * sinpi(x) * factor);
    return x == x ? ldexp(factor, (int)copysign(whole, x)) : x;
}

OVERLOAD real tgamma(real x)
{
    if (x <= -1 && x == rint(x))
        return NAN;
    if (!(fabs(x) < STIRLING_FROM))
        return large_gamma(x);
    struct recurrence parts = recur(x);
    if (x > 0.5)
        return parts.excess == 0 ? parts.product : parts.product / (1 + parts.excess);
    return 1 / mul_add(parts.product, parts.excess, parts.product);
}
OTHER_FORMS(UNARY, tgamma)

OVERLOAD real lgamma(real x)
{
    real size = fabs(x);
    if (size < STIRLING_FROM) {
        struct recurrence parts = recur(x);
        if (x > 0.5)
            return log1p((parts.product - 1 - parts.excess) / (1 + parts.excess));
        return -log(fabs(mul_add(parts.product, parts.excess, parts.product)));
    }
    real series = POLYNOMIAL(1 / size, STIRLING_SERIES);
    real factor = x < 0 ? series * fabs(size * sinpi(x)) * M_1_PI : series;
    real result = mul_add(size - 0.5, log(size) - 1, log(factor) - 0.5);
    return size == INFINITY || factor == 0 ? INFINITY : flip_sign(result, bits_of(x));
}
OTHER_FORMS(UNARY, lgamma)

/* lgamma_r stores a sign of 0 at the poles. */
OVERLOAD real lgamma_r(real x, int *sign)
{
    real whole = trunc(x);
    *sign = x > 0 ? 1 : x == whole || x != x ? 0 : trunc(0.5 * whole) == 0.5 * whole ? -1 : 1;
    return lgamma(x);
}
FLOAT_ONLY(DEFINE_2(half, lgamma_r, half, int *, (half)lgamma_r((float)x, y)))
WITH_OUTPUT(real, lgamma_r, ONE, int)
FLOAT_ONLY(WITH_OUTPUT(half, lgamma_r, ONE, int))
