/* cl_khr_integer_dot_product: sums of four products of bytes, which a GPU does in one instruction. */
#include "compiler/builtins/overloads.h"
#include "compiler/builtins/primitives.h"

#define BYTE(T, packed, index) ((int)(T)((packed) >> (8 * (index))))

#define DOT_PRODUCT(R, A, B, signs, ptx_types)                                          \
    OVERLOAD R dot_4x8packed_##signs##_##R(uint x, uint y)                              \
    {                                                                                   \
        R sum = 0;                                                                      \
        if (__weft_on_gpu()) {                                                          \
            asm("dp4a." ptx_types " %0, %1, %2, 0;" : "=r"(sum) : "r"(x), "r"(y));      \
            return sum;                                                                 \
        }                                                                               \
        return BYTE(A, x, 0) * BYTE(B, y, 0) + BYTE(A, x, 1) * BYTE(B, y, 1) +          \
               BYTE(A, x, 2) * BYTE(B, y, 2) + BYTE(A, x, 3) * BYTE(B, y, 3);           \
    }                                                                                   \
    DEFINE_3(R, dot_acc_sat_4x8packed_##signs##_##R, uint, uint, R,                     \
             add_sat(dot_4x8packed_##signs##_##R(x, y), z))                             \
    DEFINE_2(R, dot, A##4, B##4, dot_4x8packed_##signs##_##R(AS(uint, x), AS(uint, y))) \
    DEFINE_3(R, dot_acc_sat, A##4, B##4, R, add_sat(dot(x, y), z))
DOT_PRODUCT(uint, uchar, uchar, uu, "u32.u32")
DOT_PRODUCT(int, char, char, ss, "s32.s32")
DOT_PRODUCT(int, uchar, char, us, "u32.s32")
DOT_PRODUCT(int, char, uchar, su, "s32.u32")
