/* The integer functions. Whatever may wrap is computed unsigned, since signed overflow is undefined. */
#include "compiler/builtins/overloads.h"

#define TO_UNSIGNED(T, N, x) PASTE(CAST_, N)((x), UNSIGNED(T, N))
#define WRAPPING(T, N, x, op, y) CAST(T, N, TO_UNSIGNED(T, N, x) op TO_UNSIGNED(T, N, y))

#define ARITHMETIC(N, T)                                                                         \
    DEFINE_2(T##N, min, T##N, T##N, __builtin_elementwise_min(x, y))                             \
    DEFINE_2(T##N, max, T##N, T##N, __builtin_elementwise_max(x, y))                             \
    DEFINE_3(T##N, clamp, T##N, T##N, T##N, min(max(x, y), z))                                   \
    DEFINE_1(UNSIGNED(T, N), abs, T##N, x < (T)0 ? -TO_UNSIGNED(T, N, x) : TO_UNSIGNED(T, N, x)) \
    DEFINE_2(UNSIGNED(T, N), abs_diff, T##N, T##N,                                               \
             TO_UNSIGNED(T, N, max(x, y)) - TO_UNSIGNED(T, N, min(x, y)))                        \
    DEFINE_2(T##N, add_sat, T##N, T##N, __builtin_elementwise_add_sat(x, y))                     \
    DEFINE_2(T##N, sub_sat, T##N, T##N, __builtin_elementwise_sub_sat(x, y))                     \
    DEFINE_2(T##N, hadd, T##N, T##N, (x & y) + ((x ^ y) >> (T)1))                                \
    DEFINE_2(T##N, rhadd, T##N, T##N, (x | y) - ((x ^ y) >> (T)1))                               \
    DEFINE_3(T##N, mad_hi, T##N, T##N, T##N, WRAPPING(T, N, mul_hi(x, y), +, z))                 \
    DEFINE_1(T##N, clz, T##N, __builtin_elementwise_clzg(x, (T##N)BITS(T)))                      \
    DEFINE_1(T##N, ctz, T##N, __builtin_elementwise_ctzg(x, (T##N)BITS(T)))                      \
    DEFINE_1(T##N, popcount, T##N, __builtin_elementwise_popcount(x))                            \
    DEFINE_2(T##N, rotate, T##N, T##N, __builtin_elementwise_fshl(x, x, y))
FOR_EACH_INTEGER(AT_EACH_WIDTH, ARITHMETIC)

#define SCALAR_BOUNDS(N, T)                       \
    DEFINE_2(T##N, min, T##N, T, min(x, (T##N)y)) \
    DEFINE_2(T##N, max, T##N, T, max(x, (T##N)y)) \
    DEFINE_3(T##N, clamp, T##N, T, T, clamp(x, (T##N)y, (T##N)z))
FOR_EACH_INTEGER(AT_EACH_VECTOR_WIDTH, SCALAR_BOUNDS)

/* In these definitions, W is the type that is twice as wide as T. */
#define WIDENING(N, T, W)                                                                         \
    DEFINE_2(T##N, mul_hi, T##N, T##N, CAST(T, N, (CAST(W, N, x) * CAST(W, N, y)) >> (W)BITS(T))) \
    OVERLOAD T##N mad_sat(T##N x, T##N y, T##N z)                                                 \
    {                                                                                             \
        W##N sum = CAST(W, N, x) * CAST(W, N, y) + CAST(W, N, z);                                 \
        sum = __builtin_elementwise_max(sum, (W##N)SMALLEST(T));                                  \
        return CAST(T, N, __builtin_elementwise_min(sum, (W##N)LARGEST(T)));                      \
    }
#define UPSAMPLE(N, T, W) \
    DEFINE_2(W##N, upsample, T##N, UNSIGNED(T, N), (CAST(W, N, x) << (W)BITS(T)) | CAST(W, N, y))
#define NARROW_TYPE(T, W) FOR_EACH_WIDTH(WIDENING, T, W) FOR_EACH_WIDTH(UPSAMPLE, T, W)
#define WIDEST_TYPE(T, W) WIDENING(, T, W) VECTORS_2(T, mul_hi, T, T) VECTORS_3(T, mad_sat, T, T, T)
NARROW_TYPE(char, short)
NARROW_TYPE(uchar, ushort)
NARROW_TYPE(short, int)
NARROW_TYPE(ushort, uint)
NARROW_TYPE(int, long)
NARROW_TYPE(uint, ulong)
WIDEST_TYPE(long, __int128_t)
WIDEST_TYPE(ulong, __uint128_t)

/* mul24 and mad24 multiply all 32 bits, which is no slower on any target. */
#define MULTIPLY_24(N, T)                                      \
    DEFINE_2(T##N, mul24, T##N, T##N, WRAPPING(T, N, x, *, y)) \
    DEFINE_3(T##N, mad24, T##N, T##N, T##N, WRAPPING(T, N, mul24(x, y), +, z))
FOR_EACH_WIDTH(MULTIPLY_24, int)
FOR_EACH_WIDTH(MULTIPLY_24, uint)
