/* Control flow as the vectoriser walks it: one acyclic graph for the function and one for the body of each
 * loop, in which an inner loop is a single node. */
#pragma once

#include "compiler/ir/cfg.h"

struct flow_node {
    struct cfg_block *block;  /* for an inner loop, its header; NULL for the end of the level */
    struct flow_level *level; /* that it is in */
    struct flow_level *inner; /* the loop that it stands for, or NULL */
    unsigned index;           /* in its level, where every edge goes forwards */
    unsigned last_dominated;  /* it dominates the nodes [index, last_dominated] */
    struct flow_node *dominator;
    struct flow_node *successors[2]; /* a return, a back edge and an exit all lead to the level's end */
    unsigned successor_count;

    bool diverges;     /* lanes may take different ways from here */
    bool is_join;      /* lanes that parted may arrive here by different edges */
    bool has_own_mask; /* it may run with fewer lanes than its dominator did */
    bool follows_divergent_loop;

    const void *label; /* scratch for flow_diverge */
};

struct flow_level {
    struct cfg_loop *loop;           /* NULL for the function */
    ARRAY(struct flow_node *) nodes; /* the last is the end */
    struct cfg_block *exit;          /* where the loop is left for, or NULL */
    struct flow_node *node;          /* that stands for it in the level above */
    bool diverges;                   /* lanes may leave it in different rounds, or by different edges */
};

struct flow {
    struct cfg cfg;
    struct flow_level *top;
    struct flow_node **nodes; /* by the index of the block */
};

/* Returns false unless the function is in the vectoriser's normal form: two-way branches only, and loops with
 * one entry, one latch and at most one exit block, which nothing else leads to. */
bool flow_build(struct flow *flow, struct arena *arena, LLVMValueRef function);

/* Records that the branch of a node diverges, and what follows from that. */
void flow_diverge(struct flow *flow, struct flow_node *node);

static inline struct flow_node *flow_end(const struct flow_level *level)
{
    return level->nodes.items[level->nodes.count - 1];
}

static inline struct flow_node *flow_node_of(const struct flow *flow, const struct cfg_block *block)
{
    return flow->nodes[block->index];
}
