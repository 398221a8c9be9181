/* The OpenCL C functions of cl_weft_cooperative_matrix. */
#include "compiler/builtins/matrices/fragments.h"
#include "compiler/frontend/weft_cooperative_matrix.h"

enum { IS_B_a = false, IS_B_b = true, IS_B_acc = false };

/* A fragment has 16 bytes, or 32 in an accumulator of floats or integers. */
#define BITS_OF(V)    \
    union {           \
        V typed;      \
        uint4 narrow; \
        uint8 wide;   \
    }

#define ACCESSES(space, matrix, load, T, V, is_b)                                                           \
    OVERLOAD matrix load(const space T *start, weft_coop_mat_layout layout, size_t stride)                  \
    {                                                                                                       \
        BITS_OF(V) bits;                                                                                    \
        if (sizeof(T) == 4)                                                                                 \
            bits.wide = __coop_mat_load_wide(start, stride * sizeof(T), layout);                            \
        else                                                                                                \
            bits.narrow = __coop_mat_load(start, stride * sizeof(T), layout, sizeof(T), is_b);              \
        return (matrix){bits.typed};                                                                        \
    }                                                                                                       \
    OVERLOAD void weft_coop_mat_store(space T *start, matrix m, weft_coop_mat_layout layout, size_t stride) \
    {                                                                                                       \
        BITS_OF(V) bits = {m.elements};                                                                     \
        if (sizeof(T) == 4)                                                                                 \
            __coop_mat_store_wide(start, bits.wide, stride * sizeof(T), layout);                            \
        else                                                                                                \
            __coop_mat_store(start, bits.narrow, stride * sizeof(T), layout, sizeof(T), is_b);              \
    }
#define MATRIX(use, name, T, N)                                                                        \
    FOR_EACH_WRITABLE_SPACE(ACCESSES, weft_coop_mat_##use##_##name, weft_coop_mat_load_##use, T, T##N, \
                            IS_B_##use)

__WEFT_FOR_EACH_MATRIX(MATRIX)

#define PRODUCT(name, A, B, C, result)                                                \
    OVERLOAD weft_coop_mat_acc_##C name(weft_coop_mat_a_##A a, weft_coop_mat_b_##B b, \
                                        weft_coop_mat_acc_##C c)                      \
    {                                                                                 \
        return (weft_coop_mat_acc_##C){result};                                       \
    }
#define FLOAT_PRODUCT(T, C, function) \
    PRODUCT(weft_coop_mat_mul_add, T, T, C, function(a.elements, b.elements, c.elements))

FLOAT_PRODUCT(half, float, __coop_mat_mul_add_half)
FLOAT_PRODUCT(half, half, __coop_mat_mul_add_half_to_half)
FLOAT_PRODUCT(bfloat16, float, __coop_mat_mul_add_bfloat16)

#define MUL_ADD_BYTES(A, B, sum)                                                                  \
    __coop_mat_mul_add_bytes(AS(uchar16, a.elements), AS(uchar16, b.elements), sum, IS_SIGNED(A), \
                             IS_SIGNED(B))
#define BYTE_PRODUCTS(A, B)                                                    \
    PRODUCT(weft_coop_mat_mul_add, A, B, int, MUL_ADD_BYTES(A, B, c.elements)) \
    PRODUCT(weft_coop_mat_mul_add_sat, A, B, int, add_sat(MUL_ADD_BYTES(A, B, 0), c.elements))

BYTE_PRODUCTS(char, char)
BYTE_PRODUCTS(char, uchar)
BYTE_PRODUCTS(uchar, char)
BYTE_PRODUCTS(uchar, uchar)
