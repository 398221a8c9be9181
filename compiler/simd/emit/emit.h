/* Emits, for a function that runs one work-item, a new one that runs a vector of them. */
#pragma once

#include "compiler/explanation.h"
#include "compiler/simd/analysis/shape.h"

/* What stands for one scalar value in the new function. */
struct value {
    LLVMValueRef source;
    struct shape shape;
    LLVMValueRef bases[SIMD_MAX_ROWS]; /* unless it is varying; one for each row, alike if it is not by_row */
    LLVMValueRef guard;                /* if it is likely */
    LLVMValueRef vector; /* unless it is varying, built when first needed, at the end of `home` */
    LLVMBasicBlockRef home;
};

struct emitter {
    struct simd *simd;
    LLVMBuilderRef builder;
    const struct analyses *analyses;
    const struct analysis *analysis;
    const struct map *functions; /* from scalar to vector function */
    unsigned width;
    struct map values;
    struct map phis;     /* to their variables */
    LLVMValueRef mask;   /* the active lanes; never poison */
    LLVMValueRef result; /* a variable, if the function returns a value */
    bool cold;           /* a path that is rarely taken is being built */
};

/* ---- Values and masks: value.c ---- */

/* A scalar becomes a vector, and a vector an array of its components or, in a packed kernel, a longer vector.
 * Aggregates keep their form. */
LLVMTypeRef widen_type(const struct emitter *emitter, LLVMTypeRef type);

/* Records a new form of `source`, which is complete at the builder's position. */
struct value *value_define(struct emitter *emitter, LLVMValueRef source);
struct value *value_of(struct emitter *emitter, LLVMValueRef source);
LLVMValueRef vector_of(struct emitter *emitter, LLVMValueRef source);
LLVMTypeRef base_type(const struct emitter *emitter, LLVMValueRef source);

static inline unsigned row_count(const struct emitter *emitter, struct shape shape)
{
    return shape.by_row ? emitter->simd->layout.rows : 1;
}

/* Gives the rows that have no base of their own that of row 0. */
void value_fill_rows(const struct emitter *emitter, struct value *value);

/* A widened value with the same scalar in all lanes, or with one for each row. */
LLVMValueRef build_splat(struct emitter *emitter, LLVMValueRef scalar);
LLVMValueRef build_from_rows(struct emitter *emitter, const LLVMValueRef *scalars, unsigned count);

/* An index of -1 gives any value. */
LLVMValueRef build_shuffle(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b, const int *indices,
                           unsigned count);

/* Joins vectors of one type, and pads the result to a power of two of them. */
LLVMValueRef build_concatenation(struct emitter *emitter, const LLVMValueRef *parts, unsigned count);

/* A select between widened values of any type. */
LLVMValueRef build_blend(struct emitter *emitter, LLVMValueRef condition, LLVMValueRef a, LLVMValueRef b);

/* Lane `lane` of a value that was widened from `type`. */
LLVMValueRef build_lane(struct emitter *emitter, LLVMValueRef widened, LLVMTypeRef type, LLVMValueRef lane);

LLVMValueRef mask_full(const struct emitter *emitter);
LLVMValueRef mask_bits(struct emitter *emitter, LLVMValueRef mask); /* an integer as wide as the vector */
LLVMValueRef mask_any(struct emitter *emitter, LLVMValueRef mask);
LLVMValueRef mask_all(struct emitter *emitter, LLVMValueRef mask);

/* `condition` may be poison where `mask` is false. */
LLVMValueRef mask_and(struct emitter *emitter, LLVMValueRef mask, LLVMValueRef condition);

static inline bool mask_is_full(const struct emitter *emitter)
{
    return emitter->mask == mask_full(emitter);
}

/* Two ways to one result, the first of them expected. */
struct fork {
    LLVMBasicBlockRef other, after, from;
    LLVMValueRef first_result;
    bool was_cold;
};

struct fork fork_open(struct emitter *emitter, LLVMValueRef condition);
void fork_switch(struct emitter *emitter, struct fork *fork, LLVMValueRef result);
LLVMValueRef fork_close(struct emitter *emitter, struct fork *fork, LLVMValueRef result);

/* ---- Components and pieces: transpose.c ---- */

enum { MAX_COMPONENTS = 64 };

