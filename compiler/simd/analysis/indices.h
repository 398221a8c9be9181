/* Recognises integers that are computed as array indices are. */
#pragma once

#include "compiler/simd/analysis/shape.h"

/* Tells whether a value comes from ids and uniform values by the arithmetic of indices alone, and so is
 * probably small. The answer affects only speed. */
bool looks_like_index(const struct analysis *analysis, LLVMValueRef value);
