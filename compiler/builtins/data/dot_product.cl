/* cl_khr_integer_dot_product: sums of four products of bytes. */
#include "compiler/builtins/overloads.h"
#include "compiler/builtins/primitives.h"

#define BYTE(T, packed, index) ((int)(T)((packed) >> (8 * (index))))

#define DOT_PRODUCT(R, A, B, signs)                                                     \
    OVERLOAD R dot_4x8packed_##signs##_##R(uint x, uint y)                              \
    {                                                                                   \
        if (__weft_has_dot4x8())                                                        \
            return __weft_dot4x8_##signs(x, y);                                         \
        return BYTE(A, x, 0) * BYTE(B, y, 0) + BYTE(A, x, 1) * BYTE(B, y, 1) +          \
               BYTE(A, x, 2) * BYTE(B, y, 2) + BYTE(A, x, 3) * BYTE(B, y, 3);           \
    }                                                                                   \
    DEFINE_3(R, dot_acc_sat_4x8packed_##signs##_##R, uint, uint, R,                     \
             add_sat(dot_4x8packed_##signs##_##R(x, y), z))                             \
    DEFINE_2(R, dot, A##4, B##4, dot_4x8packed_##signs##_##R(AS(uint, x), AS(uint, y))) \
    DEFINE_3(R, dot_acc_sat, A##4, B##4, R, add_sat(dot(x, y), z))
DOT_PRODUCT(uint, uchar, uchar, uu)
DOT_PRODUCT(int, char, char, ss)
DOT_PRODUCT(int, uchar, char, us)
DOT_PRODUCT(int, char, uchar, su)
