/* Moving values between the lanes of a sub-group, and combining them. */
#pragma once

#include "compiler/builtins/groups/launch.h"

/* A helper that stays a function of the library, so that a kernel inlines only what its constants leave of
 * it. */
#define SHARED static __attribute__((overloadable, unused))

HELPER uint all_lanes(void)
{
    return first_lanes(sub_group_size());
}

HELPER uint lanes_below(void)
{
    return (1U << __weft_lane()) - 1;
}

/* The value that `x` has in another lane. */
#define NARROW_FROM_LANE(T)                                                                               \
    HELPER T from_lane(uint members, T x, uint lane)                                                      \
    {                                                                                                     \
        uint bits = __weft_shuffle(members, AS(UNSIGNED(T, ), x), lane & (__weft_sub_group_width() - 1)); \
        return AS(T, (UNSIGNED(T, ))bits);                                                                \
    }
#define WIDE_FROM_LANE(T)                                                  \
    HELPER T from_lane(uint members, T x, uint lane)                       \
    {                                                                      \
        ulong low = from_lane(members, (uint)AS(ulong, x), lane);          \
        ulong high = from_lane(members, (uint)(AS(ulong, x) >> 32), lane); \
        return AS(T, high << 32 | low);                                    \
    }

NARROW_FROM_LANE(char)
NARROW_FROM_LANE(uchar)
NARROW_FROM_LANE(short)
NARROW_FROM_LANE(ushort)
NARROW_FROM_LANE(half)
NARROW_FROM_LANE(int)
NARROW_FROM_LANE(uint)
NARROW_FROM_LANE(float)
WIDE_FROM_LANE(long)
WIDE_FROM_LANE(ulong)
WIDE_FROM_LANE(double)

/* ---- Operations. They are named as the built-ins end. ---- */

enum operation {
    OPERATION_add,
    OPERATION_mul,
    OPERATION_min,
    OPERATION_max,
    OPERATION_and,
    OPERATION_or,
    OPERATION_xor
};

#define INTEGER_OPERATIONS(T)                                                \
    SHARED T combine(enum operation operation, T a, T b)                     \
    {                                                                        \
        switch (operation) {                                                 \
        case OPERATION_add: return (UNSIGNED(T, ))a + (UNSIGNED(T, ))b;      \
        case OPERATION_mul: return 1U * (UNSIGNED(T, ))a * (UNSIGNED(T, ))b; \
        case OPERATION_min: return a < b ? a : b;                            \
        case OPERATION_max: return a > b ? a : b;                            \
        case OPERATION_and: return a & b;                                    \
        case OPERATION_or:  return a | b;                                    \
        case OPERATION_xor: return a ^ b;                                    \
        }                                                                    \
    }                                                                        \
    HELPER T identity(enum operation operation, T type UNUSED)               \
    {                                                                        \
        T lowest = (T)((ulong)((T) - 1 < 0) << (8 * sizeof(T) - 1));         \
        return operation == OPERATION_min   ? ~lowest                        \
               : operation == OPERATION_max ? lowest                         \
               : operation == OPERATION_and ? ~(T)0                          \
                                            : operation == OPERATION_mul;    \
    }
#define FLOAT_OPERATIONS(T)                                               \
    SHARED T combine(enum operation operation, T a, T b)                  \
    {                                                                     \
        switch (operation) {                                              \
        case OPERATION_add: return a + b;                                 \
        case OPERATION_mul: return a * b;                                 \
        case OPERATION_min: return __builtin_elementwise_minnum(a, b);    \
        default:            return __builtin_elementwise_maxnum(a, b);               \
        }                                                                 \
    }                                                                     \
    HELPER T identity(enum operation operation, T type UNUSED)            \
    {                                                                     \
        return operation == OPERATION_min   ? INFINITY                    \
               : operation == OPERATION_max ? -INFINITY                   \
                                            : operation == OPERATION_mul; \
    }

FOR_EACH_INTEGER(INTEGER_OPERATIONS)
FOR_EACH_FLOAT(FLOAT_OPERATIONS)

/* ---- Reductions and scans ---- */

enum result { RESULT_reduce, RESULT_scan_inclusive, RESULT_scan_exclusive };

/* Who takes part: the whole sub-group, which makes the lanes to read from constant, or the active lanes. */
enum party { WHOLE, ACTIVE };

enum { NO_CLUSTERS = 32 };

/* Finds a member in the aligned block of `size` lanes that pairs with this lane's block. */
HELPER bool find_partner(enum party party, uint members, uint size, uint *partner)
{
    uint first = (__weft_lane() ^ size) & -size;
    if (party == WHOLE) {
        *partner = first;
        return first < sub_group_size();
    }
    uint present = members >> first & first_lanes(size);
    *partner = first + (size > 1 ? __builtin_ctz(present | 1U << (size - 1)) : 0);
    return present;
}

/* Blocks of lanes double in each step. All members of a block hold its total, with the same bits, and each
 * holds what lies before it in the block. */
#define ACROSS_LANES(T)                                                                                      \
    SHARED void double_blocks(enum operation operation, enum party party, uint members, uint size, T *total, \
                              T *prefix)                                                                     \
    {                                                                                                        \
        uint partner;                                                                                        \
        bool is_present = find_partner(party, members, size, &partner);                                      \
        T other = from_lane(members, *total, partner);                                                       \
        T new_total = combine(operation, other, *total), new_prefix = combine(operation, other, *prefix);    \
        *total = is_present ? new_total : *total;                                                            \
        *prefix = (is_present & ((__weft_lane() & size) != 0)) ? new_prefix : *prefix;                       \
    }                                                                                                        \
    SHARED T across_members(enum result result, enum operation operation, enum party party, uint members,    \
                            T x, uint cluster)                                                               \
    {                                                                                                        \
        T prefix = result == RESULT_scan_inclusive ? x : identity(operation, x);                             \
        DOUBLE_BLOCKS(1);                                                                                    \
        DOUBLE_BLOCKS(2);                                                                                    \
        DOUBLE_BLOCKS(4);                                                                                    \
        DOUBLE_BLOCKS(8);                                                                                    \
        DOUBLE_BLOCKS(16);                                                                                   \
        if (result != RESULT_reduce)                                                                         \
            return prefix;                                                                                   \
        /* This tells the vectoriser that the lanes agree. */                                                \
        return party == WHOLE && !__weft_on_gpu() ? from_lane(members, x, 0) : x;                            \
    }                                                                                                        \
    HELPER T across_lanes(enum result result, enum operation operation, enum party party, T x, uint cluster) \
    {                                                                                                        \
        uint members = party == WHOLE ? all_lanes() : __weft_active_lanes();                                 \
        return across_members(result, operation, party, members, x, cluster);                                \
    }
#define DOUBLE_BLOCKS(size)                                \
    if (size < __weft_sub_group_width() && size < cluster) \
    double_blocks(operation, party, members, size, &x, &prefix)

FOR_EACH_SCALAR(ACROSS_LANES)

/* M(result, operation, ...) for the three results of an operation. */
#define FOR_EACH_RESULT(M, operation, ...) \
    M(reduce, operation, __VA_ARGS__)      \
    M(scan_inclusive, operation, __VA_ARGS__) M(scan_exclusive, operation, __VA_ARGS__)
