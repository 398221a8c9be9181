/* Conversions from type S to a floating-point type D. A conversion with a directed rounding mode first
 * rounds to nearest, and then steps to the neighbouring number if that rounded the wrong way. */
#include "compiler/builtins/overloads.h"
#include "compiler/builtins/primitives.h"

enum direction { TOWARD_rtz, TOWARD_rtp, TOWARD_rtn };

#define STEP(D)                                                                          \
    HELPER D redirect(D nearest, bool is_above, bool is_below, enum direction direction) \
    {                                                                                    \
        SIGNED(D, ) bits = AS(SIGNED(D, ), nearest);                                     \
        bool is_negative = bits < 0;                                                     \
        bool outward = direction == (is_negative ? TOWARD_rtn : TOWARD_rtp);             \
        bool is_outside = is_negative ? is_below : is_above;                             \
        bool is_inside = is_negative ? is_above : is_below;                              \
        bits += outward ? is_inside : -is_outside;                                       \
        return AS(D, bits);                                                              \
    }
FOR_EACH_FLOAT(STEP)

#define NEAREST(N, D, S)                                \
    DEFINE_1(D##N, convert_##D##N, S##N, CAST(D, N, x)) \
    DEFINE_1(D##N, convert_##D##N##_rte, S##N, CAST(D, N, x))

/* `nearest` may lie beyond the range of S, where converting back saturates. */
#define DIRECTED_FROM_INTEGER(D, S, mode)                                                         \
    OVERLOAD D convert_##D##mode(S x)                                                             \
    {                                                                                             \
        D nearest = x;                                                                            \
        S back = convert_##S##_sat(nearest);                                                      \
        bool is_above = (back > x) | (nearest >= (D)(2.0 * (LARGEST(S) / 2 + 1)));                \
        return redirect(nearest, is_above, (back < x) | (nearest == -(D)INFINITY), TOWARD##mode); \
    }                                                                                             \
    FOR_EACH_VECTOR_WIDTH(BY_LANE, D, S, mode)
#define DIRECTED_FROM_FLOAT(D, S, mode)                                   \
    OVERLOAD D convert_##D##mode(S x)                                     \
    {                                                                     \
        D nearest = convert_##D(x);                                       \
        return redirect(nearest, nearest > x, nearest < x, TOWARD##mode); \
    }                                                                     \
    FOR_EACH_VECTOR_WIDTH(BY_LANE, D, S, mode)
#define BY_LANE(N, D, S, mode) \
    DEFINE_1(D##N, convert_##D##N##mode, S##N, (D##N)(LANES(N, LANE_1, convert_##D##mode)))
#define DIRECTED(M, D, S) M(D, S, _rtz) M(D, S, _rtp) M(D, S, _rtn)

#define FROM_INTEGER(S, D) FOR_EACH_WIDTH(NEAREST, D, S) DIRECTED(DIRECTED_FROM_INTEGER, D, S)
#define FROM_INTEGERS(D) FOR_EACH_INTEGER(FROM_INTEGER, D)
FOR_EACH_FLOAT(FROM_INTEGERS)

#define EXACT_IN_MODE(mode, N, D, S) DEFINE_1(D##N, convert_##D##N##mode, S##N, CAST(D, N, x))
#define EXACT(N, D, S) FOR_EACH_ROUNDING(EXACT_IN_MODE, N, D, S)
FOR_EACH_WIDTH(EXACT, half, half)
FOR_EACH_WIDTH(EXACT, float, half)
FOR_EACH_WIDTH(EXACT, float, float)
FOR_EACH_WIDTH(EXACT, double, half)
FOR_EACH_WIDTH(EXACT, double, float)
FOR_EACH_WIDTH(EXACT, double, double)

FOR_EACH_WIDTH(NEAREST, float, double)
FOR_EACH_WIDTH(NEAREST, half, float)
DIRECTED(DIRECTED_FROM_FLOAT, float, double)
DIRECTED(DIRECTED_FROM_FLOAT, half, float)

/* Without an instruction for this conversion, the double is first rounded to odd as a float, which makes
 * the second rounding correct. */
OVERLOAD half convert_half(double x)
{
    if (__weft_has_native_half())
        return x;
    float truncated = convert_float_rtz(x);
    return as_float(as_uint(truncated) | (truncated != x));
}
DEFINE_1(half, convert_half_rte, double, convert_half(x))
FOR_EACH_VECTOR_WIDTH(BY_LANE, half, double, )
FOR_EACH_VECTOR_WIDTH(BY_LANE, half, double, _rte)
DIRECTED(DIRECTED_FROM_FLOAT, half, double)
