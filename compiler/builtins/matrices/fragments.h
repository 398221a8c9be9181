/* How the 32 lanes of a sub-group share a cooperative matrix, and the operations that both OpenCL C and
 * SPIR-V build on. The layout is the same on every device.
 *
 * A matrix has 16 lines: the rows of A and of an accumulator, and the columns of B. It is cut into four
 * tiles, each of 8 lines and half their length. Lane n holds one piece of each tile: quarter n % 4 of the
 * tile's line n / 4. A piece is two components, or four if they are bytes, and a lane's fragment is its four
 * pieces in the order of the tiles. */
#pragma once

#include "compiler/builtins/groups/launch.h"

/* Tells whether a tile has the last 8 lines, and whether it has the second half of each line. */
HELPER uint has_last_lines(uint tile, bool is_b)
{
    return is_b ? tile / 2 : tile % 2;
}

HELPER uint has_second_half(uint tile, bool is_b)
{
    return is_b ? tile % 2 : tile / 2;
}

/* Saved program binaries call the functions below, so their names and types must not change. A stride counts
 * bytes. `size` is that of a component, 1 or 2; the wide forms are for accumulators with components of 4. */

#define DECLARE_LOADS(space)                                                                               \
    OVERLOAD uint4 __coop_mat_load(const space void *start, ulong stride, uint is_column_major, uint size, \
                                   uint is_b);                                                             \
    OVERLOAD uint8 __coop_mat_load_wide(const space void *start, ulong stride, uint is_column_major);
#define DECLARE_STORES(space)                                                                             \
    OVERLOAD void __coop_mat_store(space void *start, uint4 fragment, ulong stride, uint is_column_major, \
                                   uint size, uint is_b);                                                 \
    OVERLOAD void __coop_mat_store_wide(space void *start, uint8 fragment, ulong stride,                  \
                                        uint is_column_major);

FOR_EACH_READABLE_SPACE(DECLARE_LOADS)
FOR_EACH_WRITABLE_SPACE(DECLARE_STORES)

/* Each returns a * b + c. The bytes' sum wraps around. */
float8 __coop_mat_mul_add_half(half8 a, half8 b, float8 c);
half8 __coop_mat_mul_add_half_to_half(half8 a, half8 b, half8 c);
float8 __coop_mat_mul_add_bfloat16(ushort8 a, ushort8 b, float8 c);
int8 __coop_mat_mul_add_bytes(uchar16 a, uchar16 b, int8 c, uint is_a_signed, uint is_b_signed);
