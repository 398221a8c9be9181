/* How each value differs from lane to lane. */
#pragma once

#include "compiler/simd/analysis/flow.h"
#include "compiler/simd/simd.h"

enum shape_kind {
    SHAPE_UNKNOWN, /* not reached yet */
    SHAPE_AFFINE,  /* each active lane holds base + column * stride */
    SHAPE_LIKELY,  /* affine whenever a cheap scalar test, its guard, holds */
    SHAPE_VARYING,
};

/* Only pointers and integers of 2 to 64 bits have a stride other than zero. The base of such an integer is
 * kept in 64 bits, so that extending it costs nothing and is right even if lane 0, being inactive, has
 * overflowed. */
struct shape {
    enum shape_kind kind;
    bool by_row;         /* each row has a base of its own */
    bool signed_exact;   /* the sum, taken in 64 bits, is the lane's value sign-extended */
    bool unsigned_exact; /* it is the value zero-extended */
    bool exact_as_index; /* the guard of a likely value can only fail where it is no index into a small object
                          */
    bool small;          /* a pointer into an object of at most 1 GiB */
    uint8_t alignment;   /* this many low bits of every base are zero */
    int64_t stride;
};

/* How the base of an affine or likely value comes from those of its operands. */
enum shape_rule {
    RULE_SAME,    /* no operand has a stride: the instruction itself, on the bases */
    RULE_LINEAR,  /* arithmetic on the 64-bit bases */
    RULE_SAMPLED, /* the instruction at column 0; if the shape is likely, the guard compares with the last
                     column */
    RULE_CHOICE,  /* a select that is guarded to pick its strided side */
};

struct analysis {
    struct simd *simd;
    LLVMValueRef function;
    struct flow flow;
    struct map shapes;
    bool masked; /* some call of it may have inactive lanes */
};

/* The kernel comes first, and every function before those that it calls. */
struct analyses {
    ARRAY(struct analysis *) functions;
    struct map by_function;
};

/* Analyses all functions for simd->layout. Returns false if one is not in normal form. */
bool analyses_build(struct analyses *analyses, struct simd *simd);

struct shape shape_of(const struct analysis *analysis, LLVMValueRef value);

/* The shape of an instruction other than a phi, from the shapes of its operands. */
struct shape shape_transfer(const struct analysis *analysis, LLVMValueRef instruction, enum shape_rule *rule);

/* The least that covers both. */
struct shape shape_join(struct shape a, struct shape b);

/* Whether vectors at the edge of a group may lack columns (axis 0) or rows (axis 1). */
bool layout_is_ragged(const struct simd *simd, unsigned axis);

/* Whether a node may run with inactive lanes. */
bool analysis_is_masked(const struct analysis *analysis, const struct flow_node *node);

/* LLVM splits p[a - b] into two steps that are not `inbounds`, of which the first may go anywhere. */
static inline bool indexes_small_object(const struct analysis *analysis, LLVMValueRef instruction)
{
    return LLVMIsAGetElementPtrInst(instruction) && LLVMIsInBounds(instruction) &&
           shape_of(analysis, LLVMGetOperand(instruction, 0)).small;
}

static inline bool shape_is_uniform(struct shape shape)
{
    return shape.kind == SHAPE_AFFINE && !shape.stride && !shape.by_row;
}

/* The difference between the last column and the first. */
static inline int64_t shape_span(const struct simd *simd, struct shape shape)
{
    return shape.stride * (int64_t)(simd->layout.columns - 1);
}

/* If the columns differ only in low bits that are zero in the base, a mask of those bits; otherwise zero. */
static inline uint64_t shape_column_bits(const struct simd *simd, struct shape shape)
{
    uint64_t bits = power_of_two_above(shape_span(simd, shape) + 1) - 1;
    return shape.stride > 0 && !(bits >> shape.alignment) ? bits : 0;
}
