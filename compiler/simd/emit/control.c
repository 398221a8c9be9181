/* Control flow, by partial linearisation (Moll and Hack, PLDI 2018). A uniform branch stays a branch. After a
 * divergent one both ways run under masks: a node goes on to the earliest of its successors and of the nodes
 * at which other lanes may be waiting. Masks and phis pass through variables, which mem2reg removes. */
#include "compiler/explain.h"
#include "compiler/simd/emit/emit.h"

#include <string.h>

/* Code that costs less runs whether or not any lane needs it. */
enum { SKIP_COST = 12 };

typedef ARRAY(const struct flow_node *) node_set; /* by index */

/* A node of the copy being emitted. */
struct place {
    LLVMBasicBlockRef block;
    node_set waiting;
    LLVMValueRef mask, mask_variable;
    const struct flow_node *unguarded; /* the nearest dominator that may run with an empty mask */
};

struct control {
    struct emitter *emitter;
    struct simd *simd;
    const struct flow *flow;
    struct map places;
};

static void emit_range(struct control *control, const struct flow_node *node);

static struct place *place_of(const struct control *control, const struct flow_node *node)
{
    return map_get(&control->places, node);
}

static bool node_dominates(const struct flow_node *above, const struct flow_node *below)
{
    return above->level == below->level && above->index <= below->index &&
           below->index <= above->last_dominated;
}

/* ---- Edges ---- */

static void set_add(struct arena *arena, node_set *set, const struct flow_node *node)
{
    size_t at = set->count;
    while (at && set->items[at - 1]->index > node->index)
        at--;
    if (at && set->items[at - 1] == node)
        return;
    ARRAY_PUSH(arena, *set, node);
    memmove(set->items + at + 1, set->items + at, (set->count - 1 - at) * sizeof(const struct flow_node *));
    set->items[at] = node;
}

/* The block of the earliest of `targets` and of the nodes that wait on `from`; the others now wait on that.
 */
static LLVMBasicBlockRef next_block(struct control *control, const struct flow_node *from,
                                    struct flow_node *const *targets, unsigned count)
{
    node_set waiting = place_of(control, from)->waiting;
    const struct flow_node *next = waiting.count ? waiting.items[0] : targets[0];
    for (unsigned i = 0; i < count; i++)
        next = targets[i]->index < next->index ? targets[i] : next;
    struct place *place = place_of(control, next);
    for (size_t i = 0; i < waiting.count + count; i++) {
        const struct flow_node *other = i < waiting.count ? waiting.items[i] : targets[i - waiting.count];
        if (other != next)
            set_add(control->simd->arena, &place->waiting, other);
    }
    return place->block;
}

static void add_lanes(struct control *control, const struct flow_node *target, LLVMValueRef mask)
{
    LLVMValueRef variable = place_of(control, target)->mask_variable;
    if (variable)
        LLVMBuildStore(control->simd->builder,
                       LLVMBuildOr(control->simd->builder, simd_read(control->simd, variable), mask, ""),
                       variable);
}

/* The end of a divergent loop's level collects the lanes that go round again. */
static void send_lanes(struct control *control, const struct flow_node *node, unsigned edge,
                       LLVMValueRef mask)
{
    const struct flow_node *target = node->successors[edge], *unguarded = place_of(control, node)->unguarded;
    const struct cfg_block *to = node->block->edges[CFG_FORWARD].items[edge];
    bool leaves = to == node->level->exit;
    bool blends = target->block ? target->is_join || (unguarded && !node_dominates(unguarded, target))
                                : leaves && node->level->diverges;
    phis_write(control->emitter, node->block->ir, to->ir, blends ? mask : NULL);
    if (!leaves)
        add_lanes(control, target, mask);
}

