/* Votes and ballots. A sub-group has at most 64 lanes, so a ballot fills at most its first two words. */
#include "compiler/builtins/groups/lanes.h"

_Static_assert(sizeof(lane_mask) == sizeof(uint2), "a lane mask must fit the first two words of a ballot");

OVERLOAD int sub_group_all(int predicate)
{
    return !__weft_ballot(all_lanes(), !predicate);
}

OVERLOAD int sub_group_any(int predicate)
{
    return __weft_ballot(all_lanes(), predicate) != 0;
}

OVERLOAD int sub_group_elect(void)
{
    return !(__weft_active_lanes() & lanes_below());
}

OVERLOAD int sub_group_non_uniform_all(int predicate)
{
    return !__weft_ballot(__weft_active_lanes(), !predicate);
}

OVERLOAD int sub_group_non_uniform_any(int predicate)
{
    return __weft_ballot(__weft_active_lanes(), predicate) != 0;
}

#define ALL_EQUAL(T)                                                                         \
    OVERLOAD int sub_group_non_uniform_all_equal(T x)                                        \
    {                                                                                        \
        lane_mask members = __weft_active_lanes();                                           \
        return !__weft_ballot(members, x != from_lane(members, x, lowest_lane(members)));    \
    }

FOR_EACH_SCALAR(ALL_EQUAL)

/* Returns the lanes that a ballot covers: those of a full sub-group, even if this one is smaller. */
HELPER lane_mask possible_lanes(void)
{
    return first_lanes(__weft_sub_group_width());
}

HELPER uint4 as_ballot(lane_mask lanes)
{
    return (uint4)((uint)lanes, (uint)(lanes >> 32), 0, 0);
}

HELPER lane_mask as_lanes(uint4 ballot)
{
    return IN_MASK_WIDTH((lane_mask)ballot.y << 32 | ballot.x) & possible_lanes();
}

OVERLOAD uint4 sub_group_ballot(int predicate)
{
    return as_ballot(__weft_ballot(__weft_active_lanes(), predicate));
}

OVERLOAD int sub_group_inverse_ballot(uint4 ballot)
{
    return IN_MASK_WIDTH((bits)as_lanes(ballot) >> __weft_lane() & 1);
}

OVERLOAD int sub_group_ballot_bit_extract(uint4 ballot, uint index)
{
    uint low = index < 32 ? ballot.x : ballot.y, high = index < 96 ? ballot.z : ballot.w;
    return (index < 64 ? low : high) >> index & 1;
}

OVERLOAD uint sub_group_ballot_bit_count(uint4 ballot)
{
    return count_lanes(as_lanes(ballot));
}

OVERLOAD uint sub_group_ballot_inclusive_scan(uint4 ballot)
{
    return count_lanes(as_lanes(ballot) & first_lanes(__weft_lane() + 1));
}

OVERLOAD uint sub_group_ballot_exclusive_scan(uint4 ballot)
{
    return count_lanes(as_lanes(ballot) & lanes_below());
}

OVERLOAD uint sub_group_ballot_find_lsb(uint4 ballot)
{
    return IN_MASK_WIDTH(__builtin_ctzg((bits)as_lanes(ballot), -1));
}

OVERLOAD uint sub_group_ballot_find_msb(uint4 ballot)
{
    return IN_MASK_WIDTH(BITS(bits) - 1 - __builtin_clzg((bits)as_lanes(ballot), BITS(bits)));
}

#define MASK(relation, lanes)                            \
    OVERLOAD uint4 get_sub_group_##relation##_mask(void) \
    {                                                    \
        return as_ballot(lanes);                         \
    }

MASK(eq, IN_MASK_WIDTH((bits)1 << __weft_lane()))
MASK(lt, lanes_below())
MASK(le, first_lanes(__weft_lane() + 1))
MASK(ge, possible_lanes() & ~lanes_below())
MASK(gt, possible_lanes() & ~first_lanes(__weft_lane() + 1))