void transpose_to_components(struct emitter *emitter, const LLVMValueRef *pieces, unsigned count,
                             LLVMValueRef *components);
void transpose_to_pieces(struct emitter *emitter, const LLVMValueRef *components, unsigned count,
                         LLVMValueRef *pieces);

/* To and from the widened value of a scalar or vector type. */
LLVMValueRef build_component(struct emitter *emitter, LLVMValueRef widened, unsigned index);
LLVMValueRef build_from_components(struct emitter *emitter, LLVMTypeRef type, const LLVMValueRef *components);
void build_pieces(struct emitter *emitter, LLVMValueRef widened, LLVMValueRef *pieces);
LLVMValueRef build_from_pieces(struct emitter *emitter, LLVMTypeRef type, const LLVMValueRef *pieces);

LLVMValueRef build_slice(struct emitter *emitter, LLVMValueRef vector, unsigned first, unsigned length);

/* The lanes of a vector as scalars. Loading them from a copy is cheaper than extracting them. Load each
 * just before its use: all at once would not fit in the registers. */
LLVMValueRef build_copy_of_lanes(struct emitter *emitter, LLVMValueRef vector);
LLVMValueRef build_lane_of_copy(struct emitter *emitter, LLVMValueRef copy, unsigned lane);

/* Each element `each` times, and all of that `whole` times. */
LLVMValueRef build_repeated(struct emitter *emitter, LLVMValueRef vector, unsigned each, unsigned whole);

/* ---- Instructions ---- */

/* control.c: the whole body, for the lanes of emitter->mask. */
void emit_control(struct emitter *emitter);

/* phis.c. A block's phis are reset in its dominator and written on each edge to it; with a mask, the other
 * lanes keep what they have. */
void phis_reset(struct emitter *emitter, LLVMBasicBlockRef block);
void phis_write(struct emitter *emitter, LLVMBasicBlockRef from, LLVMBasicBlockRef to, LLVMValueRef mask);
void phi_read(struct emitter *emitter, LLVMValueRef phi);

/* emit.c: anything but a phi or a terminator. */
void emit_instruction(struct emitter *emitter, LLVMValueRef instruction);

/* affine.c: the bases and guard of an instruction that is not varying and touches no memory. */
void emit_affine(struct emitter *emitter, LLVMValueRef instruction, struct value *value);

/* A copy of an instruction on the bases of one row. */
LLVMValueRef emit_for_row(struct emitter *emitter, LLVMValueRef instruction, unsigned row);

/* widen.c: an instruction that only computes, on the vectors of its operands. */
LLVMValueRef emit_widened(struct emitter *emitter, LLVMValueRef instruction);

/* divide.c: an integer division or remainder of these vectors. */
LLVMValueRef emit_division(struct emitter *emitter, LLVMValueRef division, LLVMValueRef a, LLVMValueRef b);

/* intrinsics.c: NULL if the call has no vector form. */
LLVMValueRef emit_intrinsic(struct emitter *emitter, LLVMValueRef call);

/* A bitcast from one scalar or vector type to another, on a widened value. */
LLVMValueRef build_bit_cast(struct emitter *emitter, LLVMValueRef widened, LLVMTypeRef from, LLVMTypeRef to);

/* lanes.c: any instruction, in straight code for all lanes, or in a loop over the active ones, of which there
 * must be one. Both return NULL if nothing uses the result. */
LLVMValueRef emit_in_every_lane(struct emitter *emitter, LLVMValueRef instruction);
LLVMValueRef emit_lane_by_lane(struct emitter *emitter, LLVMValueRef instruction);

/* memory.c */
void emit_row_load(struct emitter *emitter, LLVMValueRef load, struct value *value);
LLVMValueRef emit_access(struct emitter *emitter, LLVMValueRef load_or_store);

/* Whether an instruction must not run with an empty mask. */
bool needs_active_lane(const struct analysis *analysis, LLVMValueRef instruction);

/* atomics.c */
LLVMValueRef emit_atomic_update(struct emitter *emitter, LLVMValueRef update);

/* sub_groups.c: returns the base if the result is uniform, otherwise the vector. */
LLVMValueRef emit_sub_group_primitive(struct emitter *emitter, LLVMValueRef call);
