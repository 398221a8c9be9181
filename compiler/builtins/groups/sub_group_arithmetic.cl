/* Reductions and scans over a sub-group: whole, over its active work-items, and in clusters. */
#include "compiler/builtins/groups/lanes.h"

#define OVER_WHOLE(result, operation, T)                                                        \
    OVERLOAD T sub_group_##result##_##operation(T x)                                            \
    {                                                                                           \
        return across_lanes(RESULT_##result, OPERATION_##operation, WHOLE, x, NO_CLUSTERS);     \
    }
#define OVER_ACTIVE(result, operation, T)                                                           \
    OVERLOAD T sub_group_non_uniform_##result##_##operation(T x)                                    \
    {                                                                                               \
        return across_lanes(RESULT_##result, OPERATION_##operation, ACTIVE, x, NO_CLUSTERS);        \
    }
#define NON_UNIFORM(operation, T)                                                       \
    FOR_EACH_RESULT(OVER_ACTIVE, operation, T)                                          \
    OVERLOAD T sub_group_clustered_reduce_##operation(T x, uint cluster)                \
    {                                                                                   \
        return across_lanes(RESULT_reduce, OPERATION_##operation, ACTIVE, x, cluster);  \
    }

#define ARITHMETIC(T)                   \
    FOR_EACH_RESULT(OVER_WHOLE, add, T) \
    FOR_EACH_RESULT(OVER_WHOLE, min, T) \
    FOR_EACH_RESULT(OVER_WHOLE, max, T) \
    NON_UNIFORM(add, T) NON_UNIFORM(mul, T) NON_UNIFORM(min, T) NON_UNIFORM(max, T)
#define BITWISE(T) NON_UNIFORM(and, T) NON_UNIFORM(or, T) NON_UNIFORM(xor, T)

FOR_EACH_SCALAR(ARITHMETIC)
FOR_EACH_INTEGER(BITWISE)

/* ---- The logical operations need only a ballot. ---- */

HELPER int vote(enum operation operation, int predicate, lane_mask voters)
{
    bool is_and = operation == OPERATION_and;
    lane_mask votes = __weft_ballot(__weft_active_lanes(), !predicate == is_and) & voters;
    return operation == OPERATION_xor ? count_lanes(votes) & 1 : !votes == is_and;
}

HELPER lane_mask own_cluster(uint size)
{
    return IN_MASK_WIDTH((bits)first_lanes(size) << (__weft_lane() & -size));
}

#define VOTERS_reduce (~(lane_mask)0)
#define VOTERS_scan_inclusive first_lanes(__weft_lane() + 1)
#define VOTERS_scan_exclusive lanes_below()

#define LOGICAL_OVER_ACTIVE(result, operation, T)                                  \
    OVERLOAD T sub_group_non_uniform_##result##_logical_##operation(T predicate)   \
    {                                                                              \
        return vote(OPERATION_##operation, predicate, VOTERS_##result);            \
    }
#define LOGICAL(operation)                                                                                 \
    FOR_EACH_RESULT(LOGICAL_OVER_ACTIVE, operation, int)                                                   \
    OVERLOAD int sub_group_clustered_reduce_logical_##operation(int predicate, uint cluster)               \
    {                                                                                                      \
        return vote(OPERATION_##operation, predicate, own_cluster(cluster));                               \
    }

LOGICAL(and)
LOGICAL(or)
LOGICAL(xor)
