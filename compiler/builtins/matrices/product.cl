/* Multiplies cooperative matrices: with the target's instructions, which each give 8 columns of the result,
 * or else in floats, with shuffles. */
#include "compiler/builtins/matrices/fragments.h"

HELPER float from_lane(float x, uint lane)
{
    return AS(float, __weft_shuffle(first_lanes(32), AS(uint, x), lane));
}

/* The products are exact in floats, so the result does not depend on whether they are fused. */
HELPER float add_product(float sum, float x, float y)
{
    return __weft_has_fma() ? __builtin_fmaf(x, y, sum) : x * y + sum;
}

/* A lane's results lie in two rows and four columns. For each k it fetches the two components of A and the
 * four of B that those need. */
static float8 mul_add_floats(float8 a, float8 b, float8 c)
{
    uint quarter = __weft_lane() % 4, first_of_line = __weft_lane() & ~3;
#pragma unroll
    for (uint k = 0; k < 16; k++) {
        uint holder = k % 8 / 2, in_a = 4 * (k / 8) + k % 2, in_b = 2 * (k / 8) + k % 2;
        float upper = from_lane(a[in_a], first_of_line | holder);
        float lower = from_lane(a[in_a + 2], first_of_line | holder);
#pragma unroll
        for (uint column = 0; column < 4; column++) {
            uint side = 4 * (column / 2), in_c = side + column % 2;
            float y = from_lane(b[side + in_b], 4 * (2 * quarter + column % 2) | holder);
            c[in_c] = add_product(c[in_c], upper, y);
            c[in_c + 2] = add_product(c[in_c + 2], lower, y);
        }
    }
    return c;
}

/* Applies a primitive to the left and to the right half of B and of the accumulator. */
#define BY_HALVES(T, primitive) \
    (T)(primitive(AS(uint4, a), AS(uint4, b).lo, c.lo), primitive(AS(uint4, a), AS(uint4, b).hi, c.hi))

float8 __coop_mat_mul_add_half(half8 a, half8 b, float8 c)
{
    if (__weft_has_matrix_products())
        return BY_HALVES(float8, __weft_mma_half);
    return mul_add_floats(CAST(float, 8, a), CAST(float, 8, b), c);
}

half8 __coop_mat_mul_add_half_to_half(half8 a, half8 b, half8 c)
{
    if (__weft_has_matrix_products())
        return BY_HALVES(half8, __weft_mma_half_to_half);
    return CAST(half, 8, mul_add_floats(CAST(float, 8, a), CAST(float, 8, b), CAST(float, 8, c)));
}

float8 __coop_mat_mul_add_bfloat16(ushort8 a, ushort8 b, float8 c)
{
    if (__weft_has_bfloat16_matrix_products())
        return BY_HALVES(float8, __weft_mma_bfloat16);
    return mul_add_floats(AS(float8, CAST(uint, 8, a) << 16), AS(float8, CAST(uint, 8, b) << 16), c);
}

HELPER float8 bytes_to_floats(uchar8 bytes, bool is_signed)
{
    return CAST(float, 8, is_signed ? CAST(int, 8, AS(char8, bytes)) : CAST(int, 8, bytes));
}

int8 __coop_mat_mul_add_bytes(uchar16 a, uchar16 b, int8 c, uint is_a_signed, uint is_b_signed)
{
    if (__weft_has_matrix_products() && is_a_signed)
        return is_b_signed ? BY_HALVES(int8, __weft_mma_bytes_ss) : BY_HALVES(int8, __weft_mma_bytes_su);
    if (__weft_has_matrix_products())
        return is_b_signed ? BY_HALVES(int8, __weft_mma_bytes_us) : BY_HALVES(int8, __weft_mma_bytes_uu);

    /* The even and the odd components each form a 16 by 16 matrix. A sum of 32 products is below 2^24, so
     * floats hold it exactly. */
    float8 sum =
        mul_add_floats(bytes_to_floats(a.even, is_a_signed), bytes_to_floats(b.even, is_b_signed), 0);
    sum = mul_add_floats(bytes_to_floats(a.odd, is_a_signed), bytes_to_floats(b.odd, is_b_signed), sum);
    return AS(int8, AS(uint8, c) + AS(uint8, CAST(int, 8, sum)));
}
