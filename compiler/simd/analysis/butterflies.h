/* Recognises butterfly accesses, such as a[id ^ distance] in a sorting network or a reduction. */
#pragma once

#include "compiler/simd/analysis/shape.h"

/* The address root + uniform terms + size * extended (ids ^ flipped). The ids of a vector fill an aligned
 * block, so its lanes reach an aligned block too, in another order. */
struct butterfly {
    LLVMValueRef root;
    struct offset_sum sum; /* The constant and the uniform terms. */
    LLVMValueRef ids, flipped;
    bool is_signed; /* How ids ^ flipped is extended, if it is narrower than an address. */
};

/* Tells whether a load or store is a butterfly that the machine can make by permuting registers. */
bool access_is_butterfly(const struct analysis *analysis, LLVMValueRef access, struct butterfly *butterfly);
