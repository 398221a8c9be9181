/* Moving values between the lanes of a sub-group, and combining them. */
#pragma once

#include "compiler/builtins/groups/launch.h"

/* A SHARED helper is not inlined when the library is built. A kernel inlines it later, and copies only the
 * paths that its constant arguments select. */
#define SHARED static __attribute__((overloadable, unused))

HELPER lane_mask all_lanes(void)
{
    return first_lanes(sub_group_size());
}

HELPER lane_mask lanes_below(void)
{
    return IN_MASK_WIDTH(((bits)1 << __weft_lane()) - 1);
}

/* `lanes` must not be empty. */
HELPER uint lowest_lane(lane_mask lanes)
{
    return IN_MASK_WIDTH(__builtin_ctzg((bits)lanes));
}

HELPER uint count_lanes(lane_mask lanes)
{
    return IN_MASK_WIDTH(__builtin_popcountg((bits)lanes));
}

/* from_lane returns the value that `x` has in another lane. */
#define NARROW_FROM_LANE(T)                                                                               \
    HELPER T from_lane(lane_mask members, T x, uint lane)                                                 \
    {                                                                                                     \
        uint bits = __weft_shuffle(members, AS(UNSIGNED(T, ), x), lane & (__weft_sub_group_width() - 1)); \
        return AS(T, (UNSIGNED(T, ))bits);                                                                \
    }
#define WIDE_FROM_LANE(T)                                                  \
    HELPER T from_lane(lane_mask members, T x, uint lane)                  \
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

/* ---- Operations, named after the suffixes of the built-ins ---- */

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

/* The lanes that take part in a reduction or scan: the whole sub-group, or only its active lanes. With the
 * whole sub-group, the lanes to read from are constants. */
enum participants { WHOLE, ACTIVE };

enum { NO_CLUSTERS = BITS(lane_mask) };

/* Finds a member in the aligned block of `size` lanes that pairs with this lane's block. */
HELPER bool find_partner(enum participants who, lane_mask members, uint size, uint *partner)
{
    uint first = (__weft_lane() ^ size) & -size;
    if (who == WHOLE) {
        *partner = first;
        return first < sub_group_size();
    }
    uint present = IN_MASK_WIDTH((bits)members >> first & first_lanes(size));
    *partner = first + (size > 1 ? __builtin_ctzg(present | 1U << (size - 1)) : 0);
    return present;
}

/* A reduction or scan merges pairs of aligned blocks of lanes, doubling their size in each step. After a
 * step, every member holds the total of its block, with identical bits, and the prefix of the lanes before
 * it in that block. */
#define ACROSS_LANES(T)                                                                                      \
    SHARED void double_blocks(enum operation operation, enum participants who, lane_mask members, uint size, \
                              T *total, T *prefix)                                                           \
    {                                                                                                        \
        uint partner;                                                                                        \
        bool is_present = find_partner(who, members, size, &partner);                                        \
        T other = from_lane(members, *total, partner);                                                       \
        T new_total = combine(operation, other, *total), new_prefix = combine(operation, other, *prefix);    \
        *total = is_present ? new_total : *total;                                                            \
        *prefix = (is_present & ((__weft_lane() & size) != 0)) ? new_prefix : *prefix;                       \
    }                                                                                                        \
    SHARED T across_members(enum result result, enum operation operation, enum participants who,             \
                            lane_mask members, T x, uint cluster)                                            \
    {                                                                                                        \
        T prefix = result == RESULT_scan_inclusive ? x : identity(operation, x);                             \
        DOUBLE_BLOCKS(1);                                                                                    \
        DOUBLE_BLOCKS(2);                                                                                    \
        DOUBLE_BLOCKS(4);                                                                                    \
        DOUBLE_BLOCKS(8);                                                                                    \
        DOUBLE_BLOCKS(16);                                                                                   \
        DOUBLE_BLOCKS(32);                                                                                   \
        if (result != RESULT_reduce)                                                                         \
            return prefix;                                                                                   \
        /* Reading lane 0 tells the vectoriser that the total is uniform. */                                 \
        return who == WHOLE && __weft_vectorizes_work_items() ? from_lane(members, x, 0) : x;                \
    }                                                                                                        \
    HELPER T across_lanes(enum result result, enum operation operation, enum participants who, T x,          \
                          uint cluster)                                                                      \
    {                                                                                                        \
        lane_mask members = who == WHOLE ? all_lanes() : __weft_active_lanes();                              \
        return across_members(result, operation, who, members, x, cluster);                                  \
    }
_Static_assert(BITS(lane_mask) == 64, "across_members needs one step for each doubling");
#define DOUBLE_BLOCKS(size)                                \
    if (size < __weft_sub_group_width() && size < cluster) \
    double_blocks(operation, who, members, size, &x, &prefix)

FOR_EACH_SCALAR(ACROSS_LANES)

/* Expands to M(result, operation, ...) for the reduction and the two scans of an operation. */
#define FOR_EACH_RESULT(M, operation, ...) \
    M(reduce, operation, __VA_ARGS__)      \
    M(scan_inclusive, operation, __VA_ARGS__) M(scan_exclusive, operation, __VA_ARGS__)
