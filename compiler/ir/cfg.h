/* A function's control-flow graph with its dominators and loops, which LLVM's C interface does not offer.
 * The graph is a snapshot: build it again after changing the function's branches. */
#pragma once

#include "base/map.h"

#include <llvm-c/Core.h>

enum cfg_direction { CFG_FORWARD, CFG_BACKWARD };

typedef ARRAY(struct cfg_block *) cfg_blocks;

struct cfg_block {
    LLVMBasicBlockRef ir;
    cfg_blocks edges[2];            /* successors, in the terminator's order; predecessors */
    struct cfg_block *dominator[2]; /* the immediate dominator; the immediate post-dominator, or NULL */
    unsigned rank[2];               /* in reverse post-order, from 1; 0 if that direction does not get here */
    cfg_blocks dominated;           /* the children in the dominator tree, by rank */
    unsigned index, last_dominated; /* it dominates cfg.blocks[index ... last_dominated] */
    struct cfg_loop *loop;          /* the innermost */
};

struct cfg_loop {
    struct cfg_block *header;
    struct cfg_loop *parent;
    unsigned depth; /* 1 for an outermost loop */
};

struct cfg {
    /* The reachable blocks in pre-order of the dominator tree. If all loops have one entry, only their back
     * edges point backwards in this order. */
    cfg_blocks blocks;
    struct map by_ir;
};

void cfg_build(struct cfg *cfg, struct arena *arena, LLVMValueRef function);

/* Returns a block's node, or NULL if the block is unreachable. */
static inline struct cfg_block *cfg_find(const struct cfg *cfg, LLVMBasicBlockRef block)
{
    return map_get(&cfg->by_ir, block);
}

static inline bool cfg_dominates(const struct cfg_block *above, const struct cfg_block *below)
{
    return above->index <= below->index && below->index <= above->last_dominated;
}

static inline unsigned cfg_loop_depth(const struct cfg_block *block)
{
    return block->loop ? block->loop->depth : 0;
}

bool cfg_loop_contains(const struct cfg_loop *loop, const struct cfg_block *block);

/* Moves what comes before `instruction` into a new block, which takes over the predecessors and is returned
 * without a terminator. `instruction` is not a phi. */
LLVMBasicBlockRef cfg_split_before(LLVMValueRef instruction);
