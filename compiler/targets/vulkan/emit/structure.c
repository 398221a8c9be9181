/* Arranges a function's blocks as nested selections and loops, along its dominator tree. This follows Ramsey,
 * "Beyond Relooper", except that SPIR-V cannot leave several constructs at once.
 *
 * A block with one way in goes into the arm of the branch that leads to it. Any other block follows the
 * construct of its dominator, and the blocks at which a loop is left follow that loop. No code is copied, and
 * work-items reconverge at the first block that their paths have in common.
 *
 * A jump out of the innermost loop is a break. Otherwise a jump runs off the end of every construct around it
 * until it comes to its target. The blocks that it passes on the way are guarded by flags.
 *
 *     if (a || b) x(); else y();    =>    if (a) to_x = 1; else if (b) to_x = 1; else y();  if (to_x) x(); */
#include "compiler/targets/vulkan/emit/structure.h"

/* SPIR-V allows 1023 levels, and drivers recurse over them. Deeper blocks follow each other, guarded by
 * flags. */
enum { DEEPEST_NESTING = 100 };

/* A block with the arms of its branch, or a whole loop; and the blocks that follow that. */
struct construct {
    struct construct *outer;
    unsigned depth;
    bool is_loop_body;
    ARRAY(struct node *) followers; /* in reverse post-order */
};

struct node {
    const struct cfg_block *block;
    struct construct own, loop; /* The second is used only by the header of a loop. */
    struct label start, repeat; /* Likewise; `repeat` is at the end of the loop's body. */
    bool is_in_arm;
};

struct builder {
    struct structure *structure;
    struct arena *arena;
    struct node *nodes; /* by index */
    size_t break_count; /* of the innermost loop */
};

/* ---- Where each block goes ---- */

static bool is_header(const struct cfg_block *block)
{
    return block->loop && block->loop->header == block;
}

static bool leaves_loop(const struct cfg_block *from, const struct cfg_block *to)
{
    return from->loop && !cfg_loop_contains(from->loop, to);
}

static bool has_one_way_in(const struct cfg_block *block)
{
    const struct cfg_block *dominator = block->dominator[CFG_FORWARD];
    for (size_t i = 0; i < block->edges[CFG_BACKWARD].count; i++) {
        const struct cfg_block *source = block->edges[CFG_BACKWARD].items[i];
        if (source != dominator && !cfg_dominates(block, source))
            return false;
    }
    return true;
}

static bool has_two_ways_out(const struct cfg_block *block)
{
    return block->edges[CFG_FORWARD].count == 2 &&
           block->edges[CFG_FORWARD].items[0] != block->edges[CFG_FORWARD].items[1];
}

/* Whether the arm for one successor of a block ends in a break or a return, so that no `else` is needed. */
static bool arm_exits(const struct cfg_block *block, unsigned index)
{
    const struct cfg_block *target = block->edges[CFG_FORWARD].items[index];
    return leaves_loop(block, target) || (!target->edges[CFG_FORWARD].count && has_one_way_in(target));
}

static bool is_nested_deeper(const struct node *node)
{
    const struct cfg_block *block = node->block, *dominator = block->dominator[CFG_FORWARD];
    if (dominator->dominator[CFG_BACKWARD] == block)
        return false;
    return !node->is_in_arm || (has_two_ways_out(dominator) &&
                                !arm_exits(dominator, dominator->edges[CFG_FORWARD].items[0] == block));
}

static void assign(struct builder *builder, struct node *node)
{
    const struct cfg_block *block = node->block, *dominator = block->dominator[CFG_FORWARD];
    const struct cfg_loop *around = is_header(block) ? block->loop->parent : block->loop,
                          *left = dominator->loop;
    while (left != around && left->parent != around)
        left = left->parent;
    struct construct *outer =
        left == around ? &builder->nodes[dominator->index].own : &builder->nodes[left->header->index].loop;
    node->is_in_arm = left == around && has_one_way_in(block);
    while (outer->depth >= DEEPEST_NESTING && !outer->is_loop_body) {
        outer = outer->outer;
        node->is_in_arm = false;
    }
    if (!node->is_in_arm)
        ARRAY_PUSH(builder->arena, outer->followers, node);

    node->own = node->loop =
        (struct construct){.outer = outer, .depth = outer->depth + is_nested_deeper(node)};
    node->own.is_loop_body = is_header(block);
    node->own.depth += is_header(block);
}

/* ---- The steps ----
 *
 * Each function returns the number of jumps that run off the end of the steps that it adds. The recursion is
 * as deep as the dominator tree. */

static size_t place(struct builder *builder, struct node *node);

static void add(struct builder *builder, struct step step)
{
    ARRAY_PUSH(builder->arena, builder->structure->steps, step);
}

static size_t follow_edge(struct builder *builder, const struct cfg_block *from, unsigned index)
{
    const struct cfg_block *to = from->edges[CFG_FORWARD].items[index];
    struct node *target = &builder->nodes[to->index];
    struct label *label = cfg_dominates(to, from) ? &target->repeat : &target->start;
    add(builder, (struct step){STEP_EDGE, .block = from, .target = to, .label = label});
    if (label == &target->start && target->is_in_arm)
        return place(builder, target);
    label->jump_count++;
    if (!leaves_loop(from, to))
        return 1;
    add(builder, (struct step){.kind = STEP_BREAK});
    builder->break_count++;
    return 0;
}

