/* Asynchronous copies between global and local memory. Each work-item copies its part, which is complete
 * after the next barrier at the latest, so waiting for a copy is only a barrier. */
#include "compiler/builtins/groups/launch.h"

HELPER void move(local uint4 *to, const global uint4 *from)
{
    if (__weft_has_async_copies())
        __weft_start_copy(to, from);
    else
        *to = *from;
}

HELPER void move(global uint4 *to, const local uint4 *from)
{
    *to = *from;
}

/* Copies rows in pieces of 16 bytes. Returns false, having copied nothing, unless they are aligned for that.
 * Lengths and pitches count bytes. Where work-items are lanes, a copy of single elements is wide already. */
#define WIDE_COPY(to_space, from_space)                                                                   \
    static OVERLOAD bool copy_aligned_rows(to_space char *to, const from_space char *from, size_t length, \
                                           size_t rows, size_t to_pitch, size_t from_pitch)               \
    {                                                                                                     \
        if (((size_t)to | (size_t)from | length | to_pitch | from_pitch) % 16)                            \
            return false;                                                                                 \
        uint pieces = length / 16, count = pieces * rows;                                                 \
        _Pragma("unroll") for (uint first = 0; first < count; first += group_size()) {                    \
            uint index = first + local_linear_id();                                                       \
            if (index >= count)                                                                           \
                continue;                                                                                 \
            uint row = rows == 1 ? 0 : index / pieces, piece = index - row * pieces;                      \
            move((to_space uint4 *)(to + row * to_pitch) + piece,                                         \
                 (const from_space uint4 *)(from + row * from_pitch) + piece);                            \
        }                                                                                                 \
        return true;                                                                                      \
    }                                                                                                     \
    HELPER bool copy_wide(to_space char *to, const from_space char *from, size_t length, size_t rows,     \
                          size_t to_pitch, size_t from_pitch)                                             \
    {                                                                                                     \
        return !__weft_vectorizes_work_items() &&                                                         \
               copy_aligned_rows(to, from, length, rows, to_pitch, from_pitch);                           \
    }

WIDE_COPY(local, global)
WIDE_COPY(global, local)

/* A vector of three is copied with its padding. */
#define STORED(T, N) PASTE(T, STORED_##N)
#define STORED_
#define STORED_2 2
#define STORED_3 4
#define STORED_4 4
#define STORED_8 8
#define STORED_16 16

#define COPIES(N, T, to_space, from_space, to_stride, from_stride)                                       \
    HELPER void copy_elements(to_space T##N *to, const from_space T##N *from, size_t count,              \
                              size_t stride)                                                             \
    {                                                                                                    \
        for (size_t first = 0; first < count; first += group_size()) {                                   \
            size_t index = first + local_linear_id();                                                    \
            if (index < count)                                                                           \
                ((to_space STORED(T, N) *)to)[index * to_stride] =                                       \
                    ((const from_space STORED(T, N) *)from)[index * from_stride];                        \
        }                                                                                                \
    }                                                                                                    \
    OVERLOAD event_t async_work_group_strided_copy(to_space T##N *to, const from_space T##N *from,       \
                                                   size_t count, size_t stride, event_t event)           \
    {                                                                                                    \
        if (stride != 1 ||                                                                               \
            !copy_wide((to_space char *)to, (const from_space char *)from, count * sizeof *to, 1, 0, 0)) \
            copy_elements(to, from, count, stride);                                                      \
        return event;                                                                                    \
    }                                                                                                    \
    OVERLOAD event_t async_work_group_copy(to_space T##N *to, const from_space T##N *from, size_t count, \
                                           event_t event)                                                \
    {                                                                                                    \
        return async_work_group_strided_copy(to, from, count, 1, event);                                 \
    }

#define FOR_TYPE(N, T)                                                          \
    COPIES(N, T, local, global, 1, stride)                                      \
    COPIES(N, T, global, local, stride, 1)                                      \
    OVERLOAD void prefetch(const global T##N *from UNUSED, size_t count UNUSED) \
    {                                                                           \
    }

FOR_EACH_SCALAR(AT_EACH_WIDTH, FOR_TYPE)

OVERLOAD void wait_group_events(int count UNUSED, event_t *events UNUSED)
{
    __weft_barrier();
}

/* ---- cl_khr_extended_async_copies. Offsets, lengths and areas count elements. ---- */

#define REGION_COPIES(to_space, from_space)                                                                  \
    OVERLOAD event_t async_work_group_copy_3D3D(                                                             \
        to_space void *to, size_t to_offset, const from_space void *from, size_t from_offset,                \
        size_t element_size, size_t width, size_t height, size_t depth, size_t from_line, size_t from_plane, \
        size_t to_line, size_t to_plane, event_t event)                                                      \
    {                                                                                                        \
        for (size_t z = 0; z < depth; z++) {                                                                 \
            to_space char *to_start = (to_space char *)to + (to_offset + z * to_plane) * element_size;       \
            const from_space char *from_start =                                                              \
                (const from_space char *)from + (from_offset + z * from_plane) * element_size;               \
            size_t length = width * element_size;                                                            \
            size_t to_pitch = to_line * element_size, from_pitch = from_line * element_size;                 \
            if (copy_wide(to_start, from_start, length, height, to_pitch, from_pitch))                       \
                continue;                                                                                    \
            _Pragma("nounroll") for (size_t y = 0; y < height; y++)                                          \
                copy_elements(to_start + y * to_pitch, from_start + y * from_pitch, length, 1);              \
        }                                                                                                    \
        return event;                                                                                        \
    }                                                                                                        \
    OVERLOAD event_t async_work_group_copy_2D2D(                                                             \
        to_space void *to, size_t to_offset, const from_space void *from, size_t from_offset,                \
        size_t element_size, size_t width, size_t height, size_t from_line, size_t to_line, event_t event)   \
    {                                                                                                        \
        return async_work_group_copy_3D3D(to, to_offset, from, from_offset, element_size, width, height, 1,  \
                                          from_line, 0, to_line, 0, event);                                  \
    }

REGION_COPIES(local, global)
REGION_COPIES(global, local)
