/* The __weft_dot4x8_* primitives, on the instructions udot and sdot. */
#include "compiler/builtins/primitives.h"

#define INLINE __attribute__((always_inline))
#define SIGN_BITS 0x80808080

/* intrinsics.c lowers these two. */
PURE uint __weft_elementwise_udot(uint x, uint y);
PURE uint __weft_elementwise_sdot(uint x, uint y);

INLINE uint __weft_dot4x8_uu(uint x, uint y)
{
    return __weft_elementwise_udot(x, y);
}

INLINE int __weft_dot4x8_ss(uint x, uint y)
{
    return __weft_elementwise_sdot(x, y);
}

/* Flipping the sign bit of an unsigned byte gives the signed byte that is 128 less. */
INLINE int __weft_dot4x8_us(uint x, uint y)
{
    return __weft_elementwise_sdot(x ^ SIGN_BITS, y) - __weft_elementwise_sdot(SIGN_BITS, y);
}

INLINE int __weft_dot4x8_su(uint x, uint y)
{
    return __weft_dot4x8_us(y, x);
}
