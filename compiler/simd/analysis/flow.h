/* Control flow as the vectoriser sees it. A function is a tree of levels: one acyclic graph for the
 * function and one for the body of each loop. In a level, an inner loop is a single node. */
#pragma once

#include "compiler/ir/cfg.h"

struct flow_node {
    struct cfg_block *block;  /* For an inner loop this is its header, and for a level's end NULL. */
    struct flow_level *level; /* The level that contains the node. */
    struct flow_level *inner; /* The loop that the node stands for, or NULL. */
    unsigned index;           /* The position in its level. Every edge leads to a higher index. */
    unsigned last_dominated;  /* The node dominates those in [index, last_dominated]. */
    struct flow_node *dominator;
    struct flow_node *successors[2]; /* Returns, back edges and loop exits lead to the level's end. */
    unsigned successor_count;

    bool diverges;     /* Lanes may take different successors. */
    bool is_join;      /* Lanes that diverged may arrive here by different edges. */
    bool has_own_mask; /* The node may run with fewer lanes than its dominator did. */
    /* The node is the exit block of a divergent loop. */
    bool follows_divergent_loop;

    const void *label; /* Only flow_diverge uses this, and leaves it NULL. */
};

struct flow_level {
    struct cfg_loop *loop;           /* This is NULL for the function's own level. */
    ARRAY(struct flow_node *) nodes; /* The last node is the end, which has no block. */
    struct cfg_block *exit;          /* The loop's exit block, or NULL. */
    struct flow_node *node;          /* The node that stands for the loop in the enclosing level. */
    bool diverges;                   /* Lanes may leave in different iterations, or by different edges. */
};

struct flow {
    struct cfg cfg;
    struct flow_level *top;
    struct flow_node **nodes; /* The node of each block, by the block's index. */
};

/* Builds the levels of a function. Returns false unless its control flow is in normal form:
 * - No terminator has successors, other than a branch with one or two.
 * - Each loop has one preheader, one latch and at most one exit block.
 * - A loop's exit block lies in the enclosing loop, and is reached only from the loop. */
bool flow_build(struct flow *flow, struct arena *arena, LLVMValueRef function);

/* Records that a node's branch diverges, and marks the joins, masks and divergent loop that result. */
void flow_diverge(struct flow *flow, struct flow_node *node);

static inline struct flow_node *flow_end(const struct flow_level *level)
{
    return level->nodes.items[level->nodes.count - 1];
}

static inline struct flow_node *flow_node_of(const struct flow *flow, const struct cfg_block *block)
{
    return flow->nodes[block->index];
}
