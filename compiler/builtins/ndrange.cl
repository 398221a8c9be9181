/* The ranges of device-side enqueue. A local size of zero leaves it to the device. */
#include "compiler/builtins/overloads.h"

#define RANGE_FUNCTIONS(N, Sizes, AT)                                                     \
    OVERLOAD ndrange_t ndrange_##N##D(Sizes offset, Sizes size, Sizes local_size)         \
    {                                                                                     \
        ndrange_t range = {.workDimension = N};                                           \
        for (uint d = 0; d < N; d++) {                                                    \
            range.globalWorkOffset[d] = AT(offset, d);                                    \
            range.globalWorkSize[d] = AT(size, d);                                        \
            range.localWorkSize[d] = AT(local_size, d);                                   \
        }                                                                                 \
        return range;                                                                     \
    }                                                                                     \
    OVERLOAD ndrange_t ndrange_##N##D(Sizes size, Sizes local_size)                       \
    {                                                                                     \
        return ndrange_##N##D((Sizes)0, size, local_size);                                \
    }                                                                                     \
    OVERLOAD ndrange_t ndrange_##N##D(Sizes size)                                         \
    {                                                                                     \
        return ndrange_##N##D(size, (Sizes)0);                                            \
    }

#define ITSELF(size, d) (size)
#define ELEMENT(sizes, d) ((sizes) ? (sizes)[d] : 0)

RANGE_FUNCTIONS(1, size_t, ITSELF)
RANGE_FUNCTIONS(2, const size_t *, ELEMENT)
RANGE_FUNCTIONS(3, const size_t *, ELEMENT)
