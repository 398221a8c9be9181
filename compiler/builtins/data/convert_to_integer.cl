/* Conversions from type S to an integer type D. */
#include "compiler/builtins/overloads.h"

/* This repeats FOR_EACH_INTEGER, because the preprocessor does not expand a macro inside itself. */
#define FOR_EACH_DESTINATION(M, ...)                                                      \
    M(char, __VA_ARGS__)                                                                  \
    M(uchar, __VA_ARGS__)                                                                 \
    M(short, __VA_ARGS__) M(ushort, __VA_ARGS__) M(int, __VA_ARGS__) M(uint, __VA_ARGS__) \
        M(long, __VA_ARGS__) M(ulong, __VA_ARGS__)

#define SATURATE_INTEGER(D, N, S)                                                                          \
    static OVERLOAD D##N saturate_##D(S##N x)                                                              \
    {                                                                                                      \
        const S low = (long)SMALLEST(D) > (long)SMALLEST(S) ? (S)SMALLEST(D) : SMALLEST(S);                \
        const S high = (ulong)LARGEST(D) < (ulong)LARGEST(S) ? (S)LARGEST(D) : LARGEST(S);                 \
        return CAST(D, N, __builtin_elementwise_min(__builtin_elementwise_max(x, (S##N)low), (S##N)high)); \
    }

/* Where S cannot hold D's largest value, `high` is the power of two above it. */
#define SATURATE_FLOAT(D, N, S)                                         \
    static OVERLOAD D##N saturate_##D(S##N x)                           \
    {                                                                   \
        const S##N low = (S)SMALLEST(D);                                \
        const S##N high = (S)LARGEST(D);                                \
        if (IS_SIGNED(D))                                               \
            x = x == x ? x : (S)0;                                      \
        x = x > low ? x : low;                                          \
        if (BITS(D) <= MANTISSA_BITS(S))                                \
            return CAST(D, N, x < high ? x : high);                     \
        return CAST(D, N, x < high) ? CAST(D, N, x) : (D##N)LARGEST(D); \
    }

#define SATURATE_HALF(D, N)                      \
    static OVERLOAD D##N saturate_##D(half##N x) \
    {                                            \
        return saturate_##D(CAST(float, N, x));  \
    }

#define CONVERSIONS(D, N, S, mode, rounded)                         \
    DEFINE_1(D##N, convert_##D##N##mode, S##N, CAST(D, N, rounded)) \
    DEFINE_1(D##N, convert_##D##N##_sat##mode, S##N, saturate_##D(rounded))

#define FROM_INTEGER_IN_MODE(mode, N, S) FOR_EACH_DESTINATION(CONVERSIONS, N, S, mode, x)
#define FROM_INTEGER(N, S) \
    FOR_EACH_DESTINATION(SATURATE_INTEGER, N, S) FOR_EACH_ROUNDING(FROM_INTEGER_IN_MODE, N, S)
FOR_EACH_INTEGER(AT_EACH_WIDTH, FROM_INTEGER)

#define SATURATE_FLOATS(N, S) FOR_EACH_DESTINATION(SATURATE_FLOAT, N, S)
#define SATURATE_HALVES(N) FOR_EACH_DESTINATION(SATURATE_HALF, N)
FOR_EACH_WIDTH(SATURATE_FLOATS, float)
FOR_EACH_WIDTH(SATURATE_FLOATS, double)
FOR_EACH_WIDTH(SATURATE_HALVES)

#define FROM_FLOAT(N, S)                                                         \
    FOR_EACH_DESTINATION(CONVERSIONS, N, S, , x)                                 \
    FOR_EACH_DESTINATION(CONVERSIONS, N, S, _rtz, x)                             \
    FOR_EACH_DESTINATION(CONVERSIONS, N, S, _rte, __builtin_elementwise_rint(x)) \
    FOR_EACH_DESTINATION(CONVERSIONS, N, S, _rtp, __builtin_elementwise_ceil(x)) \
    FOR_EACH_DESTINATION(CONVERSIONS, N, S, _rtn, __builtin_elementwise_floor(x))
FOR_EACH_FLOAT(AT_EACH_WIDTH, FROM_FLOAT)
