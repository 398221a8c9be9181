/* cl_intel_bfloat16_conversions. A bfloat16 is the upper half of a float, and is held in a ushort. */
#include "compiler/builtins/overloads.h"

enum { QUIET_BIT = 0x40 };

/* The conversion from float rounds to nearest even. A NaN is made quiet, so that it stays a NaN. */
#define CONVERSIONS(N, ...)                                                               \
    OVERLOAD ushort##N intel_convert_bfloat16##N##_as_ushort##N(float##N x)               \
    {                                                                                     \
        uint##N bits = AS(uint##N, x), rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16; \
        return CAST(ushort, N, (bits & 0x7fffffff) > 0x7f800000 ? bits >> 16 | QUIET_BIT : rounded); \
    }                                                                                     \
    OVERLOAD float##N intel_convert_as_bfloat16##N##_float##N(ushort##N x)                \
    {                                                                                     \
        return AS(float##N, CAST(uint, N, x) << 16);                                      \
    }

FOR_EACH_WIDTH(CONVERSIONS)
