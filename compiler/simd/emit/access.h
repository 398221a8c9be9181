/* A load or store of a scalar or vector type, as the ways of making it see it. Each way returns the widened
 * value that it loaded, or NULL. */
#pragma once

#include "compiler/simd/emit/emit.h"

struct access {
    struct emitter *emitter;
    LLVMValueRef instruction;
    const struct value *pointer;
    LLVMValueRef stored; /* widened; NULL for a load */
    bool is_private;
    LLVMTypeRef type; /* the instruction's or, for a short vector, the integer that holds all of it */
    LLVMTypeRef element;
    unsigned element_size, count, alignment;
};

/* A load if `value` is NULL, otherwise a store. Both keep what the scalar instruction knew about aliasing. */
LLVMValueRef access_plainly(const struct access *access, LLVMTypeRef type, LLVMValueRef pointer,
                            LLVMValueRef value);
LLVMValueRef access_masked(const struct access *access, LLVMTypeRef type, LLVMValueRef pointer,
                           LLVMValueRef mask, LLVMValueRef value);

/* Runs `whole` if all lanes turn out to be active, otherwise `partial`. */
typedef LLVMValueRef access_way(const struct access *);
LLVMValueRef access_by_fullness(const struct access *access, access_way *whole, access_way *partial);

/* strided.c: whole vectors of memory, and shuffles. */
bool strided_is_possible(const struct access *access);
access_way strided_access;

/* scattered.c: an address for each lane. */
access_way scattered_access;

/* base + offsets * scale, or `base` alone as a vector of pointers. */
struct addresses {
    LLVMValueRef base, offsets;
    int64_t scale;
    LLVMValueRef copy; /* of whichever is the vector */
};

/* Each lane's address as a scalar. An idle lane gets that of an active one. */
struct addresses scattered_addresses(const struct access *access);
LLVMValueRef scattered_address(const struct access *access, struct addresses addresses, unsigned lane);