static void take_edge(struct control *control, const struct flow_node *node, unsigned edge)
{
    const struct flow_level *level = node->level;
    send_lanes(control, node, edge, control->emitter->mask);
    bool repeats = !node->successors[edge]->block && !level->diverges &&
                   node->block->edges[CFG_FORWARD].items[edge] != level->exit;
    LLVMBuildBr(control->simd->builder, repeats ? place_of(control, level->nodes.items[0])->block
                                                : next_block(control, node, &node->successors[edge], 1));
}

static void emit_terminator(struct control *control, const struct flow_node *node, LLVMValueRef terminator)
{
    struct emitter *emitter = control->emitter;
    LLVMBuilderRef builder = emitter->builder;
    if (!LLVMIsABranchInst(terminator)) {
        if (LLVMGetNumOperands(terminator))
            LLVMBuildStore(builder, vector_of(emitter, LLVMGetOperand(terminator, 0)), emitter->result);
        LLVMBuildBr(builder, next_block(control, node, node->successors, 1));
    } else if (node->successor_count == 1) {
        take_edge(control, node, 0);
    } else if (node->diverges) {
        bool ends_round = !node->successors[0]->block || !node->successors[1]->block;
        explain_remark(control->simd->job, terminator,
                       node->level->loop && ends_round ? REMARK_DIVERGENT_LOOP : REMARK_DIVERGENT_BRANCH, 0);
        LLVMValueRef condition = vector_of(emitter, LLVMGetCondition(terminator));
        send_lanes(control, node, 0, mask_and(emitter, emitter->mask, condition));
        send_lanes(control, node, 1, mask_and(emitter, emitter->mask, LLVMBuildNot(builder, condition, "")));
        LLVMBuildBr(builder, next_block(control, node, node->successors, 2));
    } else {
        LLVMValueRef condition = value_of(emitter, LLVMGetCondition(terminator))->bases[0];
        if (place_of(control, node)->unguarded)
            condition = LLVMBuildFreeze(builder, condition, "");
        LLVMBasicBlockRef ways[] = {simd_new_block(control->simd, ""), simd_new_block(control->simd, "")};
        unsigned weights = ir_metadata_kind(terminator, "prof");
        LLVMSetMetadata(LLVMBuildCondBr(builder, condition, ways[0], ways[1]), weights,
                        LLVMGetMetadata(terminator, weights));
        for (unsigned edge = 0; edge < 2; edge++) {
            LLVMPositionBuilderAtEnd(builder, ways[edge]);
            take_edge(control, node, edge);
        }
    }
}

/* ---- Nodes ---- */

static void open_place(struct control *control, const struct flow_node *node, bool has_own_mask)
{
    struct place *place = ARENA_NEW(control->simd->arena, struct place, 1);
    map_put(&control->places, node, place);
    place->block = simd_new_block(control->simd, "");
    place->mask = control->emitter->mask;
    if (has_own_mask) {
        LLVMTypeRef type = LLVMTypeOf(place->mask);
        place->mask_variable = simd_variable(control->simd, type);
        LLVMBuildStore(control->simd->builder, LLVMConstNull(type), place->mask_variable);
    }
}

static void emit_level(struct control *control, const struct flow_level *level)
{
    struct emitter *emitter = control->emitter;
    const struct flow_node *first = level->nodes.items[0], *end = flow_end(level);
    bool narrows = level->loop && level->diverges;
    open_place(control, first, narrows);
    add_lanes(control, first, emitter->mask);
    struct place *head = place_of(control, first);
    LLVMBuildBr(emitter->builder, head->block);

    LLVMPositionBuilderAtEnd(emitter->builder, head->block);
    emitter->mask = narrows ? simd_read(control->simd, head->mask_variable) : head->mask;
    open_place(control, end, narrows);
    emit_range(control, first);

    LLVMPositionBuilderAtEnd(emitter->builder, place_of(control, end)->block);
    if (narrows) {
        LLVMValueRef again = simd_read(control->simd, place_of(control, end)->mask_variable);
        LLVMBasicBlockRef after = simd_new_block(control->simd, "");
        LLVMBuildStore(emitter->builder, again, head->mask_variable);
        LLVMBuildCondBr(emitter->builder, mask_any(emitter, again), head->block, after);
        LLVMPositionBuilderAtEnd(emitter->builder, after);
    }
    emitter->mask = head->mask;
}

