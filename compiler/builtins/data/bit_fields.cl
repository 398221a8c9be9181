/* cl_khr_extended_bit_ops. An empty field is a special case, because a shift by the whole width of a type
 * wraps around. */
#include "compiler/builtins/overloads.h"

/* An extraction shifts the field to the top and back down as type R, whose signedness decides the
 * extension. */
#define EXTRACT(N, T, name, R)                            \
    OVERLOAD R name(T##N base, uint offset, uint count)   \
    {                                                     \
        T##N top = base << (T)(BITS(T) - offset - count); \
        R field = AS(R, top) >> (int)(BITS(T) - count);   \
        return count ? field : (R)0;                      \
    }

#define BIT_FIELDS(N, T)                                                            \
    EXTRACT(N, T, bitfield_extract_signed, SIGNED(T, N))                            \
    EXTRACT(N, T, bitfield_extract_unsigned, UNSIGNED(T, N))                        \
    OVERLOAD T##N bitfield_insert(T##N base, T##N insert, uint offset, uint count)  \
    {                                                                               \
        T mask = count ? LARGEST(UNSIGNED(T, )) >> (BITS(T) - count) << offset : 0; \
        return (base & (T)~mask) | ((insert << (T)offset) & mask);                  \
    }                                                                               \
    DEFINE_1(T##N, bit_reverse, T##N, __builtin_elementwise_bitreverse(x))
FOR_EACH_INTEGER(AT_EACH_WIDTH, BIT_FIELDS)
