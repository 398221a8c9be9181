/* Emits control flow by partial linearisation (Moll and Hack, "Partial Control-Flow Linearization", PLDI
 * 2018). A uniform branch stays a branch. After a divergent one, both successors run under masks: each
 * node continues at the earliest of its successors and of the nodes at which other lanes may be waiting.
 * Masks and phis pass through variables, which mem2reg removes.
 *
 *     if (varying) a; else b;    =>    a under (mask & varying); b under (mask & ~varying) */
#include "compiler/pipeline/explain.h"
#include "compiler/simd/emit/emit.h"

#include <string.h>

/* Code up to this cost runs even if no lane is active, because a branch around it would cost more. */
enum { SKIP_COST = 12 };

/* These limit the cost of the code that is emitted a second time, without masks. */
enum { COPY_ALLOWANCE = 250, COPY_ALLOWANCE_WHEN_HOT = 3000, COPY_ALLOWANCE_FOR_SPILLS = 750 };

/* A store to a guarded address also has code for when the guard fails. */
enum { GUARDED_STORE_COST = 4 };

typedef ARRAY(const struct flow_node *) node_set; /* The nodes are sorted by index. */

/* The state of a node in the copy of it that is being emitted. */
struct node_state {
    LLVMBasicBlockRef block;
    /* The later nodes at which other lanes may be waiting while this one runs. */
    node_set waiting;
    LLVMValueRef mask, mask_variable;
    const struct flow_node *unguarded; /* The nearest dominator that may run with no active lane. */
};

struct control {
    struct emitter *emitter;
    struct simd *simd;
    const struct flow *flow;
    struct map states;
    unsigned allowance;
    bool has_extra_allowance; /* COPY_ALLOWANCE_FOR_SPILLS has been added. */
};

static void emit_range(struct control *control, const struct flow_node *node);
static void emit_copy_for_full_mask(struct control *control, const struct flow_node *node,
                                    LLVMValueRef is_full);

