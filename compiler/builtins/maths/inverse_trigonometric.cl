/* Inverse sines, cosines and tangents, in radians and in half turns. */
#include "compiler/builtins/maths/real.h"

enum unit { RADIANS, HALF_TURNS };

HELPER real in_unit(real radians, enum unit unit)
{
    return unit == RADIANS ? radians : radians * M_1_PI;
}

HELPER real half_turn(enum unit unit)
{
    return unit == RADIANS ? M_PI : 1;
}

/* Whether |x| is so near 1 that the series converges too slowly. The functions then use the identity
 * asin(x) = pi / 2 - 2 * asin(sqrt((1 - x) / 2)). */
HELPER bool is_steep(real x)
{
    return fabs(x) > PICK(0.5625, 0.5);
}

/* Returns asin|x|, or half of acos|x| if is_steep(x). */
HELPER real reduced_asin(real x, enum unit unit)
{
    real square = is_steep(x) ? mul_add(fabs(x), -0.5, 0.5) : x * x;
    real root = is_steep(x) ? square_root(square) : fabs(x);
    return in_unit(mul_add(root * square, POLYNOMIAL(square, ASIN_SERIES), root), unit);
}

HELPER real arc_sine(real x, enum unit unit)
{
    real angle = reduced_asin(x, unit);
    real steep = unit == RADIANS ? mul_add(angle, -2, PI_1 / 2) + PI_2 / 2 : mul_add(angle, -2, 0.5);
    return copysign(is_steep(x) ? steep : angle, x);
}

HELPER real arc_cosine(real x, enum unit unit)
{
    real angle = copysign(reduced_asin(x, unit), x);
    real steep = mul_add(angle, 2, x < 0 ? half_turn(unit) : 0);
    return is_steep(x) ? steep : half_turn(unit) / 2 - angle;
}

/* Returns atan(ratio) for a ratio from 0 to 1, or the complementary angle if `is_swapped`. */
HELPER real reduced_atan(real ratio, bool is_swapped, enum unit unit)
{
    real square = ratio * ratio;
    real angle = in_unit(mul_add(ratio * square, POLYNOMIAL(square, ATAN_SERIES), ratio), unit);
    real other = unit == RADIANS ? (PI_2 / 2 - angle) + PI_1 / 2 : (real)0.5 - angle;
    return is_swapped ? other : angle;
}

HELPER real arc_tangent(real x, enum unit unit)
{
    /* Refining the estimated reciprocal of an infinite double would give NaN. */
    real size = fabs(x);
    real inverse = reciprocal(IS_FLOAT || !__weft_has_hardware_transcendentals() ? size : at_most(size, 0x1p64));
    return copysign(reduced_atan(size > 1 ? inverse : size, size > 1, unit), x);
}

HELPER real arc_tangent(real y, real x, enum unit unit)
{
    bool is_swapped = fabs(y) > fabs(x);
    real shorter = is_swapped ? fabs(x) : fabs(y), longer = is_swapped ? fabs(y) : fabs(x);
    real angle = reduced_atan(shorter / longer, is_swapped, unit);
    if (shorter == longer)
        angle = longer == 0 ? 0 : half_turn(unit) / 4;
    return copysign(has_sign(x) ? half_turn(unit) - angle : angle, y);
}

#define IN_BOTH_UNITS(name, function)                       \
    DEFINE_1(real, name, real, function(x, RADIANS))        \
    DEFINE_1(real, name##pi, real, function(x, HALF_TURNS)) \
    OTHER_FORMS(UNARY, name) OTHER_FORMS(UNARY, name##pi)
IN_BOTH_UNITS(asin, arc_sine)
IN_BOTH_UNITS(acos, arc_cosine)
IN_BOTH_UNITS(atan, arc_tangent)

DEFINE_2(real, atan2, real, real, arc_tangent(x, y, RADIANS))
DEFINE_2(real, atan2pi, real, real, arc_tangent(x, y, HALF_TURNS))
OTHER_FORMS(BINARY, atan2)
OTHER_FORMS(BINARY, atan2pi)
