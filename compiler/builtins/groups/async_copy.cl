/* Asynchronous copies between global and local memory. Each work-item copies its part immediately, so
 * waiting for a copy is only a barrier. */
#include "compiler/builtins/groups/launch.h"

/* A vector of three is copied with its padding. */
#define STORED(T, N) PASTE(T, STORED_##N)
#define STORED_
#define STORED_2 2
#define STORED_3 4
#define STORED_4 4
#define STORED_8 8
#define STORED_16 16

#define COPIES(N, T, to_space, from_space, to_stride, from_stride)                                       \
    OVERLOAD event_t async_work_group_strided_copy(to_space T##N *to, const from_space T##N *from,       \
                                                   size_t count, size_t stride, event_t event)           \
    {                                                                                                    \
        for (size_t first = 0; first < count; first += group_size()) {                                   \
            size_t index = first + local_linear_id();                                                    \
            if (index < count)                                                                           \
                ((to_space STORED(T, N) *)to)[index * to_stride] =                                       \
                    ((const from_space STORED(T, N) *)from)[index * from_stride];                        \
        }                                                                                                \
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
            for (size_t y = 0; y < height; y++) {                                                            \
                size_t to_start = (to_offset + z * to_plane + y * to_line) * element_size;                   \
                size_t from_start = (from_offset + z * from_plane + y * from_line) * element_size;           \
                async_work_group_copy((to_space char *)to + to_start,                                        \
                                      (const from_space char *)from + from_start, width * element_size,      \
                                      event);                                                                \
            }                                                                                                \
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
