/* Recognises the addresses of kernels that read the strides of their arrays from memory. */
#pragma once

#include "compiler/simd/analysis/shape.h"

/* Tells whether a load or store of a scalar has a varying address that is computed from ids and uniform
 * values alone, and in which an index is multiplied by a number from a buffer. No variant can know that
 * stride, but it is usually 1, or 0 for an operand that is broadcast. The answer is only a guess about speed.
 */
bool access_has_loaded_stride(const struct analysis *analysis, LLVMValueRef access);
