/* The work-group collective functions. Each has two barriers.
 *
 * The scratch memory has one slot for the group and one for each sub-group. The group's slot is written
 * only between the two barriers. Outside them, a sub-group's slot is accessed only by that sub-group. So
 * two functions in a row need no third barrier between them. */
#include "compiler/builtins/groups/lanes.h"

#define GROUP_SLOT(T) (*(local T *)__weft_group_scratch())
#define SUB_GROUP_SLOT(T, index) (((local T *)(__weft_group_scratch() + 1))[(index) * (8 / sizeof(T))])

#define ACROSS_GROUP(T)                                                                                       \
    /* One sub-group computes the prefix of each sub-group's total, and the total of the group. */            \
    SHARED void across_sub_groups(enum result result, enum operation operation, T nothing)                    \
    {                                                                                                         \
        uint count = sub_groups_in(group_size());                                                             \
        T total = nothing;                                                                                    \
        for (uint first = 0; first < count; first += __weft_sub_group_width()) {                              \
            uint index = first + __weft_lane();                                                               \
            T x = index < count ? SUB_GROUP_SLOT(T, index) : nothing;                                         \
            if (result != RESULT_reduce) {                                                                    \
                T before = across_lanes(RESULT_scan_exclusive, operation, WHOLE, x, NO_CLUSTERS);             \
                if (index < count)                                                                            \
                    SUB_GROUP_SLOT(T, index) = combine(operation, total, before);                             \
            }                                                                                                 \
            total = combine(operation, total, across_lanes(RESULT_reduce, operation, WHOLE, x, NO_CLUSTERS)); \
        }                                                                                                     \
        if (result == RESULT_reduce && __weft_lane() == 0)                                                    \
            GROUP_SLOT(T) = total;                                                                            \
    }                                                                                                         \
    SHARED T across_group(enum result result, enum operation operation, T x)                                  \
    {                                                                                                         \
        T within = across_lanes(result, operation, WHOLE, x, NO_CLUSTERS);                                    \
        __weft_sub_group_barrier(all_lanes());                                                                \
        if (__weft_lane() == sub_group_size() - 1)                                                            \
            SUB_GROUP_SLOT(T, __weft_sub_group_id()) =                                                        \
                result == RESULT_scan_exclusive ? combine(operation, within, x) : within;                     \
        __weft_barrier();                                                                                     \
        if (__weft_sub_group_id() == 0)                                                                       \
            across_sub_groups(result, operation, identity(operation, x));                                     \
        __weft_barrier();                                                                                     \
        if (result == RESULT_reduce)                                                                          \
            return GROUP_SLOT(T);                                                                             \
        return combine(operation, SUB_GROUP_SLOT(T, __weft_sub_group_id()), within);                          \
    }

#define OVER_GROUP(result, operation, T)                                \
    OVERLOAD T work_group_##result##_##operation(T x)                   \
    {                                                                   \
        return across_group(RESULT_##result, OPERATION_##operation, x); \
    }

#define BROADCASTS(T)                                                      \
    OVERLOAD T work_group_broadcast(T value, size_t x, size_t y, size_t z) \
    {                                                                      \
        __weft_barrier();                                                  \
        if (local_linear_id() == linear_id(x, y, z))                       \
            GROUP_SLOT(T) = value;                                         \
        __weft_barrier();                                                  \
        return GROUP_SLOT(T);                                              \
    }                                                                      \
    OVERLOAD T work_group_broadcast(T value, size_t x, size_t y)           \
    {                                                                      \
        return work_group_broadcast(value, x, y, 0);                       \
    }                                                                      \
    OVERLOAD T work_group_broadcast(T value, size_t x)                     \
    {                                                                      \
        return work_group_broadcast(value, x, 0, 0);                       \
    }

#define COLLECTIVES(T)                  \
    ACROSS_GROUP(T)                     \
    FOR_EACH_RESULT(OVER_GROUP, add, T) \
    FOR_EACH_RESULT(OVER_GROUP, mul, T) \
    FOR_EACH_RESULT(OVER_GROUP, min, T) \
    FOR_EACH_RESULT(OVER_GROUP, max, T) \
    BROADCASTS(T)

#define BITWISE(T)                      \
    FOR_EACH_RESULT(OVER_GROUP, and, T) \
    FOR_EACH_RESULT(OVER_GROUP, or, T)  \
    FOR_EACH_RESULT(OVER_GROUP, xor, T)

/* The overloads for 8-bit and 16-bit integers are for SPIR-V, and OpenCL C does not declare them. */
FOR_EACH_SCALAR(COLLECTIVES)
FOR_EACH_INTEGER(BITWISE)

/* The mask turns the identity of `and`, which has all bits set, into 1. */
#define LOGICAL(result, operation, T)                                                         \
    OVERLOAD T work_group_##result##_logical_##operation(T predicate)                         \
    {                                                                                         \
        return across_group(RESULT_##result, OPERATION_##operation, (T)(predicate != 0)) & 1; \
    }

FOR_EACH_RESULT(LOGICAL, and, int)
FOR_EACH_RESULT(LOGICAL, or, int)
FOR_EACH_RESULT(LOGICAL, xor, int)

OVERLOAD int work_group_all(int predicate)
{
    return across_group(RESULT_reduce, OPERATION_and, (int)(predicate != 0));
}

OVERLOAD int work_group_any(int predicate)
{
    return across_group(RESULT_reduce, OPERATION_or, (int)(predicate != 0));
}
