/* Broadcasts, shuffles and rotations. */
#include "compiler/builtins/groups/lanes.h"

#define SHUFFLE(T, name, members, lane, ...)        \
    OVERLOAD T sub_group_##name(T x, ##__VA_ARGS__) \
    {                                               \
        lane_mask active = members;                 \
        return from_lane(active, x, lane);          \
    }

HELPER uint rotated_lane(int distance, uint cluster)
{
    return (__weft_lane() & -cluster) | ((__weft_lane() + distance) & (cluster - 1));
}

#define COMPONENT(i, name) name(x[i], lane)
#define VECTOR_BROADCAST(N, T, name)              \
    OVERLOAD T##N name(T##N x, uint lane)         \
    {                                             \
        return (T##N)(LANES(N, COMPONENT, name)); \
    }

#define SHUFFLES(T)                                                                                    \
    SHUFFLE(T, broadcast, all_lanes(), lane, uint lane)                                                \
    SHUFFLE(T, non_uniform_broadcast, __weft_active_lanes(), lane, uint lane)                          \
    SHUFFLE(T, broadcast_first, __weft_active_lanes(), lowest_lane(active))                            \
    SHUFFLE(T, shuffle, __weft_active_lanes(), lane, uint lane)                                        \
    SHUFFLE(T, shuffle_xor, __weft_active_lanes(), __weft_lane() ^ mask, uint mask)                    \
    SHUFFLE(T, shuffle_up, __weft_active_lanes(), __weft_lane() - distance, uint distance)             \
    SHUFFLE(T, shuffle_down, __weft_active_lanes(), __weft_lane() + distance, uint distance)           \
    SHUFFLE(T, rotate, __weft_active_lanes(), __weft_lane() + distance, int distance)                  \
    SHUFFLE(T, clustered_rotate, __weft_active_lanes(), rotated_lane(distance, cluster), int distance, \
            uint cluster)                                                                              \
    FOR_EACH_VECTOR_WIDTH(VECTOR_BROADCAST, T, sub_group_broadcast)                                    \
    FOR_EACH_VECTOR_WIDTH(VECTOR_BROADCAST, T, sub_group_non_uniform_broadcast)

FOR_EACH_SCALAR(SHUFFLES)
