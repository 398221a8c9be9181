/* Control-flow graphs. Dominators follow Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". */
#include "compiler/ir/cfg.h"

#include "compiler/ir/ir.h"

#include <limits.h>

static struct cfg_block *find_or_add(struct cfg *cfg, struct arena *arena, LLVMBasicBlockRef ir,
                                     cfg_blocks *all)
{
    struct cfg_block *block = cfg_find(cfg, ir);
    if (!block) {
        block = ARENA_NEW(arena, struct cfg_block, 1);
        block->ir = ir;
        map_put(&cfg->by_ir, ir, block);
        ARRAY_PUSH(arena, *all, block);
    }
    return block;
}

static void connect(struct arena *arena, struct cfg_block *from, struct cfg_block *to)
{
    ARRAY_PUSH(arena, from->edges[CFG_FORWARD], to);
    ARRAY_PUSH(arena, to->edges[CFG_BACKWARD], from);
}

/* Sets the rank of each block that `root` reaches, and returns those blocks in reverse post-order. `most`
 * bounds their number. */
static cfg_blocks rank_blocks(struct arena *arena, struct cfg_block *root, enum cfg_direction direction,
                              size_t most)
{
    struct visit {
        struct cfg_block *block;
        size_t edges_left;
    } *stack = ARENA_NEW(arena, struct visit, most);
    struct cfg_block **end = ARENA_NEW(arena, struct cfg_block *, most) + most, **first = end;

    size_t depth = 0;
    stack[depth++] = (struct visit){root, root->edges[direction].count};
    root->rank[direction] = UINT_MAX;
    while (depth) {
        struct visit *top = &stack[depth - 1];
        if (!top->edges_left) {
            *--first = stack[--depth].block;
            continue;
        }
        struct cfg_block *next = top->block->edges[direction].items[--top->edges_left];
        if (!next->rank[direction]) {
            next->rank[direction] = UINT_MAX;
            stack[depth++] = (struct visit){next, next->edges[direction].count};
        }
    }
    cfg_blocks order = {first, end - first, end - first};
    for (size_t i = 0; i < order.count; i++)
        order.items[i]->rank[direction] = i + 1;
    return order;
}

static struct cfg_block *common_dominator(struct cfg_block *a, struct cfg_block *b,
                                          enum cfg_direction direction)
{
    while (a != b) {
        if (a->rank[direction] > b->rank[direction])
            a = a->dominator[direction];
        else
            b = b->dominator[direction];
    }
    return a;
}

/* Finds the immediate dominators of blocks in reverse post-order. The root becomes its own dominator. */
static void find_dominators(cfg_blocks order, enum cfg_direction direction)
{
    order.items[0]->dominator[direction] = order.items[0];
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 1; i < order.count; i++) {
            struct cfg_block *block = order.items[i], *dominator = NULL;
            cfg_blocks sources = block->edges[!direction];
            for (size_t j = 0; j < sources.count; j++) {
                struct cfg_block *source = sources.items[j];
                if (source->dominator[direction])
                    dominator = dominator ? common_dominator(dominator, source, direction) : source;
            }
            changed |= dominator != block->dominator[direction];
            block->dominator[direction] = dominator;
        }
    }
}

/* Post-dominators are the dominators of the reversed graph, from a temporary block that follows every
 * exit. */
static void find_post_dominators(struct arena *arena, cfg_blocks all)
{
    struct cfg_block end = {0};
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i]->edges[CFG_FORWARD].count)
            connect(arena, all.items[i], &end);
    find_dominators(rank_blocks(arena, &end, CFG_BACKWARD, all.count + 1), CFG_BACKWARD);

    for (size_t i = 0; i < end.edges[CFG_BACKWARD].count; i++)
        end.edges[CFG_BACKWARD].items[i]->edges[CFG_FORWARD].count = 0;
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i]->dominator[CFG_BACKWARD] == &end)
            all.items[i]->dominator[CFG_BACKWARD] = NULL;
}

