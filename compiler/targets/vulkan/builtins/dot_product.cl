/* The __weft_dot4x8_* primitives, as the instructions of SPV_KHR_integer_dot_product. */
#include "compiler/builtins/primitives.h"

PURE int signed_dot(uint x, uint y) __asm__("__weft_elementwise_spirv_4450");
PURE uint unsigned_dot(uint x, uint y) __asm__("__weft_elementwise_spirv_4451");
PURE int mixed_dot(uint signed_bytes, uint unsigned_bytes) __asm__("__weft_elementwise_spirv_4452");

#define DOT_PRODUCT(R, signs, result)                                      \
    __attribute__((always_inline)) R __weft_dot4x8_##signs(uint x, uint y) \
    {                                                                      \
        return result;                                                     \
    }

DOT_PRODUCT(uint, uu, unsigned_dot(x, y))
DOT_PRODUCT(int, ss, signed_dot(x, y))
DOT_PRODUCT(int, us, mixed_dot(y, x))
DOT_PRODUCT(int, su, mixed_dot(x, y))
