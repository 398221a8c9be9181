/* The work-item functions. */
#include "compiler/builtins/groups/launch.h"

#define GLOBAL_SIZE(dimension) HEADER_U64(global_size[dimension])
#define GLOBAL_OFFSET(dimension) HEADER_U64(global_offset[dimension])
#define GROUP_COUNT(dimension) HEADER_U64(group_count[dimension])
#define LOCAL_SIZE(dimension) HEADER_U32(local_size[dimension])
#define ENQUEUED_LOCAL_SIZE(dimension) HEADER_U32(enqueued_local_size[dimension])

/* A function reads all three dimensions and selects one, because the primitives need a constant dimension. */
#define BY_DIMENSION(name, value, beyond)                \
    OVERLOAD size_t name(uint dimension)                 \
    {                                                    \
        size_t x = value(0), y = value(1), z = value(2); \
        size_t first = dimension == 0 ? x : y;           \
        size_t second = dimension == 2 ? z : beyond;     \
        return dimension < 2 ? first : second;           \
    }

BY_DIMENSION(get_global_id, __weft_global_id, 0)
BY_DIMENSION(get_group_id, __weft_group_id, 0)
BY_DIMENSION(get_local_id, __weft_local_id, 0)
BY_DIMENSION(get_global_offset, GLOBAL_OFFSET, 0)
BY_DIMENSION(get_global_size, GLOBAL_SIZE, 1)
BY_DIMENSION(get_num_groups, GROUP_COUNT, 1)
BY_DIMENSION(get_local_size, LOCAL_SIZE, 1)
BY_DIMENSION(get_enqueued_local_size, ENQUEUED_LOCAL_SIZE, 1)

OVERLOAD uint get_work_dim(void)
{
    return HEADER_U32(dimensions);
}

OVERLOAD size_t get_global_linear_id(void)
{
    size_t row =
        (__weft_global_id(2) - GLOBAL_OFFSET(2)) * GLOBAL_SIZE(1) + __weft_global_id(1) - GLOBAL_OFFSET(1);
    return row * GLOBAL_SIZE(0) + __weft_global_id(0) - GLOBAL_OFFSET(0);
}

OVERLOAD size_t get_local_linear_id(void)
{
    return local_linear_id();
}

OVERLOAD uint get_sub_group_size(void)
{
    return sub_group_size();
}

OVERLOAD uint get_max_sub_group_size(void)
{
    return __weft_sub_group_width();
}

OVERLOAD uint get_num_sub_groups(void)
{
    return sub_groups_in(group_size());
}

OVERLOAD uint get_enqueued_num_sub_groups(void)
{
    return sub_groups_in(ENQUEUED_LOCAL_SIZE(0) * ENQUEUED_LOCAL_SIZE(1) * ENQUEUED_LOCAL_SIZE(2));
}

OVERLOAD uint get_sub_group_id(void)
{
    return __weft_sub_group_id();
}

OVERLOAD uint get_sub_group_local_id(void)
{
    return __weft_lane();
}