static struct node_state *state_of(const struct control *control, const struct flow_node *node)
{
    return map_get(&control->states, node);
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

/* Returns the block that runs after `from`: that of the earliest node among `targets` and those that are
 * waiting. The others become that node's waiting set. */
static LLVMBasicBlockRef next_block(struct control *control, const struct flow_node *from,
                                    struct flow_node *const *targets, unsigned count)
{
    node_set waiting = state_of(control, from)->waiting;
    const struct flow_node *next = waiting.count ? waiting.items[0] : targets[0];
    for (unsigned i = 0; i < count; i++)
        next = targets[i]->index < next->index ? targets[i] : next;
    struct node_state *state = state_of(control, next);
    for (size_t i = 0; i < waiting.count + count; i++) {
        const struct flow_node *other = i < waiting.count ? waiting.items[i] : targets[i - waiting.count];
        if (other != next)
            set_add(control->simd->arena, &state->waiting, other);
    }
    return state->block;
}

static void add_lanes(struct control *control, const struct flow_node *target, LLVMValueRef mask)
{
    LLVMValueRef variable = state_of(control, target)->mask_variable;
    if (variable)
        LLVMBuildStore(control->simd->builder,
                       LLVMBuildOr(control->simd->builder, simd_read(control->simd, variable), mask, ""),
                       variable);
}

/* Passes the lanes of `mask` along an edge: writes the target's phis, and adds the lanes to its mask. The
 * mask of a divergent loop's end node collects the lanes that start another iteration. */
static void send_lanes(struct control *control, const struct flow_node *node, unsigned edge,
                       LLVMValueRef mask)
{
    const struct flow_node *target = node->successors[edge], *unguarded = state_of(control, node)->unguarded;
    const struct cfg_block *to = node->block->edges[CFG_FORWARD].items[edge];
    bool leaves = to == node->level->exit;
    bool blends = target->block ? target->is_join || (unguarded && !node_dominates(unguarded, target))
                                : leaves && node->level->diverges;
    if (blends && leaves && phis_outgrow_registers(control->emitter, to->ir)) {
        struct diamond diamond = diamond_open(
            control->emitter, LLVMBuildNot(control->simd->builder, mask_any(control->emitter, mask), ""));
        diamond_switch(control->emitter, &diamond, NULL);
        phis_write(control->emitter, node->block->ir, to->ir, mask);
        diamond_close(control->emitter, &diamond, NULL);
    } else {
        phis_write(control->emitter, node->block->ir, to->ir, blends ? mask : NULL);
    }
    if (!leaves)
        add_lanes(control, target, mask);
}

static void take_edge(struct control *control, const struct flow_node *node, unsigned edge)
{
    const struct flow_level *level = node->level;
    send_lanes(control, node, edge, control->emitter->mask);
    bool repeats = !node->successors[edge]->block && !level->diverges &&
                   node->block->edges[CFG_FORWARD].items[edge] != level->exit;
    LLVMBuildBr(control->simd->builder, repeats ? state_of(control, level->nodes.items[0])->block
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
        bool ends_iteration = !node->successors[0]->block || !node->successors[1]->block;
        explain_remark(control->simd->job, terminator,
                       node->level->loop && ends_iteration ? REMARK_DIVERGENT_LOOP : REMARK_DIVERGENT_BRANCH,
                       0);
        LLVMValueRef condition = vector_of(emitter, LLVMGetCondition(terminator));
        send_lanes(control, node, 0, mask_and(emitter, emitter->mask, condition));
        send_lanes(control, node, 1, mask_and(emitter, emitter->mask, LLVMBuildNot(builder, condition, "")));
        LLVMBuildBr(builder, next_block(control, node, node->successors, 2));
    } else {
        LLVMValueRef condition = value_of(emitter, LLVMGetCondition(terminator))->bases[0];
        if (state_of(control, node)->unguarded)
            condition = LLVMBuildFreeze(builder, condition, "");
        LLVMBasicBlockRef arms[] = {simd_new_block(control->simd, ""), simd_new_block(control->simd, "")};
        unsigned weights = ir_metadata_kind(terminator, "prof");
        LLVMSetMetadata(LLVMBuildCondBr(builder, condition, arms[0], arms[1]), weights,
                        LLVMGetMetadata(terminator, weights));
        for (unsigned edge = 0; edge < 2; edge++) {
            LLVMPositionBuilderAtEnd(builder, arms[edge]);
            take_edge(control, node, edge);
        }
    }
}

/* ---- Nodes ---- */

static void open_node(struct control *control, const struct flow_node *node, bool has_own_mask)
{
    struct node_state *state = ARENA_NEW(control->simd->arena, struct node_state, 1);
    map_put(&control->states, node, state);
    state->block = simd_new_block(control->simd, "");
    state->mask = control->emitter->mask;
    if (has_own_mask) {
        LLVMTypeRef type = LLVMTypeOf(state->mask);
        state->mask_variable = simd_variable(control->simd, type);
        LLVMBuildStore(control->simd->builder, LLVMConstNull(type), state->mask_variable);
    }
}

/* Emits the function's body or one loop. A divergent loop repeats while any lane remains in it. */
static void emit_level(struct control *control, const struct flow_level *level)
{
    struct emitter *emitter = control->emitter;
    const struct flow_node *first = level->nodes.items[0], *end = flow_end(level);
    bool narrows = level->loop && level->diverges;
    open_node(control, first, narrows);
    add_lanes(control, first, emitter->mask);
    struct node_state *head = state_of(control, first);
    LLVMBuildBr(emitter->builder, head->block);

    LLVMPositionBuilderAtEnd(emitter->builder, head->block);
    emitter->mask = narrows ? simd_read(control->simd, head->mask_variable) : head->mask;
    open_node(control, end, narrows);
    if (!level->loop && !mask_is_full(emitter) && emitter->analysis->function == control->simd->kernel)
        emit_copy_for_full_mask(control, first, NULL);
    emit_range(control, first);

    LLVMPositionBuilderAtEnd(emitter->builder, state_of(control, end)->block);
    if (narrows) {
        LLVMValueRef again = simd_read(control->simd, state_of(control, end)->mask_variable);
        LLVMBasicBlockRef after = simd_new_block(control->simd, "");
        LLVMBuildStore(emitter->builder, again, head->mask_variable);
        LLVMBuildCondBr(emitter->builder, mask_any(emitter, again), head->block, after);
        LLVMPositionBuilderAtEnd(emitter->builder, after);
    }
    emitter->mask = head->mask;
}

static void open_dominated_nodes(struct control *control, const struct flow_node *node)
{
    struct flow_node **nodes = node->level->nodes.items;
    for (unsigned i = node->index + 1; i <= node->last_dominated; i = nodes[i]->last_dominated + 1) {
        open_node(control, nodes[i], nodes[i]->has_own_mask);
        state_of(control, nodes[i])->unguarded = state_of(control, node)->unguarded;
        phis_reset(control->emitter, nodes[i]->block->ir);
    }
}

static void emit_node(struct control *control, const struct flow_node *node)
{
    struct emitter *emitter = control->emitter;
    if (node->inner) {
        open_dominated_nodes(control, node);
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
    open_dominated_nodes(control, node);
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

/* ---- Copies for full vectors ---- */

/* Tells whether a level is a loop whose values do not fit in the registers. Blending them under a mask then
 * costs a load and a store each. */
static bool spills_its_values(const struct control *control, const struct flow_level *level)
{
    const struct flow_node *header = level->nodes.items[0];
    return level->loop && phis_outgrow_registers(control->emitter, header->block->ir);
}

/* Returns the cost of copying a node and all that it dominates. A suspend point makes that exceed the
 * allowance, as it must not be copied. Sets `gains` if some access would lose its mask in the copy. */
static unsigned copy_cost(const struct control *control, const struct flow_node *node, bool *gains)
{
    unsigned cost = 0;
    for (unsigned i = node->index; i <= node->last_dominated && cost <= control->allowance; i++) {
        const struct flow_node *below = node->level->nodes.items[i];
        if (below->inner) {
            cost += copy_cost(control, below->inner->nodes.items[0], gains);
            continue;
        }
        FOR_EACH_INSTRUCTION (instruction, below->block->ir) {
            enum primitive primitive = primitive_of(instruction);
            if (primitive == PRIMITIVE_BARRIER || primitive == PRIMITIVE_YIELD)
                return control->allowance + 1;
            cost += instruction_cost(instruction) *
                    divide_up(control->emitter->width * 32ULL, control->simd->machine.vector_bits);
            if (LLVMIsAStoreInst(instruction) &&
                shape_of(control->emitter->analysis, ir_accessed_pointer(instruction)).kind ==
                    SHAPE_GUARDED_AFFINE)
                cost += GUARDED_STORE_COST;
            *gains |=
                ir_accessed_pointer(instruction) &&
                !shape_is_uniform(shape_of(control->emitter->analysis, ir_accessed_pointer(instruction)));
        }
    }
    return cost;
}

/* Emits a copy of a node and all that it dominates for the case that every lane is active, if the
 * allowance permits. `is_full` tests for that case, or is NULL. Leaves the builder where the code for the
 * other case belongs. */
static void emit_copy_for_full_mask(struct control *control, const struct flow_node *node,
                                    LLVMValueRef is_full)
{
    struct emitter *emitter = control->emitter;
    if (spills_its_values(control, node->level) && !control->has_extra_allowance) {
        control->has_extra_allowance = true;
        control->allowance += COPY_ALLOWANCE_FOR_SPILLS;
    }
    bool gains = false;
    unsigned cost = copy_cost(control, node, &gains);
    if (!gains || cost > control->allowance)
        return;
    control->allowance -= cost;

    LLVMValueRef mask = emitter->mask;
    LLVMBasicBlockRef full = simd_new_block(control->simd, "full"),
                      partial = simd_new_block(control->simd, "");
    LLVMBuildCondBr(emitter->builder, is_full ? is_full : mask_all(emitter, mask), full, partial);
    LLVMPositionBuilderAtEnd(emitter->builder, full);
    emitter->mask = mask_full(emitter);
    emit_range(control, node);
    LLVMPositionBuilderAtEnd(emitter->builder, partial);
    emitter->mask = mask;
}

/* Returns the condition by which a node gets its lanes, if that is not varying. It is then like the test of
 * an id against a bound, which most vectors pass or fail as a whole. */
static LLVMValueRef bound_condition(const struct control *control, const struct flow_node *node)
{
    const struct flow_node *above = node->dominator;
    if (!above->diverges || node->block->edges[CFG_BACKWARD].count != 1)
        return NULL;
    LLVMValueRef condition = LLVMGetCondition(LLVMGetBasicBlockTerminator(above->block->ir));
    return shape_of(control->emitter->analysis, condition).kind != SHAPE_VARYING ? condition : NULL;
}

/* ---- The walk ---- */

/* Moves to a node's block and loads its mask. If the mask may be empty, this also builds a branch around
 * the node where that is needed or pays. */
static void enter_node(struct control *control, const struct flow_node *node)
{
    struct emitter *emitter = control->emitter;
    struct node_state *state = state_of(control, node);
    LLVMPositionBuilderAtEnd(emitter->builder, state->block);
    emitter->mask = state->mask_variable ? simd_read(control->simd, state->mask_variable) : state->mask;
    if (!state->mask_variable || !state->waiting.count)
        return;
    if (!is_worth_skipping(control, node)) {
        state->unguarded = node;
        return;
    }
    LLVMValueRef condition = bound_condition(control, node);
    struct bound_test test = {0};
    bool starts_full = state->mask == mask_full(emitter);
    if (condition && starts_full)
        test = emit_bound_test(emitter, condition, node->dominator->successors[0] == node);
    if (condition && (starts_full || spills_its_values(control, node->level)) && !is_rare(node) &&
        !test.mask && !(test.all && LLVMIsNull(test.all)))
        emit_copy_for_full_mask(control, node, test.all);
    LLVMBasicBlockRef body = simd_new_block(control->simd, "");
    LLVMValueRef is_idle =
        LLVMBuildIsNull(emitter->builder, test.any ? test.any : mask_bits(emitter, emitter->mask), "");
    LLVMValueRef branch =
        LLVMBuildCondBr(emitter->builder, is_idle, next_block(control, node, NULL, 0), body);
    if (is_rare(node))
        simd_expect(branch);
    LLVMPositionBuilderAtEnd(emitter->builder, body);
    if (test.mask)
        emitter->mask = test.mask;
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
    struct simd *simd = emitter->simd;
    struct control control = {emitter, simd, &emitter->analysis->flow, .states.arena = simd->arena,
                              .allowance =
                                  simd->job->specialization->hot ? COPY_ALLOWANCE_WHEN_HOT : COPY_ALLOWANCE};
    emit_level(&control, control.flow->top);
}
