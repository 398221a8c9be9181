/* The block reads and writes of cl_intel_subgroups. A block has one row for each component of the value, and
 * a row has one element for each lane. The rows are consecutive in a buffer, and below each other in an image.
 */
#include "compiler/builtins/groups/launch.h"
#include "compiler/builtins/image/access.h"

#define UNROLLED _Pragma("unroll")
#define NOT_UNROLLED _Pragma("nounroll")

/* The components of a scalar or a vector, as an array. */
#define ROWS(T, value) ((T *)&(value))
#define FOR_EACH_ROW(row, T, value) UNROLLED for (uint row = 0; row < sizeof(value) / sizeof(T); row++)

/* ---- Buffers ---- */

#define BUFFER_BLOCK(space, N, T, suffix)                                                 \
    OVERLOAD T##N intel_sub_group_block_read##suffix##N(const space T *block)             \
    {                                                                                     \
        T##N value;                                                                       \
        FOR_EACH_ROW (row, T, value)                                                      \
            ROWS(T, value)[row] = (block + __weft_lane())[row * __weft_sub_group_width()]; \
        return value;                                                                     \
    }                                                                                     \
    OVERLOAD void intel_sub_group_block_write##suffix##N(space T *block, T##N value)      \
    {                                                                                     \
        FOR_EACH_ROW (row, T, value)                                                      \
            (block + __weft_lane())[row * __weft_sub_group_width()] = ROWS(T, value)[row]; \
    }

/* ---- Images, whose x coordinate counts bytes ---- */

HELPER int texel_bytes(const global void *image)
{
    return texel_size(format_decode(FIELD(image, format)));
}

HELPER int row_bytes(const global void *image)
{
    return FIELD(image, width) * texel_bytes(image);
}

HELPER global uchar *row_start(const global void *image, int y)
{
    return (global uchar *)WIDE_FIELD(image, pixels) + (ulong)y * FIELD(image, row_pitch);
}

/* Whether the rows of a block that starts at `x` fit between the left and the right edge. */
HELPER bool fits_across(const global void *image, int x, int element_size)
{
    return (x >= 0) & (x <= row_bytes(image) - element_size * (int)__weft_sub_group_width());
}

/* Maps a byte to the left or the right of the image to the same byte of the nearest texel. */
HELPER int clamp_byte(const global void *image, int x)
{
    int size = texel_bytes(image);
    return bound_index(x & -size, row_bytes(image) - size + 1) + (x & (size - 1));
}

/* A read outside the image gives the texels at its edge, and a write there is dropped. Blocks that cross the
 * left or the right edge go byte by byte. */
#define IMAGE_ROWS(T)                                                                                 \
    typedef T __attribute__((aligned(1))) unaligned_##T;                                              \
    static OVERLOAD T read_row(const global void *image, int left, uint y, T type UNUSED)             \
    {                                                                                                 \
        const global uchar *row = row_start(image, bound_index(y, FIELD(image, height)));             \
        if (__builtin_expect(fits_across(image, left, sizeof(T)), true))                              \
            return ((const global unaligned_##T *)(row + left))[__weft_lane()];                       \
        T element = 0;                                                                                \
        NOT_UNROLLED for (uint byte = 0; byte < sizeof(T); byte++)                                    \
            element |= (T)row[clamp_byte(image, left + __weft_lane() * sizeof(T) + byte)] << 8 * byte; \
        return element;                                                                               \
    }                                                                                                 \
    static OVERLOAD void write_row(const global void *image, int left, uint y, T element)             \
    {                                                                                                 \
        if (y >= FIELD(image, height))                                                                \
            return;                                                                                   \
        global uchar *row = row_start(image, y);                                                      \
        if (__builtin_expect(fits_across(image, left, sizeof(T)), true)) {                            \
            ((global unaligned_##T *)(row + left))[__weft_lane()] = element;                          \
            return;                                                                                   \
        }                                                                                             \
        NOT_UNROLLED for (uint byte = 0; byte < sizeof(T); byte++)                                    \
        {                                                                                             \
            uint x = left + __weft_lane() * sizeof(T) + byte;                                         \
            if (x < (uint)row_bytes(image))                                                           \
                row[x] = element >> 8 * byte;                                                         \
        }                                                                                             \
    }
FOR_EACH_UNSIGNED(IMAGE_ROWS)

#define IMAGE_READ(access, N, T, suffix)                                                 \
    OVERLOAD T##N intel_sub_group_block_read##suffix##N(access image2d_t image, int2 at) \
    {                                                                                    \
        T##N value;                                                                      \
        FOR_EACH_ROW (row, T, value)                                                     \
            ROWS(T, value)[row] = read_row(HANDLE(image), at.x, at.y + row, (T)0);       \
        return value;                                                                    \
    }
#define IMAGE_WRITE(access, N, T, suffix)                                                             \
    OVERLOAD void intel_sub_group_block_write##suffix##N(access image2d_t image, int2 at, T##N value) \
    {                                                                                                 \
        FOR_EACH_ROW (row, T, value)                                                                  \
            write_row(HANDLE(image), at.x, at.y + row, ROWS(T, value)[row]);                          \
    }

#define BLOCK(N, T, suffix)                             \
    FOR_EACH_WRITABLE_SPACE(BUFFER_BLOCK, N, T, suffix) \
    IMAGE_READ(read_only, N, T, suffix)                 \
    IMAGE_READ(read_write, N, T, suffix)                \
    IMAGE_WRITE(write_only, N, T, suffix)               \
    IMAGE_WRITE(read_write, N, T, suffix)
#define BLOCKS(T, suffix) \
    BLOCK(, T, suffix) BLOCK(2, T, suffix) BLOCK(4, T, suffix) BLOCK(8, T, suffix) BLOCK(16, T, suffix)

BLOCKS(uchar, _uc)
BLOCKS(ushort, _us)
BLOCKS(uint, )
BLOCKS(uint, _ui)
BLOCKS(ulong, _ul)