static void open_dominated_places(struct control *control, const struct flow_node *node)
{
    struct flow_node **nodes = node->level->nodes.items;
    for (unsigned i = node->index + 1; i <= node->last_dominated; i = nodes[i]->last_dominated + 1) {
        open_place(control, nodes[i], nodes[i]->has_own_mask);
        place_of(control, nodes[i])->unguarded = place_of(control, node)->unguarded;
        phis_reset(control->emitter, nodes[i]->block->ir);
    }
}

static void emit_node(struct control *control, const struct flow_node *node)
{
    struct emitter *emitter = control->emitter;
    if (node->inner) {
        open_dominated_places(control, node);
        emit_level(control, node->inner);
        add_lanes(control, node->successors[0], emitter->mask);
        LLVMBuildBr(emitter->builder, next_block(control, node, node->successors, 1));
        return;
    }
    FOR_EACH_INSTRUCTION (instruction, node->block->ir) {
        if (LLVMIsAPHINode(instruction))
            phi_read(emitter, instruction);
        else if (!LLVMIsATerminatorInst(instruction))
            emit_instruction(emitter, instruction);
    }
    open_dominated_places(control, node);
    emit_terminator(control, node, LLVMGetBasicBlockTerminator(node->block->ir));
}

static bool is_rare(const struct flow_node *node)
{
    cfg_blocks sources = node->block->edges[CFG_BACKWARD];
    return sources.count == 1 && simd_is_unlikely(sources.items[0]->ir, node->block->ir);
}

static bool is_worth_skipping(const struct control *control, const struct flow_node *node)
{
    unsigned cost = 0;
    for (unsigned i = node->index; i <= node->last_dominated; i++) {
        const struct flow_node *below = node->level->nodes.items[i];
        if (below->inner)
            return true;
        FOR_EACH_INSTRUCTION (instruction, below->block->ir) {
            cost += instruction_cost(instruction);
            if (cost > (is_rare(node) ? 0 : SKIP_COST) ||
                needs_active_lane(control->emitter->analysis, instruction))
                return true;
        }
    }
    return false;
}

/* Starts on a node that another has led to. */
static void enter_node(struct control *control, const struct flow_node *node)
{
    struct emitter *emitter = control->emitter;
    struct place *place = place_of(control, node);
    LLVMPositionBuilderAtEnd(emitter->builder, place->block);
    emitter->mask = place->mask_variable ? simd_read(control->simd, place->mask_variable) : place->mask;
    if (!place->mask_variable || !place->waiting.count)
        return;
    if (!is_worth_skipping(control, node)) {
        place->unguarded = node;
        return;
    }
    LLVMBasicBlockRef body = simd_new_block(control->simd, "");
    LLVMValueRef is_idle = LLVMBuildIsNull(emitter->builder, mask_bits(emitter, emitter->mask), "");
    LLVMValueRef branch =
        LLVMBuildCondBr(emitter->builder, is_idle, next_block(control, node, NULL, 0), body);
    if (is_rare(node))
        simd_expect(branch);
    LLVMPositionBuilderAtEnd(emitter->builder, body);
}

/* Emits a node, at the builder's position, and all that it dominates. */
static void emit_range(struct control *control, const struct flow_node *node)
{
    emit_node(control, node);
    for (unsigned i = node->index + 1; i <= node->last_dominated; i++) {
        const struct flow_node *next = node->level->nodes.items[i];
        enter_node(control, next);
        emit_node(control, next);
    }
}

void emit_control(struct emitter *emitter)
{
    struct arena *arena = emitter->simd->arena;
    struct control control = {emitter, emitter->simd, &emitter->analysis->flow, .places.arena = arena};
    emit_level(&control, control.flow->top);
}
