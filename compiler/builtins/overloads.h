/* Macros that define a built-in for many types and vector widths at once.
 *
 * A generic pointer and a private one have the same mangled name, so the generic overload serves both.
 * Once a file declares one overload of a name, Clang no longer declares the others, so a file must define
 * an overload before it calls it. */
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define OVERLOAD __attribute__((overloadable))

/* A helper that is inlined when the library is built. */
#define HELPER static inline __attribute__((always_inline, overloadable, unused))

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)

/* ---- Lists. Each calls M(item, ...) for its items; the scalar's width is empty. ---- */

/* clang-format off */
#define FOR_EACH_VECTOR_WIDTH(M, ...) \
    M(2, ##__VA_ARGS__) M(3, ##__VA_ARGS__) M(4, ##__VA_ARGS__) M(8, ##__VA_ARGS__) M(16, ##__VA_ARGS__)
#define FOR_EACH_WIDTH(M, ...) M(, ##__VA_ARGS__) FOR_EACH_VECTOR_WIDTH(M, ##__VA_ARGS__)

#define FOR_EACH_SIGNED(M, ...) \
    M(char, ##__VA_ARGS__) M(short, ##__VA_ARGS__) M(int, ##__VA_ARGS__) M(long, ##__VA_ARGS__)
#define FOR_EACH_UNSIGNED(M, ...) \
    M(uchar, ##__VA_ARGS__) M(ushort, ##__VA_ARGS__) M(uint, ##__VA_ARGS__) M(ulong, ##__VA_ARGS__)
#define FOR_EACH_INTEGER(M, ...) FOR_EACH_SIGNED(M, ##__VA_ARGS__) FOR_EACH_UNSIGNED(M, ##__VA_ARGS__)
#define FOR_EACH_FLOAT(M, ...) M(half, ##__VA_ARGS__) M(float, ##__VA_ARGS__) M(double, ##__VA_ARGS__)
#define FOR_EACH_SCALAR(M, ...) FOR_EACH_INTEGER(M, ##__VA_ARGS__) FOR_EACH_FLOAT(M, ##__VA_ARGS__)

#define FOR_EACH_WRITABLE_SPACE(M, ...) M(generic, ##__VA_ARGS__) M(global, ##__VA_ARGS__) M(local, ##__VA_ARGS__)
#define FOR_EACH_READABLE_SPACE(M, ...) FOR_EACH_WRITABLE_SPACE(M, ##__VA_ARGS__) M(constant, ##__VA_ARGS__)

#define FOR_EACH_ROUNDING(M, ...) \
    M(, ##__VA_ARGS__) M(_rte, ##__VA_ARGS__) M(_rtz, ##__VA_ARGS__) M(_rtp, ##__VA_ARGS__) M(_rtn, ##__VA_ARGS__)
/* clang-format on */

/* For a list of types: FOR_EACH_FLOAT(AT_EACH_WIDTH, M) calls M(width, type) for each width of each type. */
#define AT_EACH_WIDTH(T, M, ...) FOR_EACH_WIDTH(M, T, ##__VA_ARGS__)
#define AT_EACH_VECTOR_WIDTH(T, M, ...) FOR_EACH_VECTOR_WIDTH(M, T, ##__VA_ARGS__)

/* ---- The integer types as wide as a type: SIGNED(float, 4) is int4. ---- */

#define SIGNED(T, N) PASTE(SIGNED_##T, N)
#define UNSIGNED(T, N) PASTE(u, SIGNED(T, N))
#define SIGNED_char char
#define SIGNED_uchar char
#define SIGNED_short short
#define SIGNED_ushort short
#define SIGNED_half short
#define SIGNED_int int
#define SIGNED_uint int
#define SIGNED_float int
#define SIGNED_long long
#define SIGNED_ulong long
#define SIGNED_double long

/* AS reinterprets the bits of `x` as type T. CAST converts its value to the vector of N elements of type
 * T. */
#define AS(T, x) __builtin_astype((x), T)
#define CAST(T, N, x) CAST_##N((x), T##N)
#define CAST_(x, T) ((T)(x))
#define CAST_2 __builtin_convertvector
#define CAST_3 __builtin_convertvector
#define CAST_4 __builtin_convertvector
#define CAST_8 __builtin_convertvector
#define CAST_16 __builtin_convertvector

/* ---- Vector forms from the scalar form ---- */

/* LANES expands to M(index, ...) for each of N vector components, separated by commas. */
#define LANES(N, M, ...) LANES_##N(M, ##__VA_ARGS__)
#define LANES_2(M, ...) M(0, ##__VA_ARGS__), M(1, ##__VA_ARGS__)
#define LANES_3(M, ...) LANES_2(M, ##__VA_ARGS__), M(2, ##__VA_ARGS__)
#define LANES_4(M, ...) LANES_3(M, ##__VA_ARGS__), M(3, ##__VA_ARGS__)
#define LANES_8(M, ...)                                                                       \
    LANES_4(M, ##__VA_ARGS__), M(4, ##__VA_ARGS__), M(5, ##__VA_ARGS__), M(6, ##__VA_ARGS__), \
        M(7, ##__VA_ARGS__)
#define LANES_16(M, ...)                                                                        \
    LANES_8(M, ##__VA_ARGS__), M(8, ##__VA_ARGS__), M(9, ##__VA_ARGS__), M(10, ##__VA_ARGS__),  \
        M(11, ##__VA_ARGS__), M(12, ##__VA_ARGS__), M(13, ##__VA_ARGS__), M(14, ##__VA_ARGS__), \
        M(15, ##__VA_ARGS__)

/* VECTORS_2(R, name, A, B) defines Rn name(An, Bn) for each vector width n from R name(A, B). */
#define VECTORS_1(R, name, A) FOR_EACH_VECTOR_WIDTH(VECTOR_1, R, name, A)
#define VECTORS_2(R, name, A, B) FOR_EACH_VECTOR_WIDTH(VECTOR_2, R, name, A, B)
#define VECTORS_3(R, name, A, B, C) FOR_EACH_VECTOR_WIDTH(VECTOR_3, R, name, A, B, C)

#define LANE_1(i, name) name(x[i])
#define LANE_2(i, name) name(x[i], y[i])
#define LANE_3(i, name) name(x[i], y[i], z[i])
#define VECTOR_1(N, R, name, A)                \
    OVERLOAD R##N name(A##N x)                 \
    {                                          \
        return (R##N)(LANES(N, LANE_1, name)); \
    }
#define VECTOR_2(N, R, name, A, B)             \
    OVERLOAD R##N name(A##N x, B##N y)         \
    {                                          \
        return (R##N)(LANES(N, LANE_2, name)); \
    }
#define VECTOR_3(N, R, name, A, B, C)          \
    OVERLOAD R##N name(A##N x, B##N y, C##N z) \
    {                                          \
        return (R##N)(LANES(N, LANE_3, name)); \
    }

/* ---- Limits ---- */

#define BITS(T) (8 * (int)sizeof(T))
#define IS_SIGNED(T) ((T)(-1) < 0)
#define LARGEST(T) ((T)(ULONG_MAX >> (64 - BITS(T) + IS_SIGNED(T))))
#define SMALLEST(T) ((T)~LARGEST(T))
#define MANTISSA_BITS(T) (sizeof(T) == 2 ? 10 : sizeof(T) == 4 ? 23 : 52)

/* ---- Definitions of one expression, in x, y and z ---- */

#define DEFINE_1(R, name, A, expression) \
    OVERLOAD R name(A x)                 \
    {                                    \
        return expression;               \
    }
#define DEFINE_2(R, name, A, B, expression) \
    OVERLOAD R name(A x, B y)               \
    {                                       \
        return expression;                  \
    }
#define DEFINE_3(R, name, A, B, C, expression) \
    OVERLOAD R name(A x, B y, C z)             \
    {                                          \
        return expression;                     \
    }
