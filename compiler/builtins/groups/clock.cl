/* cl_khr_kernel_clock. One clock serves all scopes. */
#include "compiler/builtins/groups/launch.h"

#define CLOCK(scope)                             \
    OVERLOAD ulong clock_read_##scope(void)      \
    {                                            \
        return __weft_clock();                   \
    }                                            \
    OVERLOAD uint2 clock_read_hilo_##scope(void) \
    {                                            \
        return AS(uint2, __weft_clock());        \
    }

CLOCK(device)
CLOCK(work_group)
CLOCK(sub_group)
