/* The OpenCL C types and functions of cl_weft_cooperative_matrix, which docs/matrices.md describes and
 * builtins/matrices/functions.cl defines. A program includes this header by name, so that other programs do
 * not spend time on parsing it. */
#pragma once
#pragma clang system_header

typedef enum { WEFT_COOP_MAT_ROW_MAJOR, WEFT_COOP_MAT_COLUMN_MAJOR } weft_coop_mat_layout;

/* Calls M(use, name of the component type, its type in memory, components in each work-item). */
#define __WEFT_FOR_EACH_MATRIX(M) \
    M(a, half, half, 8)           \
    M(b, half, half, 8)           \
    M(a, bfloat16, ushort, 8)     \
    M(b, bfloat16, ushort, 8)     \
    M(a, char, char, 16)          \
    M(b, char, char, 16)          \
    M(a, uchar, uchar, 16)        \
    M(b, uchar, uchar, 16)        \
    M(acc, half, half, 8)         \
    M(acc, float, float, 8)       \
    M(acc, int, int, 8)

#define __WEFT_FUNCTION __attribute__((overloadable, convergent))

#define __WEFT_ACCESSES(space, matrix, load, T)                                 \
    matrix __WEFT_FUNCTION load(const space T *, weft_coop_mat_layout, size_t); \
    void __WEFT_FUNCTION weft_coop_mat_store(space T *, matrix, weft_coop_mat_layout, size_t);

#ifdef __opencl_c_generic_address_space
#define __WEFT_GENERIC_ACCESSES(matrix, load, T) __WEFT_ACCESSES(__generic, matrix, load, T)
#else
#define __WEFT_GENERIC_ACCESSES(matrix, load, T)
#endif

#define __WEFT_MATRIX(use, name, T, N)                                                   \
    typedef struct {                                                                     \
        T##N elements;                                                                   \
    } weft_coop_mat_##use##_##name;                                                      \
    __WEFT_ACCESSES(__global, weft_coop_mat_##use##_##name, weft_coop_mat_load_##use, T) \
    __WEFT_ACCESSES(__local, weft_coop_mat_##use##_##name, weft_coop_mat_load_##use, T)  \
    __WEFT_GENERIC_ACCESSES(weft_coop_mat_##use##_##name, weft_coop_mat_load_##use, T)

__WEFT_FOR_EACH_MATRIX(__WEFT_MATRIX)

#define __WEFT_PRODUCT(suffix, A, B, C)                                  \
    weft_coop_mat_acc_##C __WEFT_FUNCTION weft_coop_mat_mul_add##suffix( \
        weft_coop_mat_a_##A, weft_coop_mat_b_##B, weft_coop_mat_acc_##C);

__WEFT_PRODUCT(, half, half, half)
__WEFT_PRODUCT(, half, half, float)
__WEFT_PRODUCT(, bfloat16, bfloat16, float)
__WEFT_PRODUCT(, char, char, int)
__WEFT_PRODUCT(, char, uchar, int)
__WEFT_PRODUCT(, uchar, char, int)
__WEFT_PRODUCT(, uchar, uchar, int)
__WEFT_PRODUCT(_sat, char, char, int)
__WEFT_PRODUCT(_sat, char, uchar, int)
__WEFT_PRODUCT(_sat, uchar, char, int)
__WEFT_PRODUCT(_sat, uchar, uchar, int)
