/* The types and helpers of the maths built-ins. Every file in this folder is compiled twice, with `real`
 * as float and as double, and its literals have that type. The float build also defines the half
 * functions, which round a float result.
 *
 * The usual path of a function has no branch. Code that few arguments need is guarded by RARELY, so that
 * vectorised code skips it unless some lane takes it. */
#pragma once

#include "compiler/builtins/maths/coefficients.h"
#include "compiler/builtins/overloads.h"
#include "compiler/builtins/primitives.h"

#if IS_FLOAT
typedef float real;
#define SIGNED_real int
#define PICK(for_float, for_double) for_float
#define FLOAT_ONLY(...) __VA_ARGS__
#else
typedef double real;
#define SIGNED_real long
#define PICK(for_float, for_double) for_double
#define FLOAT_ONLY(...)
#endif

#define DECLARE_VECTOR(N) typedef real real##N __attribute__((ext_vector_type(N)));
FOR_EACH_VECTOR_WIDTH(DECLARE_VECTOR)
typedef SIGNED(real, ) signed_word;
typedef UNSIGNED(real, ) word;

#define MANTISSA PICK(23, 52)
#define BIAS PICK(127, 1023)
#define EPSILON PICK(FLT_EPSILON, DBL_EPSILON)
#define SMALLEST_NORMAL PICK(FLT_MIN, DBL_MIN)
#define SIGN_BIT ((word)1 << (BITS(word) - 1))

#define ELEMENTWISE(name) PICK(__weft_elementwise_##name##_float, __weft_elementwise_##name##_double)
#define RARELY(condition) __builtin_expect((condition), false)

/* These macros name the intrinsics directly, so that a program need not link the built-ins of the same
 * names. */
#define fabs __builtin_elementwise_abs
#define copysign(x, y) __builtin_elementwise_copysign((real)(x), y)
#define rint __builtin_elementwise_rint
#define trunc __builtin_elementwise_trunc
#define square_root __builtin_elementwise_sqrt

/* ---- The other forms of a function, from the scalar one ---- */

#define OTHER_FORMS(M, ...) M(real, __VA_ARGS__) FLOAT_ONLY(M##_OF_HALF(__VA_ARGS__) M(half, __VA_ARGS__))
#define UNARY(T, name) VECTORS_1(T, name, T)
#define UNARY_OF_HALF(name) DEFINE_1(half, name, half, (half)name((float)x))
#define BINARY(T, name) VECTORS_2(T, name, T, T)
#define BINARY_OF_HALF(name) DEFINE_2(half, name, half, half, (half)name((float)x, (float)y))
#define WITH_INTEGER(T, name) VECTORS_2(T, name, T, int)
#define WITH_INTEGER_OF_HALF(name) DEFINE_2(half, name, half, int, (half)name((float)x, y))

/* Defines the other forms of a function that stores a second result, of type S, through a generic pointer.
 * ARITY is ONE or TWO. */
#define WITH_OUTPUT(T, name, ARITY, S)                         \
    FOR_EACH_VECTOR_WIDTH(OUTPUT_BY_LANE, T, name, ARITY, S)   \
    FOR_EACH_WIDTH(OUTPUT_IN_SPACE, global, T, name, ARITY, S) \
    FOR_EACH_WIDTH(OUTPUT_IN_SPACE, local, T, name, ARITY, S)
