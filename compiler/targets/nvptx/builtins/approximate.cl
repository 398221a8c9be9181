/* The __weft_approx_* primitives, as PTX's approximate instructions. builtins/primitives.h states the accuracy
 * that each must have. */
#include "compiler/builtins/primitives.h"

#define UNARY(T, name, instruction)                            \
    __attribute__((always_inline)) T __weft_approx_##name(T x) \
    {                                                          \
        return instruction(x);                                 \
    }

UNARY(float, exp2, __nvvm_ex2_approx_ftz_f)
UNARY(float, log2, __nvvm_lg2_approx_ftz_f)
UNARY(float, sin, __nvvm_sin_approx_ftz_f)
UNARY(float, cos, __nvvm_cos_approx_ftz_f)
UNARY(float, rcp, __nvvm_rcp_approx_ftz_f)
UNARY(double, rcp_double, __nvvm_rcp_approx_ftz_d)
UNARY(float, rsqrt, __nvvm_rsqrt_approx_ftz_f)
UNARY(float, sqrt, __nvvm_sqrt_approx_ftz_f)
UNARY(float, exp2_full_range, __nvvm_ex2_approx_f)
UNARY(float, rsqrt_full_range, __nvvm_rsqrt_approx_f)
UNARY(double, rsqrt_full_range_double, __nvvm_rsqrt_approx_d)

__attribute__((always_inline)) float __weft_approx_divide(float x, float y)
{
    return __nvvm_div_approx_ftz_f(x, y);
}
