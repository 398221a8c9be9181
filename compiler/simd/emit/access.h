/* A load or store of a scalar or vector type, as the ways of making it see it. */
#pragma once

#include "compiler/simd/emit/emit.h"

enum { ACCESS_MAX_COMPONENTS = 64 };

struct access {
    struct emitter *emitter;
    LLVMValueRef instruction;
    const struct value *pointer;
    bool is_store, is_private;
    LLVMTypeRef type; /* the instruction's or, for a short vector, the integer that holds all of it */
    LLVMTypeRef element;
    unsigned element_size, count, alignment;
    LLVMValueRef components[ACCESS_MAX_COMPONENTS]; /* what is to be stored, or what was loaded */
};

/* Gives a new load, store or call what the scalar instruction knew about aliasing. */
LLVMValueRef access_annotate(const struct access *access, LLVMValueRef instruction);

/* Calls a masked load, store, gather or scatter: `value` is NULL for a load. */
LLVMValueRef access_call_masked(const struct access *access, const char *name, LLVMTypeRef type,
                                LLVMValueRef pointer, LLVMValueRef mask, LLVMValueRef value);

/* strided.c: whole vectors of memory, and shuffles. */
bool strided_is_possible(const struct access *access);
void strided_access(struct access *access);

/* scattered.c: an address for each lane. */
void scattered_access(struct access *access);

static inline LLVMValueRef access_loaded(const struct access *access)
{
    return access->is_store ? NULL : build_from_components(access->emitter, access->type, access->components);
}
