/* Comparisons, classification and selection. OpenCL C's operators already give 1 for a true scalar and -1 for
 * a true lane. */
#include "compiler/builtins/overloads.h"

#define TRUTH(T, N) PASTE(TRUTH_, N)(T, N)
#define TRUTH_(T, N) int
#define TRUTH_2 SIGNED
#define TRUTH_3 SIGNED
#define TRUTH_4 SIGNED
#define TRUTH_8 SIGNED
#define TRUTH_16 SIGNED

#define SMALLEST_NORMAL_half HALF_MIN
#define SMALLEST_NORMAL_float FLT_MIN
#define SMALLEST_NORMAL_double DBL_MIN

#define PREDICATE(N, T, name, expression) DEFINE_1(TRUTH(T, N), name, T##N, expression)
#define COMPARISON(N, T, name, expression) DEFINE_2(TRUTH(T, N), name, T##N, T##N, expression)
#define FLOAT_RELATIONS(N, T)                                               \
    COMPARISON(N, T, isequal, x == y)                                       \
    COMPARISON(N, T, isnotequal, x != y)                                    \
    COMPARISON(N, T, isgreater, x > y)                                      \
    COMPARISON(N, T, isgreaterequal, x >= y)                                \
    COMPARISON(N, T, isless, x < y)                                         \
    COMPARISON(N, T, islessequal, x <= y)                                   \
    COMPARISON(N, T, islessgreater, (x < y) | (x > y))                      \
    COMPARISON(N, T, isordered, (x == x) & (y == y))                        \
    COMPARISON(N, T, isunordered, (x != x) | (y != y))                      \
    PREDICATE(N, T, isnan, x != x)                                          \
    PREDICATE(N, T, isinf, __builtin_elementwise_abs(x) == (T)INFINITY)     \
    PREDICATE(N, T, isfinite, __builtin_elementwise_abs(x) < (T)INFINITY)   \
    PREDICATE(N, T, isnormal,                                               \
              (__builtin_elementwise_abs(x) < (T)INFINITY) &                \
                  (__builtin_elementwise_abs(x) >= (T)SMALLEST_NORMAL_##T)) \
    PREDICATE(N, T, signbit, AS(SIGNED(T, N), x) < (SIGNED(T, ))0)
FOR_EACH_FLOAT(AT_EACH_WIDTH, FLOAT_RELATIONS)

#define ANY_ALL(N, T)                            \
    DEFINE_1(int, any, T##N, FOLD_##N(|, x) < 0) \
    DEFINE_1(int, all, T##N, FOLD_##N(&, x) < 0)
#define FOLD_(op, v) (v)
#define FOLD_2(op, v) ((v).x op(v).y)
#define FOLD_3(op, v) (FOLD_2(op, v) op(v).z)
#define FOLD_4(op, v) (FOLD_2(op, (v).lo) op FOLD_2(op, (v).hi))
#define FOLD_8(op, v) (FOLD_4(op, (v).lo) op FOLD_4(op, (v).hi))
#define FOLD_16(op, v) (FOLD_8(op, (v).lo) op FOLD_8(op, (v).hi))
FOR_EACH_SIGNED(AT_EACH_WIDTH, ANY_ALL)

/* The ?: operator tests a scalar for zero and a lane for its top bit, just as select does. */
#define SELECTIONS(N, T)                                                                        \
    OVERLOAD T##N select(T##N a, T##N b, SIGNED(T, N) c)                                        \
    {                                                                                           \
        return c ? b : a;                                                                       \
    }                                                                                           \
    OVERLOAD T##N select(T##N a, T##N b, UNSIGNED(T, N) c)                                      \
    {                                                                                           \
        return AS(SIGNED(T, N), c) ? b : a;                                                     \
    }                                                                                           \
    OVERLOAD T##N bitselect(T##N a, T##N b, T##N c)                                             \
    {                                                                                           \
        UNSIGNED(T, N) mask = AS(UNSIGNED(T, N), c);                                            \
        UNSIGNED(T, N) bits = (AS(UNSIGNED(T, N), a) & ~mask) | (AS(UNSIGNED(T, N), b) & mask); \
        return AS(T##N, bits);                                                                  \
    }
FOR_EACH_SCALAR(AT_EACH_WIDTH, SELECTIONS)
