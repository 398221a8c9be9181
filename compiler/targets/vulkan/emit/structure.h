/* Arranges a function's blocks as the nested selections and loops that SPIR-V demands. */
#pragma once

#include "compiler/ir/cfg.h"

/* A place to which branches jump forwards. If some other jump passes over it, it has a flag, which tells
 * whether a work-item is on its way there. */
struct label {
    size_t jump_count;
    bool has_flag;
    uint32_t variable; /* for the emitter */
};

enum step_kind {
    STEP_BLOCK,  /* Runs `block` up to its terminator. */
    STEP_RETURN, /* Returns as `block` does. */
    STEP_EDGE,   /* Sets the phis of `target` for the edge from `block`, and the flag of `label` if there is
                    one. */
    STEP_CLEAR,  /* Clears the flag of `label` if there is one. */
    STEP_IF_BRANCHES, /* Starts a selection on the condition of `block`, or its opposite. */
    STEP_IF_FLAG,     /* Starts a selection on the flag of `label`, or its opposite. */
    STEP_ELSE,
    STEP_END_IF,
    STEP_LOOP, /* Starts the loop with the header `block`, which repeats until a STEP_BREAK. */
    STEP_BREAK,
    STEP_END_LOOP,
};

struct step {
    enum step_kind kind;
    const struct cfg_block *block, *target;
    struct label *label;
    bool is_negated, has_else;
};

/* The steps after `first` and before `end` can be reached only through step `first`. */
struct scope {
    size_t first, end;
};

struct structure {
    struct cfg cfg;
    ARRAY(struct step) steps;
    struct scope *scopes; /* of each block's STEP_BLOCK, by the block's index */
};

/* Expects reducible control flow without switches. */
void structure_build(struct structure *structure, struct arena *arena, LLVMValueRef function);