static size_t place_branch(struct builder *builder, const struct cfg_block *block)
{
    if (!block->edges[CFG_FORWARD].count) {
        add(builder, (struct step){STEP_RETURN, .block = block});
        return 0;
    }
    if (!has_two_ways_out(block))
        return follow_edge(builder, block, 0);

    unsigned first = !arm_exits(block, 0) && arm_exits(block, 1);
    size_t start = builder->structure->steps.count;
    add(builder, (struct step){STEP_IF_BRANCHES, .block = block, .is_negated = first});
    size_t jumps = follow_edge(builder, block, first);
    if (!jumps) {
        add(builder, (struct step){.kind = STEP_END_IF});
        return follow_edge(builder, block, !first);
    }
    builder->structure->steps.items[start].has_else = true;
    add(builder, (struct step){.kind = STEP_ELSE});
    jumps += follow_edge(builder, block, !first);
    add(builder, (struct step){.kind = STEP_END_IF});
    return jumps;
}

static void clear_flags(struct builder *builder, const struct construct *construct)
{
    for (size_t i = 0; i < construct->followers.count; i++)
        add(builder, (struct step){STEP_CLEAR, .label = &construct->followers.items[i]->start});
}

static size_t place_followers(struct builder *builder, const struct construct *construct, size_t jumps)
{
    for (size_t i = 0; i < construct->followers.count; i++) {
        struct node *node = construct->followers.items[i];
        jumps -= node->start.jump_count;
        node->start.has_flag = jumps > 0;
        if (node->start.has_flag)
            add(builder, (struct step){STEP_IF_FLAG, .label = &node->start});
        jumps += place(builder, node);
        if (node->start.has_flag)
            add(builder, (struct step){.kind = STEP_END_IF});
    }
    return jumps;
}

static size_t place_block(struct builder *builder, struct node *node)
{
    add(builder, (struct step){STEP_BLOCK, .block = node->block});
    clear_flags(builder, &node->own);
    return place_followers(builder, &node->own, place_branch(builder, node->block));
}

/* A jump that has left an inner loop, and comes to the end of this one's body on its way out, breaks again.
 */
static size_t place_loop(struct builder *builder, struct node *header)
{
    size_t outer_breaks = builder->break_count;
    builder->break_count = 0;
    clear_flags(builder, &header->loop);
    add(builder, (struct step){STEP_LOOP, .block = header->block});
    add(builder, (struct step){STEP_CLEAR, .label = &header->repeat});
    size_t jumps = place_block(builder, header);
    jumps -= header->repeat.jump_count;
    header->repeat.has_flag = jumps > 0;
    if (header->repeat.has_flag) {
        add(builder, (struct step){STEP_IF_FLAG, .label = &header->repeat, .is_negated = true});
        add(builder, (struct step){.kind = STEP_BREAK});
        add(builder, (struct step){.kind = STEP_END_IF});
    }
    add(builder, (struct step){.kind = STEP_END_LOOP});
    jumps += builder->break_count;
    builder->break_count = outer_breaks;
    return place_followers(builder, &header->loop, jumps);
}

static size_t place(struct builder *builder, struct node *node)
{
    return is_header(node->block) ? place_loop(builder, node) : place_block(builder, node);
}

static void find_scopes(struct structure *structure, struct arena *arena)
{
    ARRAY(size_t) ends = {0};
    ARRAY_PUSH(arena, ends, structure->steps.count);
    structure->scopes = ARENA_NEW(arena, struct scope, structure->cfg.blocks.count);
    for (size_t i = structure->steps.count; i-- > 0;) {
        const struct step *step = &structure->steps.items[i];
        if (step->kind == STEP_BLOCK)
            structure->scopes[step->block->index] = (struct scope){i, ends.items[ends.count - 1]};
        if (step->kind == STEP_IF_BRANCHES || step->kind == STEP_IF_FLAG || step->kind == STEP_LOOP ||
            step->kind == STEP_ELSE)
            ends.count--;
        if (step->kind == STEP_END_IF || step->kind == STEP_END_LOOP || step->kind == STEP_ELSE)
            ARRAY_PUSH(arena, ends, i);
    }
}

void structure_build(struct structure *structure, struct arena *arena, LLVMValueRef function)
{
    *structure = (struct structure){0};
    cfg_build(&structure->cfg, arena, function);
    cfg_blocks blocks = structure->cfg.blocks;
    struct builder builder = {structure, arena, ARENA_NEW(arena, struct node, blocks.count), 0};
    struct node **by_rank = ARENA_NEW(arena, struct node *, blocks.count);
    for (size_t i = 0; i < blocks.count; i++) {
        builder.nodes[i].block = blocks.items[i];
        by_rank[blocks.items[i]->rank[CFG_FORWARD] - 1] = &builder.nodes[i];
    }
    for (size_t i = 1; i < blocks.count; i++)
        assign(&builder, by_rank[i]);
    place(&builder, &builder.nodes[0]);
    find_scopes(structure, arena);
}
