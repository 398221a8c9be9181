/* Addresses that are safe to read, whether or not they lie inside their buffer. */
#pragma once

#include "compiler/simd/simd.h"

/* The addresses of a buffer's first byte and of the byte after its last, as i64. */
struct bounds {
    LLVMValueRef start, end;
};

/* Builds the test that `size` bytes lie inside the bounds. The operands are all scalars or all vectors. */
LLVMValueRef readable_test(struct simd *simd, struct bounds bounds, LLVMValueRef address, LLVMValueRef size);

/* Builds a call that returns an address at which `size` bytes can be read: `address` itself if they are
 * inside the bounds, and otherwise that of a copy with zeros for the bytes outside. `room` has space for that
 * copy. For a vector of addresses it has space for one in each lane, and `mask` gives the lanes that matter;
 * for a scalar it is NULL. */
LLVMValueRef readable_call(struct simd *simd, struct bounds bounds, LLVMValueRef address, int64_t size,
                           LLVMValueRef room, LLVMValueRef mask);
