/* Powers and roots. */
#include "compiler/builtins/maths/exponential.h"
#include "compiler/builtins/maths/logarithm.h"

/* Returns 2^(logarithm * y + correction), or NaN if the product is infinity times zero. */
HELPER real raise(struct extended logarithm, real y, real correction)
{
    real shifted = mul_add(logarithm.high, y, SHIFTER);
    real fraction = fused(logarithm.high, y, SHIFTER - shifted);
    return exp2_of_parts(shifted, mul_add(logarithm.low, y, fraction) + correction);
}

OVERLOAD real powr(real x, real y)
{
#if IS_FLOAT
    if (__weft_relaxed_math())
        return native_powr(x, y);
#endif
    return raise(extended_log2(x), y, -0.0);
}
OTHER_FORMS(BINARY, powr)

OVERLOAD real pow(real x, real y)
{
    real result = powr(fabs(x), y);
    if (RARELY(has_sign(x) || result != result)) {
        bool is_whole = trunc(y) == y, is_odd = is_whole & (trunc(0.5 * y) != 0.5 * y);
        result = is_odd ? copysign(result, x) : result;
        result = !is_whole & (x < 0) & (x > -INFINITY) ? NAN : result;
        result = (y == 0) | (x == 1) | ((x == -1) & (fabs(y) == INFINITY)) ? 1 : result;
    }
    /* Squares are common, so they get an exact answer. With a constant exponent of 2, only the product
     * remains. */
    return y == 2 ? x * x : result;
}
OTHER_FORMS(BINARY, pow)

OVERLOAD real pown(real x, int n)
{
    /* A float cannot hold every int, so the low bits of a large `n` are applied as a correction. */
    int low = IS_FLOAT && (n > 1 << 24 || n < -(1 << 24)) ? n & 0xff : 0;
    struct extended logarithm = extended_log2(fabs(x));
    real result = raise(logarithm, (real)(n - low), IS_FLOAT ? logarithm.high * (real)low : -0.0);
    return n == 2 ? x * x : n == 0 ? 1 : n & 1 ? copysign(result, x) : result;
}
OTHER_FORMS(WITH_INTEGER, pown)

OVERLOAD real rootn(real x, int n)
{
    real degree = (real)n, y = reciprocal(degree);
    struct extended logarithm = extended_log2(n & 1 ? fabs(x) : x);
    real result = raise(logarithm, y, logarithm.high * y * fused(-degree, y, 1));
    return n == 0 ? NAN : n & 1 ? copysign(result, x) : result;
}
OTHER_FORMS(WITH_INTEGER, rootn)

OVERLOAD real sqrt(real x)
{
    return square_root(x);
}
OTHER_FORMS(UNARY, sqrt)

OVERLOAD real rsqrt(real x)
{
    if (PICK(__weft_has_native_approximations, __weft_has_hardware_transcendentals)())
        return PICK(__weft_approx_rsqrt_full_range, __weft_approx_rsqrt_full_range_double)(x);
    /* The series below are too short for an estimate with fewer bits. */
    if (!__weft_has_fma() || __weft_rsqrt_estimate_bits() < PICK(11, 14) ||
        !(IS_FLOAT || __weft_has_exponent_instructions()))
        return 1 / square_root(x);
    /* The estimate is corrected by the series of (1 - error)^(-1/2). */
    real estimate = ELEMENTWISE(rsqrt)(x), error = mul_add(-x * estimate, estimate, 1);
    real series = PICK(__weft_rsqrt_estimate_bits() >= 14 ? 0.5 : POLYNOMIAL(error, 0.5, 3.0 / 8),
                       POLYNOMIAL(error, 0.5, 3.0 / 8, 5.0 / 16, 35.0 / 128));
    real result = mul_add(estimate * series, error, estimate);
    if (__weft_has_exponent_instructions())
        return error == error ? result : estimate;
    if (RARELY(!(fabs(error) < 1)))
        result = 1 / square_root(x);
    return result;
}
OTHER_FORMS(UNARY, rsqrt)

/* cbrt divides `x` by a power of 8, estimates the inverse cube root of the quotient, and refines that by
 * Newton's method. The last product is right for zeros, infinities and NaN, and gives zero for a subnormal
 * number that the device has taken for zero. */
OVERLOAD real cbrt(real x)
{
    struct split parts = split(fabs(x));
    real shifted = mul_add(parts.exponent, 1.0 / 3, SHIFTER);
    real left = mul_add(shifted - SHIFTER, -3, parts.exponent);
    real reduced = (parts.rest + 1) * shifted_power_of_two(left + SHIFTER);
    real inverse = POLYNOMIAL(parts.rest, CBRT_SERIES) * (left < 0 ? 1.259921 : left > 0 ? 0.7937005 : 1);
    if (!IS_FLOAT)
        inverse *= POLYNOMIAL(mul_add(-reduced * inverse, inverse * inverse, 1), 1, 1.0 / 3, 2.0 / 9);
    real square = inverse * inverse, root = reduced * square;
    real error = mul_add(fused(-root, root, root * root), root, fused(-root * root, root, reduced));
    root = mul_add(error, square * (1.0 / 3), root);
    return fabs(parts.exponent) < INFINITY ? copysign(root * shifted_power_of_two(shifted), x) : x * fabs(x);
}
OTHER_FORMS(UNARY, cbrt)