/* Numbers the blocks in pre-order of the dominator tree, which makes cfg_dominates two comparisons. */
static void order_by_dominance(struct cfg *cfg, struct arena *arena, cfg_blocks order)
{
    /* Until the last loop below, last_dominated holds the number of a block's descendants in the tree. */
    for (size_t i = order.count - 1; i > 0; i--)
        order.items[i]->dominator[CFG_FORWARD]->last_dominated += order.items[i]->last_dominated + 1;
    for (size_t i = 1; i < order.count; i++)
        ARRAY_PUSH(arena, order.items[i]->dominator[CFG_FORWARD]->dominated, order.items[i]);

    cfg->blocks = (cfg_blocks){ARENA_NEW(arena, struct cfg_block *, order.count), order.count, order.count};
    for (size_t i = 0; i < order.count; i++) {
        struct cfg_block *block = order.items[i];
        unsigned next = block->index + 1;
        for (size_t j = 0; j < block->dominated.count; j++) {
            block->dominated.items[j]->index = next;
            next += block->dominated.items[j]->last_dominated + 1;
        }
        block->last_dominated += block->index;
        cfg->blocks.items[block->index] = block;
    }
    order.items[0]->dominator[CFG_FORWARD] = NULL;
}

/* Finds the loop that `header` heads, if any, by walking back from its latches. Inner loops are known
 * already, and each is crossed in one step. */
static void find_loop(struct arena *arena, struct cfg_block *header, cfg_blocks *work)
{
    cfg_blocks sources = header->edges[CFG_BACKWARD];
    for (size_t i = 0; i < sources.count; i++)
        if (cfg_dominates(header, sources.items[i]))
            ARRAY_PUSH(arena, *work, sources.items[i]);
    if (!work->count)
        return;

    struct cfg_loop *loop = header->loop = ARENA_NEW(arena, struct cfg_loop, 1);
    loop->header = header;
    while (work->count) {
        struct cfg_block *block = work->items[--work->count];
        struct cfg_loop *outermost = block->loop;
        while (outermost && outermost->parent)
            outermost = outermost->parent;
        if (outermost == loop)
            continue;
        if (outermost) {
            outermost->parent = loop;
            block = outermost->header;
        } else {
            block->loop = loop;
        }
        for (size_t i = 0; i < block->edges[CFG_BACKWARD].count; i++)
            ARRAY_PUSH(arena, *work, block->edges[CFG_BACKWARD].items[i]);
    }
}

static void find_loops(struct cfg *cfg, struct arena *arena)
{
    cfg_blocks work = {0};
    for (size_t i = cfg->blocks.count; i-- > 0;)
        find_loop(arena, cfg->blocks.items[i], &work);
    for (size_t i = 0; i < cfg->blocks.count; i++) {
        struct cfg_loop *loop = cfg->blocks.items[i]->loop;
        if (loop)
            loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
    }
}

void cfg_build(struct cfg *cfg, struct arena *arena, LLVMValueRef function)
{
    *cfg = (struct cfg){.by_ir.arena = arena};
    cfg_blocks all = {0};
    struct cfg_block *entry = find_or_add(cfg, arena, LLVMGetEntryBasicBlock(function), &all);
    for (size_t i = 0; i < all.count; i++) {
        struct cfg_block *block = all.items[i];
        LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block->ir);
        for (unsigned j = 0; j < LLVMGetNumSuccessors(terminator); j++)
            connect(arena, block, find_or_add(cfg, arena, LLVMGetSuccessor(terminator, j), &all));
    }

    cfg_blocks order = rank_blocks(arena, entry, CFG_FORWARD, all.count);
    find_dominators(order, CFG_FORWARD);
    find_post_dominators(arena, all);
    order_by_dominance(cfg, arena, order);
    find_loops(cfg, arena);
}

bool cfg_loop_contains(const struct cfg_loop *loop, const struct cfg_block *block)
{
    const struct cfg_loop *inner = block->loop;
    while (inner && inner != loop)
        inner = inner->parent;
    return inner == loop;
}

LLVMBasicBlockRef cfg_split_before(LLVMValueRef instruction)
{
    LLVMContextRef context = LLVMGetValueContext(instruction);
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(context, tail, "");

    for (LLVMUseRef use; (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(tail)));) {
        LLVMValueRef branch = LLVMGetUser(use);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            if (LLVMGetSuccessor(branch, i) == tail)
                LLVMSetSuccessor(branch, i, head);
    }

    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, head);
    for (LLVMValueRef moved; (moved = LLVMGetFirstInstruction(tail)) != instruction;) {
        LLVMInstructionRemoveFromParent(moved);
        LLVMInsertIntoBuilder(builder, moved);
    }
    LLVMDisposeBuilder(builder);
    return head;
}
