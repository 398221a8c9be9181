/* Makes "the active lanes" mean all lanes that the program's control flow brings to a place. The hardware
 * gives only those that happen to be there together: lanes that leave a loop with atomics, for example,
 * run on without the others.
 *
 * So the hardware is asked only at the kernel's start. A block has the mask of its head, the earliest block
 * that the same lanes run, and a head gets its mask from a ballot at the branch that leads to it. Waiting
 * before that branch and asking after it would not do, because lanes may part again straight after a wait.
 * Where several branches lead to a head, as after `a || b` or a loop with a `return`, the control flow is
 * first structurised, so that all lanes pass through one block that then branches. Where sub-groups that
 * share a warp may wait for each other, a mask holds the lanes of only one.
 *
 *     do old = *p; while (!cas(p, old));  if (c) use(activemask());
 * becomes
 *     %all = activemask();  do old = *p; while (!cas(p, old));
 *     %some = ballot(%all, c);  if (c) { bar.warp.sync(%some); use(%some); } */
#include "compiler/ir/cfg.h"
#include "compiler/targets/nvptx/nvptx.h"

static const char active_lanes[] = "llvm.nvvm.activemask";

struct reconvergence {
    struct nvptx *gpu;
    struct arena *arena;
    LLVMBuilderRef builder;
    LLVMTypeRef mask_type;
    struct cfg cfg;
    ARRAY(LLVMValueRef) calls; /* that ask for the active lanes */
    struct map masks;          /* from each head to its mask */
    cfg_blocks pending;        /* heads whose mask is a phi that has no inputs yet */
    unsigned *marks, search;   /* by index: the last search that came by */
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

/* Returns the mask of the lanes that will reach `block`, which is defined at the start of its head. */
static LLVMValueRef lanes_of(struct reconvergence *state, struct cfg_block *block)
{
    struct cfg_block *head = find_head(state, block);
    LLVMValueRef mask = map_get(&state->masks, head);
    if (mask)
        return mask;
    LLVMPositionBuilderBefore(state->builder, LLVMGetFirstInstruction(head->ir));
    if (head->index) {
        mask = LLVMBuildPhi(state->builder, state->mask_type, "lanes");
        ARRAY_PUSH(state->arena, state->pending, head);
    } else {
        mask = ir_call_intrinsic(state->builder, active_lanes, NULL, 0, NULL, 0);
        if (state->gpu->has_independent_sub_groups)
            mask = LLVMBuildAnd(state->builder, mask, nvptx_sub_group_lanes(state->gpu), "");
    }
    map_put(&state->masks, head, mask);
    return mask;
}

/* Builds the condition under which a conditional branch or a switch goes to `target`. */
static LLVMValueRef goes_to(LLVMBuilderRef builder, LLVMValueRef branch, LLVMBasicBlockRef target)
{
    LLVMTypeRef bit = LLVMInt1TypeInContext(LLVMGetValueContext(branch));
    LLVMValueRef choice = LLVMGetOperand(branch, 0);
    bool is_first = LLVMGetSuccessor(branch, 0) == target;
    LLVMValueRef goes = LLVMConstInt(bit, is_first, false);
    for (unsigned i = 1; i < LLVMGetNumSuccessors(branch); i++) {
        if ((LLVMGetSuccessor(branch, i) == target) == is_first)
            continue;
        LLVMValueRef value =
            LLVMIsASwitchInst(branch) ? LLVMGetSwitchCaseValue(branch, i) : LLVMConstNull(bit);
        goes = LLVMBuildXor(builder, LLVMBuildICmp(builder, LLVMIntEQ, choice, value, ""), goes, "");
    }
    return goes;
}

/* Returns the mask of the lanes that go from `source` to `target`. */
static LLVMValueRef lanes_between(struct reconvergence *state, LLVMBasicBlockRef source,
                                  LLVMBasicBlockRef target)
{
    struct cfg_block *block = cfg_find(&state->cfg, source);
    if (!block)
        return LLVMGetPoison(state->mask_type);
    LLVMValueRef lanes = lanes_of(state, block), branch = LLVMGetBasicBlockTerminator(source);
    if (LLVMGetNumSuccessors(branch) == 1)
        return lanes;
    LLVMPositionBuilderBefore(state->builder, branch);
    return nvptx_ballot(state->gpu, lanes, goes_to(state->builder, branch, target));
}

/* Gives the phi of a head one input for each edge. Edges from the same block must have the same input. */
static void complete_mask(struct reconvergence *state, const struct cfg_block *head)
{
    struct map inputs = {.arena = state->arena};
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(head->ir)); use; use = LLVMGetNextUse(use)) {
        LLVMBasicBlockRef source = LLVMGetInstructionParent(LLVMGetUser(use));
        LLVMValueRef lanes = map_get(&inputs, source);
        if (!lanes)
            lanes = lanes_between(state, source, head->ir);
        map_put(&inputs, source, lanes);
        LLVMAddIncoming(map_get(&state->masks, head), &lanes, &source, 1);
    }
}

/* Replaces each call by the mask of the lanes that will reach it, which wait for each other before the first
 * call of a block. */
static void replace_calls(struct reconvergence *state)
{
    LLVMBasicBlockRef previous = NULL;
    for (size_t i = 0; i < state->calls.count; i++) {
        LLVMValueRef call = state->calls.items[i];
        LLVMBasicBlockRef block = LLVMGetInstructionParent(call);
        LLVMValueRef mask = lanes_of(state, cfg_find(&state->cfg, block));
        LLVMPositionBuilderBefore(state->builder, call);
        if (block != previous)
            ir_call_intrinsic(state->builder, "llvm.nvvm.bar.warp.sync", NULL, 0, &mask, 1);
        ir_replace(call, mask);
        previous = block;
    }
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
    struct reconvergence state = {gpu, arena, gpu->builder, gpu->i32, .masks.arena = arena};
    analyse(&state, kernel);
    if (!is_structured(&state)) {
        if (!ir_run_passes(job->ir, job->machine, structure, job->log))
            return false;
        analyse(&state, kernel);
    }
    replace_calls(&state);
    while (state.pending.count)
        complete_mask(&state, state.pending.items[--state.pending.count]);
    return true;
}