#define PARAMETERS_ONE(T) T x
#define PARAMETERS_TWO(T) T x, T y
#define ARGUMENTS_ONE(lane) x lane
#define ARGUMENTS_TWO(lane) x lane, y lane
#define OUTPUT_LANE(i, name, ARITY) name(ARGUMENTS_##ARITY([i]), &second[i])
#define SECOND_LANE(i, unused) second[i]
#define OUTPUT_BY_LANE(N, T, name, ARITY, S)                     \
    OVERLOAD T##N name(PARAMETERS_##ARITY(T##N), S##N *output)   \
    {                                                            \
        S second[N];                                             \
        T##N first = (T##N)(LANES(N, OUTPUT_LANE, name, ARITY)); \
        *output = (S##N)(LANES(N, SECOND_LANE, ));               \
        return first;                                            \
    }
#define OUTPUT_IN_SPACE(N, space, T, name, ARITY, S)                 \
    OVERLOAD T##N name(PARAMETERS_##ARITY(T##N), space S##N *output) \
    {                                                                \
        S##N second;                                                 \
        T##N first = name(ARGUMENTS_##ARITY(), &second);             \
        *output = second;                                            \
        return first;                                                \
    }

/* ---- Bits ---- */

HELPER word bits_of(real x)
{
    return AS(word, x);
}

HELPER real from_bits(word bits)
{
    return AS(real, bits);
}

/* Returns the upper 32 bits of `x`: the sign, the exponent and the top of the mantissa. */
HELPER uint top_bits(real x)
{
    return bits_of(x) >> (BITS(word) - 32);
}

HELPER bool has_sign(real x)
{
    return (signed_word)bits_of(x) < 0;
}

HELPER real flip_sign(real x, word sign)
{
    return from_bits(bits_of(x) ^ (sign & SIGN_BIT));
}

/* Whether `x` is positive, finite and normal. */
HELPER bool is_ordinary(real x)
{
    if (__weft_has_32_bit_registers())
        return top_bits(x) - top_bits(SMALLEST_NORMAL) < top_bits((real)INFINITY) - top_bits(SMALLEST_NORMAL);
    return bits_of(x) - bits_of(SMALLEST_NORMAL) < bits_of((real)INFINITY) - bits_of(SMALLEST_NORMAL);
}

/* Returns 2^exponent. The result must be a normal number. */
HELPER real power_of_two(signed_word exponent)
{
    return from_bits((word)(exponent + BIAS) << MANTISSA);
}

/* Adding SHIFTER to a small number rounds it to an integer, which the low bits of the sum then hold. A
 * variable named `shifted` is such a sum. */
#define SHIFTER PICK(0x1.8p23, 0x1.8p52)

/* Returns 2^n, given n + SHIFTER. */
HELPER real shifted_power_of_two(real shifted)
{
    return from_bits((bits_of(shifted) << MANTISSA) + bits_of(1.0));
}

/* ---- Arithmetic ---- */

/* at_most and at_least return NaN if `x` is NaN. */
HELPER real at_most(real x, real limit)
{
    return x > limit ? limit : x;
}

HELPER real at_least(real x, real limit)
{
    return x < limit ? limit : x;
}

/* Returns x * y + z, which is fused only if the target has the instruction. */
HELPER real mul_add(real x, real y, real z)
{
#pragma OPENCL FP_CONTRACT ON
    return x * y + z;
}

/* Rounds `x` to half of its mantissa bits, so that the product of two such numbers is exact. */
HELPER real upper_half(real x)
{
    return from_bits((bits_of(x) + ((word)1 << (MANTISSA / 2))) & ((word)-2 << (MANTISSA / 2)));
}

/* Returns x * y + z where the two terms nearly cancel. No bit of the product is lost, even without fma. */
HELPER real fused(real x, real y, real z)
{
    if (__weft_has_fma())
        return __builtin_elementwise_fma(x, y, z);
#if IS_FLOAT
    /* Only a CPU is sure to have doubles, and fast ones. */
    if (__weft_vectorizes_work_items())
        return (float)((double)x * (double)y + (double)z);
#endif
    real x1 = upper_half(x), x2 = x - x1, y1 = upper_half(y), y2 = y - y1, product = x * y;
    real lost = x1 * y1 - product + x1 * y2 + x2 * y1 + x2 * y2;
    return fabs(lost) > 0 && fabs(lost) < INFINITY ? product + z + lost : product + z;
}

HELPER real horner(real x, const real *coefficients, int count)
{
    real sum = coefficients[count - 1];
#pragma unroll
    for (int i = count - 2; i >= 0; i--)
        sum = mul_add(sum, x, coefficients[i]);
    return sum;
}
#define POLYNOMIAL(x, ...) \
    horner(x, (const real[]){__VA_ARGS__}, sizeof((const real[]){__VA_ARGS__}) / sizeof(real))

/* Returns 1 / x within 1 ulp, provided that `x` and the result are normal. */
HELPER real reciprocal(real x)
{
    if (!__weft_has_hardware_transcendentals())
        return 1 / x;
#if IS_FLOAT
    return __weft_approx_rcp(x);
#else
    real estimate = __weft_approx_rcp_double(x), error = mul_add(-x, estimate, 1);
    return mul_add(estimate, mul_add(error, error, error), estimate);
#endif
}

/* Returns x / y within 2 ulp, provided that `y` and its reciprocal are normal. */
HELPER real quotient(real x, real y)
{
    return __weft_has_hardware_transcendentals() ? x * reciprocal(y) : x / y;
}

/* Returns sqrt(x) within 1 ulp, and exactly for a square. Where the target has a good estimate, refining
 * that is faster than the square root instruction. */
HELPER real quick_root(real x)
{
    if (!__weft_has_exponent_instructions() || __weft_rsqrt_estimate_bits() < 14)
        return square_root(x);
    real inverse = ELEMENTWISE(rsqrt)(x), root = x * inverse, slope = 0.5 * inverse;
    if (!IS_FLOAT) {
        real error = mul_add(-root, slope, 0.5);
        root = mul_add(root, error, root);
        slope = mul_add(slope, error, slope);
    }
    root = mul_add(mul_add(-root, root, x), slope, root);
    return x == 0 || x == INFINITY ? x : root;
}
