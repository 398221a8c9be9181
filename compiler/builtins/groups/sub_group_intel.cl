/* The shuffles of cl_intel_subgroups, and the names that its char and short forms give to the standard
 * broadcasts, reductions and scans. */
#include "compiler/builtins/groups/lanes.h"

/* Takes the two values of all lanes as one row, those of `low` first, and returns the entry at `index`. */
#define FROM_TWO(T)                                                                                  \
    HELPER T from_two(lane_mask members, T low, T high, uint index)                                  \
    {                                                                                                \
        T from_low = from_lane(members, low, index), from_high = from_lane(members, high, index);    \
        return index < __weft_sub_group_width() ? from_low : from_high;                              \
    }
FOR_EACH_SCALAR(FROM_TWO)

/* EACH applies M to every component of a value of the type T##N, which may be a scalar. */
#define EACH(N, T, M, ...) EACH_##N(T, M, __VA_ARGS__)
#define EACH_(T, M, ...) M(, __VA_ARGS__)
#define EACH_OF_VECTOR(N, T, M, ...) (T##N)(LANES(N, INDEXED, M, __VA_ARGS__))
#define INDEXED(i, M, ...) M([i], __VA_ARGS__)
#define EACH_2(...) EACH_OF_VECTOR(2, __VA_ARGS__)
#define EACH_3(...) EACH_OF_VECTOR(3, __VA_ARGS__)
#define EACH_4(...) EACH_OF_VECTOR(4, __VA_ARGS__)
#define EACH_8(...) EACH_OF_VECTOR(8, __VA_ARGS__)
#define EACH_16(...) EACH_OF_VECTOR(16, __VA_ARGS__)

#define ONE_SOURCE(component, lane) from_lane(members, x component, lane)
#define TWO_SOURCES(component, index) from_two(members, x component, y component, index)

#define EXCHANGE(N, T, name, lanes, sources, index, ...) \
    OVERLOAD T##N intel_sub_group_##name(__VA_ARGS__)    \
    {                                                    \
        lane_mask members = lanes;                       \
        return EACH(N, T, sources, index);               \
    }

#define SHUFFLES(N, T)                                                                                    \
    EXCHANGE(N, T, shuffle, __weft_active_lanes(), ONE_SOURCE, lane, T##N x, uint lane)                   \
    EXCHANGE(N, T, shuffle_xor, __weft_active_lanes(), ONE_SOURCE, __weft_lane() ^ mask, T##N x,          \
             uint mask)                                                                                   \
    EXCHANGE(N, T, shuffle_down, __weft_active_lanes(), TWO_SOURCES, __weft_lane() + distance, T##N x,    \
             T##N y, uint distance)                                                                       \
    EXCHANGE(N, T, shuffle_up, __weft_active_lanes(), TWO_SOURCES,                                        \
             __weft_sub_group_width() + __weft_lane() - distance, T##N x, T##N y, uint distance)

FOR_EACH_SCALAR(AT_EACH_WIDTH, SHUFFLES)

#define BROADCAST(N, T) EXCHANGE(N, T, broadcast, all_lanes(), ONE_SOURCE, lane, T##N x, uint lane)
#define COMBINE(result, operation, T) \
    DEFINE_1(T, intel_sub_group_##result##_##operation, T, sub_group_##result##_##operation(x))
#define NARROW_FUNCTIONS(T)          \
    FOR_EACH_WIDTH(BROADCAST, T)     \
    FOR_EACH_RESULT(COMBINE, add, T) \
    FOR_EACH_RESULT(COMBINE, min, T) \
    FOR_EACH_RESULT(COMBINE, max, T)

NARROW_FUNCTIONS(char)
NARROW_FUNCTIONS(uchar)
NARROW_FUNCTIONS(short)
NARROW_FUNCTIONS(ushort)
