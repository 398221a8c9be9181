/* Loads and stores the fragments of cooperative matrices. Every row or column in memory starts at a multiple
 * of 16 bytes. */
#include "compiler/builtins/matrices/fragments.h"

/* The place of a component, as its line and its position in that line. */
struct place {
    uint line, position;
};

/* Returns the place of the first component in this lane's piece of a tile. */
HELPER struct place piece_of(uint tile, bool is_b, uint piece_length)
{
    uint lane = __weft_lane();
    return (struct place){lane / 4 + 8 * has_last_lines(tile, is_b),
                          (lane % 4 + 4 * has_second_half(tile, is_b)) * piece_length};
}

/* Returns the offset in bytes of a component. In transposed memory, neighbours belong to different lines. */
HELPER ulong offset_of(struct place place, uint component, bool is_transposed, ulong stride, uint size)
{
    uint position = place.position + component;
    return is_transposed ? position * stride + place.line * size : place.line * stride + position * size;
}

/* Loads all four tiles with one instruction, for which each lane names 16 bytes of memory. */
HELPER uint4 load_tiles(const local char *start, uint stride, bool is_transposed, bool is_b)
{
    uint lane = __weft_lane(), lines = has_last_lines(lane / 8, is_b),
         side = has_second_half(lane / 8, is_b);
    if (is_transposed)
        return __weft_load_transposed_tiles(start + (lane % 8 + 8 * side) * stride + 16 * lines);
    return __weft_load_tiles(start + (lane % 8 + 8 * lines) * stride + 16 * side);
}

#define IS_LOCAL_local(pointer) true
#define IS_LOCAL_generic(pointer) __weft_is_local(pointer)
#define IS_LOCAL_global(pointer) false
#define IS_LOCAL_constant(pointer) false
#define AS_LOCAL_local(pointer) pointer
#define AS_LOCAL_generic(pointer) (const local void *)pointer
#define AS_LOCAL_global(pointer) NULL
#define AS_LOCAL_constant(pointer) NULL

/* Names a component of this lane's piece of a tile, as an lvalue of type T. The type may span the piece. */
#define AT(space, T, component, size) \
    *(space T *)((space char *)start + offset_of(piece, component, is_transposed, stride, size))

#define FOR_EACH_TILE _Pragma("unroll") for (uint tile = 0; tile < 4; tile++)

#define LOADS(space)                                                                                       \
    OVERLOAD uint4 __coop_mat_load(const space void *start, ulong stride, uint is_column_major, uint size, \
                                   uint is_b)                                                              \
    {                                                                                                      \
        bool is_transposed = is_column_major != is_b;                                                      \
        if (__weft_has_tile_loads() && (size == 2 || !is_transposed) && IS_LOCAL_##space(start))           \
            return load_tiles(AS_LOCAL_##space(start), stride, is_transposed, is_b);                       \
        uint4 fragment = 0;                                                                                \
        FOR_EACH_TILE                                                                                      \
        {                                                                                                  \
            struct place piece = piece_of(tile, is_b, 4 / size);                                           \
            if (!is_transposed)                                                                            \
                fragment[tile] = AT(space, uint, 0, size);                                                 \
            else if (size == 2)                                                                            \
                fragment[tile] = AT(space, ushort, 0, 2) | (uint)AT(space, ushort, 1, 2) << 16;            \
            else                                                                                           \
                fragment[tile] = AT(space, uchar, 0, 1) | AT(space, uchar, 1, 1) << 8 |                    \
                                 AT(space, uchar, 2, 1) << 16 | (uint)AT(space, uchar, 3, 1) << 24;        \
        }                                                                                                  \
        return fragment;                                                                                   \
    }                                                                                                      \
    OVERLOAD uint8 __coop_mat_load_wide(const space void *start, ulong stride, uint is_transposed)         \
    {                                                                                                      \
        uint8 fragment = 0;                                                                                \
        FOR_EACH_TILE                                                                                      \
        {                                                                                                  \
            struct place piece = piece_of(tile, false, 2);                                                 \
            uint2 pair = is_transposed ? (uint2)(AT(space, uint, 0, 4), AT(space, uint, 1, 4))             \
                                       : AT(space, uint2, 0, 4);                                           \
            fragment[2 * tile] = pair.x;                                                                   \
            fragment[2 * tile + 1] = pair.y;                                                               \
        }                                                                                                  \
        return fragment;                                                                                   \
    }

#define STORES(space)                                                                                        \
    OVERLOAD void __coop_mat_store(space void *start, uint4 fragment, ulong stride, uint is_column_major,    \
                                   uint size, uint is_b)                                                     \
    {                                                                                                        \
        bool is_transposed = is_column_major != is_b;                                                        \
        FOR_EACH_TILE                                                                                        \
        {                                                                                                    \
            struct place piece = piece_of(tile, is_b, 4 / size);                                             \
            if (!is_transposed) {                                                                            \
                AT(space, uint, 0, size) = fragment[tile];                                                   \
            } else if (size == 2) {                                                                          \
                AT(space, ushort, 0, 2) = fragment[tile];                                                    \
                AT(space, ushort, 1, 2) = fragment[tile] >> 16;                                              \
            } else {                                                                                         \
                _Pragma("unroll") for (uint i = 0; i < 4; i++) AT(space, uchar, i, 1) =                      \
                    fragment[tile] >> 8 * i;                                                                 \
            }                                                                                                \
        }                                                                                                    \
    }                                                                                                        \
    OVERLOAD void __coop_mat_store_wide(space void *start, uint8 fragment, ulong stride, uint is_transposed) \
    {                                                                                                        \
        FOR_EACH_TILE                                                                                        \
        {                                                                                                    \
            struct place piece = piece_of(tile, false, 2);                                                   \
            if (is_transposed) {                                                                             \
                AT(space, uint, 0, 4) = fragment[2 * tile];                                                  \
                AT(space, uint, 1, 4) = fragment[2 * tile + 1];                                              \
            } else {                                                                                         \
                AT(space, uint2, 0, 4) = (uint2)(fragment[2 * tile], fragment[2 * tile + 1]);                \
            }                                                                                                \
        }                                                                                                    \
    }

FOR_EACH_READABLE_SPACE(LOADS)
FOR_EACH_WRITABLE_SPACE(STORES)
