/* The shape of the launch, as the built-ins of groups and sub-groups need it. */
#pragma once

#include "compiler/abi/abi.h"
#include "compiler/builtins/overloads.h"
#include "compiler/builtins/primitives.h"

#define UNUSED __attribute__((unused))

#define HEADER_U32(field) __weft_header_u32(__builtin_offsetof(struct launch_header, field))
#define HEADER_U64(field) __weft_header_u64(__builtin_offsetof(struct launch_header, field))

HELPER uint group_size(void)
{
    return HEADER_U32(local_size[0]) * HEADER_U32(local_size[1]) * HEADER_U32(local_size[2]);
}

HELPER ulong linear_id(ulong x, ulong y, ulong z)
{
    return (z * HEADER_U32(local_size[1]) + y) * HEADER_U32(local_size[0]) + x;
}

HELPER ulong local_linear_id(void)
{
    return linear_id(__weft_local_id(0), __weft_local_id(1), __weft_local_id(2));
}

HELPER uint sub_groups_in(uint work_items)
{
    return (work_items + __weft_sub_group_width() - 1) / __weft_sub_group_width();
}

/* Returns the size of this work-item's sub-group. The test of the remainder makes it a constant in most
 * variants. */
HELPER uint sub_group_size(void)
{
    uint width = __weft_sub_group_width(), remainder = group_size() % width;
    bool is_full = (remainder == 0) | (__weft_sub_group_id() < group_size() / width);
    return is_full ? width : remainder;
}

/* Evaluates an expression in which the type `bits` is just wide enough for a sub-group's lanes. LLVM does not
 * narrow shifts by itself, and 64-bit arithmetic costs twice as much in vectors and on a GPU. */
#define IN_MASK_WIDTH(expression)                            \
    (__weft_sub_group_width() > 32 ? ({                      \
        typedef ulong bits;                                  \
        (bits)(expression);                                  \
    })                                                       \
                                   : ({                      \
                                         typedef uint bits;  \
                                         (bits)(expression); \
                                     }))

/* Returns the mask of the first `count` lanes. `count` must be at least 1. */
HELPER lane_mask first_lanes(uint count)
{
    return IN_MASK_WIDTH(~(bits)0 >> (BITS(bits) - count));
}
