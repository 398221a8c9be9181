/* Conversions between `real` and the integers of 128 bits, which Clang also uses for `long long`. They have the
 * names that compilers' run-time libraries give them. */
#include "compiler/builtins/maths/real.h"

#define FROM_UNSIGNED PICK(__floatuntisf, __floatuntidf)
#define TO_UNSIGNED PICK(__fixunssfti, __fixunsdfti)

/* The bits that are shifted out are gathered in the lowest bit, so that the number is rounded only once. */
real FROM_UNSIGNED(unsigned __int128 n)
{
    ulong high = n >> 64;
    int shift = high ? 64 - __builtin_clzl(high) : 0;
    ulong top = n >> shift;
    return (real)(top | ((unsigned __int128)top << shift != n)) * power_of_two(shift);
}

real PICK(__floattisf, __floattidf)(__int128 n)
{
    real size = FROM_UNSIGNED(n < 0 ? -(unsigned __int128)n : n);
    return n < 0 ? -size : size;
}

unsigned __int128 TO_UNSIGNED(real x)
{
    real high = trunc(x * 0x1p-64);
    return (unsigned __int128)(ulong)high << 64 | (ulong)(x - high * 0x1p64);
}

__int128 PICK(__fixsfti, __fixdfti)(real x)
{
    unsigned __int128 size = TO_UNSIGNED(fabs(x));
    return x < 0 ? -size : size;
}
