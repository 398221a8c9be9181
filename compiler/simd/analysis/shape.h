/* The shape analysis finds how each value differs from lane to lane. It is a divergence analysis that also
 * tracks strides, and the emitter trusts it: a wrong shape is a wrong result.
 *
 * A shape is a claim about the active lanes in which the value is not poison. It says nothing of other
 * lanes, which is why a rule may rely on flags such as nsw and inbounds. */
#pragma once

#include "compiler/simd/analysis/flow.h"
#include "compiler/simd/simd.h"

/* The kinds form a lattice, in this order from most to least precise. Uniform is affine with stride 0. */
enum shape_kind {
    SHAPE_UNKNOWN, /* The analysis has not reached the value yet. */
    SHAPE_AFFINE,  /* Each lane holds base + column * stride, modulo the size of the type. */
    /* The value is affine whenever its guard holds: a scalar test that is made at run time for each
     * vector. */
    SHAPE_GUARDED_AFFINE,
    SHAPE_VARYING,
};

/* Only pointers and integers of 2 to 64 bits can have a stride other than zero. The base of such an
 * integer is kept in 64 bits, and "the sum" below is base + column * stride in 64 bits. Extending an exact
 * value therefore costs nothing, and is right even if lane 0 is inactive and has overflowed.
 *
 * For a guarded value, the stride, the alignment and signed_exact and unsigned_exact apply only when the
 * guard holds. */
struct shape {
    enum shape_kind kind;
    bool by_row;         /* Each row of the tile has a base of its own. */
    bool signed_exact;   /* The sum equals the lane's value, sign-extended. */
    bool unsigned_exact; /* The sum equals the lane's value, zero-extended. */
    /* The sum equals the value in each lane where that is a valid index into a small object, even if the
     * guard fails. */
    bool exact_as_index;
    bool small;        /* The value is a pointer that is derived from an object of at most 1 GiB. */
    uint8_t alignment; /* This many low bits of every base are zero. */
    int64_t stride;
};

/* How emit/affine.c computes the base of an affine or guarded value from the bases of its operands. */
enum shape_rule {
    RULE_SAME,   /* No operand has a stride, so the instruction itself is applied to the bases. */
    RULE_LINEAR, /* The instruction is linear, and is applied to the 64-bit bases. */
    /* The instruction is evaluated at column 0. The guard, if there is one, also looks at the last column. */
    RULE_SAMPLED,
    RULE_CHOICE, /* The instruction is a select, and the guard tests that it picks its strided operand. */
};

/* The result of the analysis for one function. */
struct analysis {
    struct simd *simd;
    LLVMValueRef function;
    struct flow flow;
    struct map shapes;
    const struct map *assumed; /* The shapes that an estimate takes for granted, or NULL. */
    bool masked;               /* Some call of the function may have inactive lanes. */
};

/* The analyses of all functions that are vectorised. The kernel is first, and callers precede callees. */
struct analyses {
    ARRAY(struct analysis *) functions;
    struct map by_function;
};

/* Analyses all functions for simd->layout. Returns false if one is not in normal form. */
bool analyses_build(struct analyses *analyses, struct simd *simd);

/* Does the same, but takes the shapes of some of the kernel's instructions from `assumed`. Only a cost model
 * may use the result. */
bool analyses_estimate(struct analyses *analyses, struct simd *simd, const struct map *assumed);

struct shape shape_of(const struct analysis *analysis, LLVMValueRef value);

/* The transfer function: returns the shape of an instruction other than a phi from the shapes of its
 * operands, and stores the rule by which its base is computed. */
struct shape shape_transfer(const struct analysis *analysis, LLVMValueRef instruction, enum shape_rule *rule);

/* Returns the most precise shape that is true of a value which is `a` in all lanes or `b` in all lanes. */
struct shape shape_join(struct shape a, struct shape b);

/* Tells whether vectors at the edge of a group may lack columns (axis 0) or rows (axis 1). */
bool layout_is_ragged(const struct simd *simd, unsigned axis);

/* Tells whether a node may run with inactive lanes. */
bool analysis_is_masked(const struct analysis *analysis, const struct flow_node *node);

/* Tells whether an instruction is a getelementptr whose operand and result both lie in a small object.
 * That needs `inbounds`: LLVM splits p[a - b] into two steps without it, and the first may point anywhere. */
static inline bool indexes_small_object(const struct analysis *analysis, LLVMValueRef instruction)
{
    return LLVMIsAGetElementPtrInst(instruction) && LLVMIsInBounds(instruction) &&
           shape_of(analysis, LLVMGetOperand(instruction, 0)).small;
}

static inline bool shape_is_uniform(struct shape shape)
{
    return shape.kind == SHAPE_AFFINE && !shape.stride && !shape.by_row;
}

/* Returns the span: the value in the last column minus that in the first. */
static inline int64_t shape_span(const struct simd *simd, struct shape shape)
{
    return shape.stride * (int64_t)(simd->layout.columns - 1);
}

/* Returns the column bits: a mask of low bits that are zero in the base, and that can hold the whole span.
 * Returns 0 if there is no such mask. If there is one, adding column * stride never carries out of it, so
 * all columns agree in all higher bits. */
static inline uint64_t shape_column_bits(const struct simd *simd, struct shape shape)
{
    uint64_t bits = power_of_two_ceiling(shape_span(simd, shape) + 1) - 1;
    return shape.stride > 0 && !(bits >> shape.alignment) ? bits : 0;
}
