/* What the strategies for emitting a load or store share. Each strategy returns the widened value that it
 * loaded, or NULL for a store. */
#pragma once

#include "compiler/simd/analysis/butterflies.h"
#include "compiler/simd/emit/emit.h"

/* A load or store of a scalar or vector type. Each lane moves `count` elements. */
struct access {
    struct emitter *emitter;
    LLVMValueRef instruction;
    const struct value *pointer;
    LLVMValueRef stored; /* The widened value to store, or NULL for a load. */
    bool is_private;
    LLVMTypeRef type; /* The instruction's type or, for a short vector, an integer of the same size. */
    LLVMTypeRef element;
    unsigned element_size, count, alignment;
};

/* These build a load if `value` is NULL, and otherwise a store, with the alias scopes of the scalar
 * instruction. Given a vector of pointers, access_masked builds a gather or a scatter. */
LLVMValueRef access_plainly(const struct access *access, LLVMTypeRef type, LLVMValueRef pointer,
                            LLVMValueRef value);
LLVMValueRef access_masked(const struct access *access, LLVMTypeRef type, LLVMValueRef pointer,
                           LLVMValueRef mask, LLVMValueRef value);

typedef LLVMValueRef access_strategy(const struct access *);
/* Builds a run-time choice: `whole` if all lanes are active, and otherwise `partial`. */
LLVMValueRef access_by_fullness(const struct access *access, access_strategy *whole,
                                access_strategy *partial);

/* The strategy of strided.c accesses contiguous vectors of memory, and shuffles them. */
bool strided_is_possible(const struct access *access);
access_strategy strided_access;

/* Prefetches what follows the first `count` rows of `size` bytes, if the access is marked for that. */
void prefetch_rows(const struct access *access, unsigned count, int64_t size);

/* The strategy of scattered.c uses one address for each lane, and works for any access. */
access_strategy scattered_access;

/* The strategy of tested_strides.c tests for the common strides at run time. It takes only scalar types. */
access_strategy tested_stride_access;

/* The strategy of small_arrays.c blends the elements of a private array. */
bool small_array_is_cheaper(const struct access *access);
access_strategy small_array_access;

/* The strategy of butterflies.c permutes whole registers. */
LLVMValueRef butterfly_access(const struct access *access, const struct butterfly *butterfly);

/* The lanes' addresses: base + offsets * scale or, if `offsets` is NULL, the vector of pointers `base`. */
struct addresses {
    LLVMValueRef base, offsets;
    int64_t scale;
    LLVMValueRef copy; /* A copy on the stack of whichever of the two is the vector. */
};

/* The first function prepares the addresses, and the second builds one lane's as a scalar. An inactive
 * lane gets the address of an active one, so that it is safe to load from. */
struct addresses scattered_addresses(const struct access *access);
LLVMValueRef scattered_address(const struct access *access, struct addresses addresses, unsigned lane);
