/* Reduces angles of any size by multiples of pi / 2, with Payne and Hanek's method: the angle is
 * multiplied by only those bits of 2 / pi that affect its position within a turn. */
#pragma once

#include "compiler/builtins/maths/real.h"

/* An angle as a number of quarter turns, of which only the two low bits matter, and a rest of at most
 * about an eighth of a turn. */
struct angle {
    real rest;
    word quarters;
};

/* Returns the 64 bits of high:low that start `shift` bits below the top. */
HELPER ulong window(ulong high, ulong low, uint shift)
{
    return __builtin_elementwise_fshl(high, low, (ulong)shift);
}

HELPER struct angle reduce_in_integers(real x)
{
    static constant ulong digits[] = {TWO_OVER_PI_BITS};
    int exponent = (int)(bits_of(fabs(x)) >> MANTISSA) - BIAS;
    ulong mantissa = (bits_of(x) & (bits_of(SMALLEST_NORMAL) - 1)) | bits_of(SMALLEST_NORMAL);
    uint start = (exponent < 0 ? 0 : exponent) - MANTISSA + 62;
    constant ulong *from = &digits[start / 64];
    ulong first = window(from[0], from[1], start), second = window(from[1], from[2], start);
#if IS_FLOAT
    ulong turn = mantissa * first + (mantissa * (second >> 32) >> 32);
    real fraction = (real)(long)(turn << 2);
#else
    ulong below = mantissa * second, carried = below + mul_hi(mantissa, window(from[2], from[3], start));
    ulong turn = mantissa * first + mul_hi(mantissa, second) + (carried < below);
    long high = (long)window(turn, carried, 2);
    real fraction = (real)(high & -2048) + mul_add((real)(carried << 2), 0x1p-64, (real)(high & 2047));
#endif
    real rest = fused(fraction, PI_1 * 0x1p-65, fraction * (PI_2 * 0x1p-65)) + (x - x);
    word quarters = (turn + (1UL << 61)) >> 62;
    return (struct angle){flip_sign(rest, bits_of(x)), has_sign(x) ? -quarters : quarters};
}

#if IS_FLOAT
/* This reduction uses neither a table nor a call, so the vectoriser can run it in all lanes at once. */
HELPER struct angle reduce_in_doubles(real x)
{
    const ulong near[] = {TWO_OVER_PI_PARTS}, far[] = {TWO_OVER_PI_FAR_PARTS};
    double parts[3], wide = x;
#pragma unroll
    for (int i = 0; i < 3; i++)
        parts[i] = as_double(fabs(x) < 0x1p74 ? near[i] : far[i]);
    double leading = wide * parts[0];
    leading -= 4 * rint(leading / 4);
    double shifted = __builtin_fma(wide, parts[1], leading) + 0x1.8p52;
    double fraction = __builtin_fma(wide, parts[1], leading - (shifted - 0x1.8p52));
    fraction = __builtin_fma(wide, parts[2], fraction);
    return (struct angle){fraction * ((double)PI_1 / 2 + PI_2 / 2), as_ulong(shifted)};
}
#endif

/* Returns the angle of at most a quarter turn that has the same sine as `angle` plus `quarters` quarter
 * turns. */
HELPER real with_same_sine(struct angle angle, uint quarters)
{
    angle.quarters += quarters;
    real rest = angle.quarters & 1 ? PI_1 / 2 - fabs(angle.rest) + PI_2 / 2 : angle.rest;
    return flip_sign(rest, angle.quarters << (BITS(word) - 2));
}

#define OUT_OF_LINE static __attribute__((noinline, cold, const))

OUT_OF_LINE real2 angle_out_of_line(real x)
{
    struct angle angle = reduce_in_integers(x);
    return (real2)(angle.rest, from_bits(angle.quarters));
}

OUT_OF_LINE real same_sine_out_of_line(real x, uint quarters)
{
    return with_same_sine(reduce_in_integers(x), quarters);
}

HELPER struct angle reduce_large(real x)
{
#if IS_FLOAT
    if (__weft_vectorizes_work_items() && __weft_has_fma())
        return reduce_in_doubles(x);
#endif
    real2 reduced = angle_out_of_line(x);
    return (struct angle){reduced.x, bits_of(reduced.y)};
}

HELPER real reduce_large_for_sine(real x, uint quarters)
{
#if IS_FLOAT
    if (__weft_vectorizes_work_items() && __weft_has_fma())
        return with_same_sine(reduce_in_doubles(x), quarters);
#endif
    return same_sine_out_of_line(x, quarters);
}
