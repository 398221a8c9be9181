/* Makes "the active lanes" mean all lanes that the program's control flow brings to a place. The hardware
 * gives only those that happen to be there together: lanes that leave a loop with atomics, for example,
 * run on without the others.
 *
 * So lanes that diverge after some block, the head, and must all reach a later one, wait for each other
 * there. Where only some of them must reach it, as after `a || b` or a loop with a `return`, the control
 * flow is first structurised, so that all lanes pass through one block that then branches.
 *
 *     do old = *p; while (!cas(p, old));  %lanes = activemask()
 * becomes
 *     %lanes = activemask();  do old = *p; while (!cas(p, old));  bar.warp.sync(%lanes) */
#include "compiler/ir/cfg.h"
#include "compiler/targets/nvptx/nvptx.h"

static const char active_lanes[] = "llvm.nvvm.activemask";

struct reconvergence {
    struct arena *arena;
    LLVMBuilderRef builder;
    struct cfg cfg;
    ARRAY(LLVMValueRef) calls; /* that ask for the active lanes */
    struct map masks;          /* from each head to the mask that is read at its start */
    cfg_blocks pending;        /* predecessors of heads, which must reconverge before they branch */
    struct map reconverged;
    unsigned *marks, search; /* by index: the last search that came by */
    const struct cfg_block **stack;
};

/* Whether a path from `start` comes back to it, or if `may_end` to the kernel's end, without passing `gate`.
 */
static bool bypasses(struct reconvergence *state, const struct cfg_block *start, const struct cfg_block *gate,
                     bool may_end)
{
    size_t depth = 0;
    state->marks[gate->index] = ++state->search;
    for (state->stack[depth++] = start; depth;) {
        const struct cfg_block *block = state->stack[--depth];
        if (may_end && LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block->ir)))
            return true;
        for (size_t i = 0; i < block->edges[CFG_FORWARD].count; i++) {
            const struct cfg_block *next = block->edges[CFG_FORWARD].items[i];
            if (next == start)
                return true;
            if (state->marks[next->index] != state->search)
                state->stack[depth++] = next;
            state->marks[next->index] = state->search;
        }
    }
    return false;
}

/* Returns the head of a block: the earliest block that every lane runs in strict alternation with it. */
static struct cfg_block *find_head(struct reconvergence *state, struct cfg_block *block)
{
    for (struct cfg_block *above = block; above->index;) {
        above = above->dominator[CFG_FORWARD];
        if (!bypasses(state, above, block, true) && !bypasses(state, block, above, false))
            block = above;
    }
    return block;
}

/* Returns the mask of the lanes that will reach `block`, which is read at the start of its head. */
static LLVMValueRef lanes_of(struct reconvergence *state, struct cfg_block *block)
{
    struct cfg_block *head = find_head(state, block);
    LLVMValueRef mask = map_get(&state->masks, head);
    if (mask)
        return mask;
    LLVMValueRef first = LLVMGetFirstInstruction(head->ir);
    while (LLVMIsAPHINode(first))
        first = LLVMGetNextInstruction(first);
    LLVMPositionBuilderBefore(state->builder, first);
    mask = ir_call_intrinsic(state->builder, active_lanes, NULL, 0, NULL, 0);
    map_put(&state->masks, head, mask);
    for (size_t i = 0; i < head->edges[CFG_BACKWARD].count; i++)
        ARRAY_PUSH(state->arena, state->pending, head->edges[CFG_BACKWARD].items[i]);
    return mask;
}

/* Makes the lanes that will reach an instruction wait for each other before it, and returns their mask. */
static LLVMValueRef reconverge_before(struct reconvergence *state, LLVMValueRef instruction)
{
    LLVMValueRef mask = lanes_of(state, cfg_find(&state->cfg, LLVMGetInstructionParent(instruction)));
    LLVMPositionBuilderBefore(state->builder, instruction);
    ir_call_intrinsic(state->builder, "llvm.nvvm.bar.warp.sync", NULL, 0, &mask, 1);
    return mask;
}

/* Whether all lanes of one round come to a head by the same branch, and so arrive together. */
static bool has_one_way_in(const struct cfg_block *head)
{
    unsigned entries = 0, latches = 0;
    for (size_t i = 0; i < head->edges[CFG_BACKWARD].count; i++) {
        const struct cfg_block *source = head->edges[CFG_BACKWARD].items[i];
        if (source->loop && !cfg_loop_contains(source->loop, head))
            return false;
        latches += cfg_dominates(head, source);
        entries += !cfg_dominates(head, source);
    }
    return entries <= 1 && latches <= 1;
}

/* Whether every head that the calls depend on has one way in, so that no structurising is needed. */
static bool is_structured(struct reconvergence *state)
{
    cfg_blocks work = {0};
    struct map seen = {.arena = state->arena};
    for (size_t i = 0; i < state->calls.count; i++)
        ARRAY_PUSH(state->arena, work,
                   cfg_find(&state->cfg, LLVMGetInstructionParent(state->calls.items[i])));
    while (work.count) {
        struct cfg_block *head = find_head(state, work.items[--work.count]);
        if (map_get(&seen, head))
            continue;
        if (!has_one_way_in(head))
            return false;
        map_put(&seen, head, head);
        for (size_t i = 0; i < head->edges[CFG_BACKWARD].count; i++)
            ARRAY_PUSH(state->arena, work, head->edges[CFG_BACKWARD].items[i]);
    }
    return true;
}

static void analyse(struct reconvergence *state, LLVMValueRef kernel)
{
    cfg_build(&state->cfg, state->arena, kernel);
    state->marks = ARENA_NEW(state->arena, unsigned, state->cfg.blocks.count);
    state->stack = ARENA_NEW(state->arena, const struct cfg_block *, state->cfg.blocks.count);
    state->calls.count = 0;
    for (size_t i = 0; i < state->cfg.blocks.count; i++)
        FOR_EACH_INSTRUCTION (instruction, state->cfg.blocks.items[i]->ir)
            if (ir_calls(instruction, active_lanes) && LLVMGetFirstUse(instruction))
                ARRAY_PUSH(state->arena, state->calls, instruction);
}

bool nvptx_reconverge(struct nvptx *gpu)
{
    static const char structure[] = "function(lower-switch,unreachableblockelim,mergereturn,loop-simplify,"
                                    "unify-loop-exits,structurizecfg)";
    struct job *job = gpu->job;
    LLVMValueRef kernel = LLVMGetNamedFunction(job->ir, KERNEL_ENTRY_NAME);
    if (!LLVMGetNamedFunction(job->ir, active_lanes))
        return true;
    if (!nvptx_release_before_waiting(gpu, kernel))
        return false;
    struct arena *arena = &job->arena;
    struct reconvergence state = {arena, gpu->builder, .masks.arena = arena, .reconverged.arena = arena};
    analyse(&state, kernel);
    if (!is_structured(&state)) {
        if (!ir_run_passes(job->ir, job->machine, structure, job->log))
            return false;
        analyse(&state, kernel);
    }
    for (size_t i = 0; i < state.calls.count; i++)
        ir_replace(state.calls.items[i], reconverge_before(&state, state.calls.items[i]));

    while (state.pending.count) {
        struct cfg_block *block = state.pending.items[--state.pending.count];
        if (!map_get(&state.reconverged, block))
            reconverge_before(&state, LLVMGetBasicBlockTerminator(block->ir));
        map_put(&state.reconverged, block, block);
    }
    return true;
}
