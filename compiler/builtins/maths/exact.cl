/* Functions of the exponent, and remainders. All their results are exact or correctly rounded. */
#include "compiler/builtins/maths/real.h"

/* Without exponent instructions, a large `n` is applied in up to three steps. A downward step stops above
 * the subnormal numbers, so that only the last multiplication rounds. */
OVERLOAD real ldexp(real x, int n)
{
    if (__weft_has_exponent_instructions())
        return ELEMENTWISE(scale)(x, (real)n);
    const int lowest = 1 - BIAS;
    if (RARELY((n < lowest) | (n > BIAS))) {
#pragma unroll
        for (int i = 0; i < 2; i++) {
            int step = n > BIAS ? BIAS : n < lowest ? lowest + MANTISSA + 1 : 0;
            x *= power_of_two(step);
            n -= step;
        }
        n = n > BIAS ? BIAS : n < lowest ? lowest : n;
    }
    return x * power_of_two(n);
}
OTHER_FORMS(WITH_INTEGER, ldexp)

#define SAME_EXPONENT(N, T) DEFINE_2(T##N, ldexp, T##N, int, ldexp(x, (int##N)y))
FOR_EACH_VECTOR_WIDTH(SAME_EXPONENT, real)
FLOAT_ONLY(FOR_EACH_VECTOR_WIDTH(SAME_EXPONENT, half))

HELPER bool has_exponent(real x)
{
    return (fabs(x) > 0) & (fabs(x) < INFINITY);
}

/* Multiplies a subnormal number by 2^64. It works on the bits, since a device may take that operand as zero. */
HELPER real normalised(real x)
{
    word unit = bits_of(SMALLEST_NORMAL * 0x1p64) | (bits_of(x) & SIGN_BIT);
    return fabs(x) < SMALLEST_NORMAL ? from_bits(bits_of(x) | unit) - from_bits(unit) : x;
}

HELPER int exponent_of(real x)
{
    return (int)(bits_of(fabs(normalised(x))) >> MANTISSA) - (fabs(x) < SMALLEST_NORMAL ? BIAS + 64 : BIAS);
}

OVERLOAD real frexp(real x, int *exponent)
{
    *exponent = has_exponent(x) ? exponent_of(x) + 1 : 0;
    return has_exponent(x) ? from_bits((bits_of(normalised(x)) & ~bits_of((real)INFINITY)) | bits_of(0.5))
                           : x;
}
FLOAT_ONLY(DEFINE_2(half, frexp, half, int *, (half)frexp((float)x, y)))
WITH_OUTPUT(real, frexp, ONE, int)
FLOAT_ONLY(WITH_OUTPUT(half, frexp, ONE, int))

OVERLOAD int ilogb(real x)
{
    return has_exponent(x) ? exponent_of(x) : x == 0 ? FP_ILOGB0 : x == x ? INT_MAX : FP_ILOGBNAN;
}
FLOAT_ONLY(DEFINE_1(int, ilogb, half, ilogb((float)x)))
VECTORS_1(int, ilogb, real)
FLOAT_ONLY(VECTORS_1(int, ilogb, half))

OVERLOAD real logb(real x)
{
    return has_exponent(x) ? (real)exponent_of(x) : x == 0 ? -INFINITY : fabs(x);
}
OTHER_FORMS(UNARY, logb)

/* A quotient of this many bits is off by less than one, even from an approximate division. */
#define QUOTIENT_BITS (MANTISSA - 3)

struct division {
    real rest, divisor;
    real unit;  /* The two above are multiples of this. */
    uint count; /* the quotient, of which at least the seven low bits are right */
};

HELPER struct division divide_once(real x, real y, real unit)
{
    real shifted = x / y + SHIFTER;
    real rest = __builtin_elementwise_fma(SHIFTER - shifted, y, x);
    uint count = (uint)bits_of(shifted) - (rest < 0);
    return (struct division){x < y ? x : rest < 0 ? rest + y : rest, y, unit, count};
}

/* Divides |x| by |y|. While the quotient is too long for one step, multiples of 128 * y are subtracted,
 * which leaves its seven low bits unchanged. Tiny operands are scaled up, because a device may flush a
 * subnormal rest to zero. */
HELPER struct division divide(real x, real y)
{
    const real tiny = SMALLEST_NORMAL * 0x1p64;
    real unit = 1;
    x = fabs(x);
    y = fabs(y);
    if (RARELY((x >= y * power_of_two(QUOTIENT_BITS)) | (y < tiny))) {
        x = (x == INFINITY) | (y == 0) ? NAN : x;
        while (true) {
            if ((y < tiny) & (x < 1) & (unit == 1)) {
                x *= 0x1p64;
                y *= 0x1p64;
                unit = 0x1p-64;
            }
            if (!(x >= y * power_of_two(QUOTIENT_BITS)))
                break;
            int gap = exponent_of(x) - exponent_of(y) - QUOTIENT_BITS + 1;
            x = divide_once(x, ldexp(y, gap < 7 ? 7 : gap), unit).rest;
        }
    }
    return divide_once(x, y, unit);
}

OVERLOAD real fmod(real x, real y)
{
    struct division division = divide(x, y);
    return copysign(division.rest * division.unit, x);
}
OTHER_FORMS(BINARY, fmod)

OVERLOAD real remquo(real x, real y, int *count)
{
    struct division division = divide(x, y);
    real twice = 2 * division.rest;
    bool rounds_up = (twice > division.divisor) | ((twice == division.divisor) & division.count);
    int low_bits = twice == twice ? (division.count + rounds_up) & 0x7f : 0;
    *count = has_sign(x) == has_sign(y) ? low_bits : -low_bits;
    return flip_sign((rounds_up ? division.rest - division.divisor : division.rest) * division.unit, bits_of(x));
}
FLOAT_ONLY(DEFINE_3(half, remquo, half, half, int *, (half)remquo((float)x, (float)y, z)))
WITH_OUTPUT(real, remquo, TWO, int)
FLOAT_ONLY(WITH_OUTPUT(half, remquo, TWO, int))

OVERLOAD real remainder(real x, real y)
{
    int count;
    return remquo(x, y, &count);
}
OTHER_FORMS(BINARY, remainder)
