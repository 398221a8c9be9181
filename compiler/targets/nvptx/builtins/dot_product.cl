/* The __weft_dot4x8_* primitives, as PTX's dp4a instruction. */
#include "compiler/builtins/primitives.h"

#define DOT_PRODUCT(R, signs, types)                                       \
    __attribute__((always_inline)) R __weft_dot4x8_##signs(uint x, uint y) \
    {                                                                      \
        R sum;                                                             \
        asm("dp4a." types " %0, %1, %2, 0;" : "=r"(sum) : "r"(x), "r"(y)); \
        return sum;                                                        \
    }

DOT_PRODUCT(uint, uu, "u32.u32")
DOT_PRODUCT(int, ss, "s32.s32")
DOT_PRODUCT(int, us, "u32.s32")
DOT_PRODUCT(int, su, "s32.u32")
