/* The geometric functions, and hypot. */
#include "compiler/builtins/maths/real.h"

#define FOR_EACH_DIMENSION(M, ...) M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__)
#define ANY_2(v) ((v).x | (v).y)
#define ANY_3(v) (ANY_2(v) | (v).z)
#define ANY_4(v) (ANY_3(v) | (v).w)

#define PRODUCTS(T)                                                        \
    DEFINE_2(T, dot, T, T, (x * y))                                        \
    DEFINE_2(T, dot, T##2, T##2, mad(x.y, y.y, (x.x * y.x)))               \
    DEFINE_2(T, dot, T##3, T##3, mad(x.z, y.z, dot(x.xy, y.xy)))           \
    DEFINE_2(T, dot, T##4, T##4, mad(x.w, y.w, dot(x.xyz, y.xyz)))         \
    DEFINE_2(T##3, cross, T##3, T##3, mad(x.yzx, y.zxy, -(x.zxy * y.yzx))) \
    DEFINE_2(T##4, cross, T##4, T##4, (T##4)(cross(x.xyz, y.xyz), 0))      \
    DEFINE_1(T, length, T, fabs(x))                                        \
    DEFINE_2(T, distance, T, T, fabs(x - y))                               \
    DEFINE_1(T, normalize, T, x > 0 ? 1 : x < 0 ? -1 : x)
PRODUCTS(real)
FLOAT_ONLY(PRODUCTS(half))

/* Whether a sum of squares has neither overflowed nor lost bits to underflow. */
HELPER bool is_in_range(real sum)
{
    const real lowest = SMALLEST_NORMAL / EPSILON;
    return (IS_FLOAT && __weft_relaxed_math()) ||
           bits_of(sum) - bits_of(lowest) < bits_of((real)INFINITY) - bits_of(lowest);
}

/* These factors scale a vector so that its sum of squares is in range. A smaller SHRINK would round off
 * the vector's small elements. */
#define GROW PICK(0x1p100, 0x1p600)
#define SHRINK PICK(0x1p-65, 0x1p-513)

#define LENGTHS(N, T)                                                                         \
    OVERLOAD T length(T##N x)                                                                 \
    {                                                                                         \
        T sum = dot(x, x), unit = 1;                                                          \
        if (RARELY(!is_in_range(sum))) {                                                      \
            x *= sum < 1 ? GROW : SHRINK;                                                     \
            unit = sum < 1 ? 1 / GROW : 1 / SHRINK;                                           \
            sum = dot(x, x);                                                                  \
        }                                                                                     \
        return square_root(sum) * unit;                                                       \
    }                                                                                         \
    DEFINE_2(T, distance, T##N, T##N, length(x - y))                                          \
    OVERLOAD T##N normalize(T##N x)                                                           \
    {                                                                                         \
        T sum = dot(x, x);                                                                    \
        if (RARELY(!is_in_range(sum))) {                                                      \
            x *= sum < 1 ? GROW : SHRINK;                                                     \
            if (ANY_##N(fabs(x) == INFINITY))                                                 \
                x = fabs(x) == INFINITY ? __builtin_elementwise_copysign((T##N)1, x) : x * 0; \
            sum = dot(x, x);                                                                  \
            sum = sum == 0 ? 1 : sum;                                                         \
        }                                                                                     \
        return x * (IS_FLOAT && __weft_relaxed_math() && sum == 0 ? 1 : rsqrt(sum));          \
    }
FOR_EACH_DIMENSION(LENGTHS, real)

OVERLOAD real hypot(real x, real y)
{
    real sum = mul_add(x, x, y * y), unit = 1;
    if (RARELY(!is_in_range(sum))) {
        real2 scaled = (real2)(x, y) * (sum < 1 ? GROW : SHRINK);
        unit = sum < 1 ? 1 / GROW : 1 / SHRINK;
        sum = (fabs(x) == INFINITY) | (fabs(y) == INFINITY) ? INFINITY : dot(scaled, scaled);
    }
    return quick_root(sum) * unit;
}
OTHER_FORMS(BINARY, hypot)

#if IS_FLOAT
#define HALF_LENGTHS(N, T)                                                               \
    DEFINE_1(T, length, T##N, (T)length(CAST(float, N, x)))                              \
    DEFINE_2(T, distance, T##N, T##N, (T)distance(CAST(float, N, x), CAST(float, N, y))) \
    DEFINE_1(T##N, normalize, T##N, CAST(T, N, normalize(CAST(float, N, x))))
FOR_EACH_DIMENSION(HALF_LENGTHS, half)

#define FAST_LENGTHS(N, T)                                        \
    DEFINE_1(T, fast_length, T##N, half_sqrt(dot(x, x)))          \
    DEFINE_2(T, fast_distance, T##N, T##N, fast_length(x - y))    \
    OVERLOAD T##N fast_normalize(T##N x)                          \
    {                                                             \
        T sum = dot(x, x);                                        \
        return x * (sum < SMALLEST_NORMAL ? 1 : half_rsqrt(sum)); \
    }
FAST_LENGTHS(, float)
FOR_EACH_DIMENSION(FAST_LENGTHS, float)
#endif
