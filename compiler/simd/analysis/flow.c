/* Builds the levels of a function, and follows a divergent branch to where its lanes reconverge. */
#include "compiler/simd/analysis/flow.h"
#include "base/assert.h"

static struct flow_node *add_node(struct arena *arena, struct flow_level *level, struct cfg_block *block)
{
    struct flow_node *node = ARENA_NEW(arena, struct flow_node, 1);
    *node = (struct flow_node){
        .block = block, .level = level, .index = level->nodes.count, .last_dominated = level->nodes.count};
    ARRAY_PUSH(arena, level->nodes, node);
    return node;
}

static struct flow_level *level_of(const struct flow *flow, const struct cfg_loop *loop)
{
    return loop ? flow_node_of(flow, loop->header)->level : flow->top;
}

/* Returns the node of `level` that contains `block`, or NULL if the block is outside the level. */
static struct flow_node *seen_from(const struct flow *flow, const struct flow_level *level,
                                   const struct cfg_block *block)
{
    struct flow_node *node = flow_node_of(flow, block);
    while (node && node->level != level)
        node = node->level->node;
    return node;
}

/* Sets the successors of a block's node. Like the next two functions, it fails if not given normal form. */
static bool link_block(const struct flow *flow, struct flow_node *node)
{
    struct flow_level *level = node->level;
    cfg_blocks targets = node->block->edges[CFG_FORWARD];
    if (targets.count && !LLVMIsABranchInst(LLVMGetBasicBlockTerminator(node->block->ir)))
        return false;

    node->successors[0] = flow_end(level);
    node->successor_count = MAX(targets.count, 1);
    for (size_t i = 0; i < targets.count; i++) {
        struct flow_node *target = seen_from(flow, level, targets.items[i]);
        if (!target) {
            if ((level->exit && level->exit != targets.items[i]) ||
                targets.items[i]->loop != level->loop->parent)
                return false;
            level->exit = targets.items[i];
        }
        node->successors[i] = !target || !target->index ? flow_end(level) : target;
        if (node->successors[i]->index <= node->index)
            return false;
    }
    return true;
}

static bool link_loop(const struct flow *flow, struct flow_node *node)
{
    const struct flow_level *inner = node->inner;
    cfg_blocks entries = node->block->edges[CFG_BACKWARD];
    if (entries.count != 2)
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        struct cfg_block *source = entries.items[i];
        if (!cfg_loop_contains(inner->loop, source) && source->edges[CFG_FORWARD].count != 1)
            return false;
    }
    for (size_t i = 0; inner->exit && i < inner->exit->edges[CFG_BACKWARD].count; i++)
        if (inner->exit->edges[CFG_BACKWARD].items[i]->loop != inner->loop)
            return false;

    node->successor_count = 1;
    node->successors[0] = inner->exit ? flow_node_of(flow, inner->exit) : flow_end(node->level);
    return true;
}

static bool link_level(const struct flow *flow, struct arena *arena, struct flow_level *level)
{
    add_node(arena, level, NULL);
    for (size_t i = level->nodes.count - 1; i-- > 0;) {
        struct flow_node *node = level->nodes.items[i];
        if (node->inner ? !link_level(flow, arena, node->inner) || !link_loop(flow, node)
                        : !link_block(flow, node))
            return false;
        if (i) {
            node->dominator = seen_from(flow, level, node->block->dominator[CFG_FORWARD]);
            node->dominator->last_dominated = MAX(node->dominator->last_dominated, node->last_dominated);
        }
    }
    return true;
}

bool flow_build(struct flow *flow, struct arena *arena, LLVMValueRef function)
{
    cfg_build(&flow->cfg, arena, function);
    flow->top = ARENA_NEW(arena, struct flow_level, 1);
    flow->nodes = ARENA_NEW(arena, struct flow_node *, flow->cfg.blocks.count);

    for (size_t i = 0; i < flow->cfg.blocks.count; i++) {
        struct cfg_block *block = flow->cfg.blocks.items[i];
        struct flow_level *level = NULL;
        if (block->loop && block->loop->header == block) {
            level = ARENA_NEW(arena, struct flow_level, 1);
            level->loop = block->loop;
            level->node = add_node(arena, level_of(flow, block->loop->parent), block);
            level->node->inner = level;
        } else {
            level = level_of(flow, block->loop);
        }
        flow->nodes[i] = add_node(arena, level, block);
    }
    return link_level(flow, arena, flow->top);
}

/* Passes a label to a node. Each successor of the divergent branch starts with its own label, so a node
 * that gets two labels is a join, and passes on a new one. Returns whether the node had no label before. */
static bool reach(struct flow_node *node, const void *label)
{
    if (!node->label) {
        node->label = label;
        return true;
    }
    if (node->label != label) {
        node->is_join = true;
        node->label = node;
    }
    return false;
}

void flow_diverge(struct flow *flow, struct flow_node *node)
{
    struct flow_level *level = node->level;
    node->diverges = true;
    WEFT_ASSERT(node->successor_count == 2);

    /* `open` counts the labelled nodes ahead. When only one is left, all lanes reconverge there. */
    unsigned open = 0;
    for (unsigned i = 0; i < 2; i++)
        if (reach(node->successors[i], &node->successors[i]))
            open++;

    for (size_t i = node->index + 1; i < level->nodes.count; i++) {
        struct flow_node *next = level->nodes.items[i];
        const void *label = next->label;
        next->label = NULL;
        if (!label)
            continue;
        if (!--open) {
            if (next->block)
                return;
            break;
        }
        next->has_own_mask |= next->dominator->index <= node->index;
        for (unsigned j = 0; j < next->successor_count; j++)
            if (reach(next->successors[j], label))
                open++;
    }

    level->diverges = true;
    if (level->exit)
        flow_node_of(flow, level->exit)->follows_divergent_loop = true;
}
