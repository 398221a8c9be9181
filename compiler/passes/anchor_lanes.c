/* Keeps each call that depends on the set of active lanes inside the loops in which the program wrote it.
 *
 * A branch arm that ends with `break` lies on no cycle of the control-flow graph, so a target would run it
 * once, after the loop, with the lanes of all iterations together. LLVM can also move an arm off the cycle
 * when it learns that the loop ends after it.
 *
 * Expects the built-ins to be linked, and the program's blocks to be in the order of its source.
 * Afterwards each such call is anchored: it is followed by an edge to the loop's latch that no lane takes
 * and that no pass can remove. The latch has a convergent call, which keeps LLVM from duplicating it.
 *
 *     for (;;) if (c) { elect(); break; }
 * becomes
 *     for (;; active_lanes()) if (c) { elect(); if (active_lanes() == 0) continue; break; } */
#include "compiler/passes/passes.h"

#include "compiler/executable/executable.h"
#include "compiler/ir/cfg.h"
#include "compiler/ir/ir.h"

#include <llvm-c/Transforms/PassBuilder.h>

struct anchor {
    LLVMValueRef call;
    const struct cfg_block *header;
};

struct anchoring {
    struct arena *arena;
    LLVMBuilderRef builder;
    LLVMValueRef active_lanes;
    struct map readers; /* the functions that call active_lanes, directly or not */
    struct cfg cfg;
    struct map positions; /* from each block to its position in the function */
    struct map optimised; /* the headers of loops whose blocks may not be in the order of the source */
    ARRAY(struct anchor) anchors;
    struct map marks; /* from a loop's header to the call in its latch */
};

static void find_readers(struct anchoring *state)
{
    ARRAY(LLVMValueRef) work = {0};
    ARRAY_PUSH(state->arena, work, state->active_lanes);
    while (work.count) {
        LLVMValueRef function = work.items[--work.count];
        if (map_get(&state->readers, function))
            continue;
        map_put(&state->readers, function, function);
        FOR_EACH_USE (use, function)
            if (ir_callee(LLVMGetUser(use)) == function)
                ARRAY_PUSH(state->arena, work,
                           LLVMGetBasicBlockParent(LLVMGetInstructionParent(LLVMGetUser(use))));
    }
}

static bool is_header(const struct cfg_block *block)
{
    return block->loop && block->loop->header == block;
}

/* Returns NULL if the loop has several latches, or one that lies in an inner loop. */
static const struct cfg_block *own_latch(const struct cfg_block *header)
{
    const struct cfg_block *latch = NULL;
    for (size_t i = 0; i < header->edges[CFG_BACKWARD].count; i++) {
        const struct cfg_block *source = header->edges[CFG_BACKWARD].items[i];
        if (!cfg_dominates(header, source))
            continue;
        if (latch || source->loop != header->loop)
            return NULL;
        latch = source;
    }
    return latch;
}

static uintptr_t position_of(const struct anchoring *state, const struct cfg_block *block)
{
    return (uintptr_t)map_get(&state->positions, block->ir);
}

/* Whether the source has `block` inside the loop, which there extends from its header to the last jump
 * back to it. */
static bool is_written_inside(const struct anchoring *state, const struct cfg_block *header,
                              const struct cfg_block *block)
{
    if (cfg_loop_contains(header->loop, block))
        return true;
    if (map_get(&state->optimised, header->ir) || position_of(state, block) < position_of(state, header))
        return false;
    for (size_t i = 0; i < header->edges[CFG_BACKWARD].count; i++) {
        const struct cfg_block *source = header->edges[CFG_BACKWARD].items[i];
        if (cfg_dominates(header, source) && position_of(state, block) < position_of(state, source))
            return true;
    }
    return false;
}

/* Lists the loops in which `call` needs an anchor. A call that runs in every iteration needs none. For an
 * outer loop, the header of the inner loop stands for the call. */
static void list_anchors_of(struct anchoring *state, LLVMValueRef call, const struct cfg_block *block)
{
    const struct cfg_block *place = block;
    for (const struct cfg_block *header = block; header; header = header->dominator[CFG_FORWARD]) {
        if (!is_header(header) || !is_written_inside(state, header, block))
            continue;
        const struct cfg_block *latch = own_latch(header);
        if (!latch || !cfg_dominates(place, latch))
            ARRAY_PUSH(state->arena, state->anchors, ((struct anchor){call, header}));
        place = header;
    }
}

static void list_anchors(struct anchoring *state, LLVMValueRef function)
{
    uintptr_t position = 0;
    FOR_EACH_BLOCK (block, function)
        map_put(&state->positions, block, (void *)++position);
    cfg_build(&state->cfg, state->arena, function);
    state->anchors.count = 0;
    for (size_t i = 0; i < state->cfg.blocks.count; i++) {
        const struct cfg_block *block = state->cfg.blocks.items[i];
        /* The header of a loop has phis only if an optimiser has run, and that may also have reordered the
         * blocks. */
        if (is_header(block) && LLVMIsAPHINode(LLVMGetFirstInstruction(block->ir)))
            map_put(&state->optimised, block->ir, block->ir);
    }
    for (size_t i = 0; i < state->cfg.blocks.count; i++) {
        LLVMValueRef last = NULL;
        FOR_EACH_INSTRUCTION (instruction, state->cfg.blocks.items[i]->ir)
            if (ir_callee(instruction) && map_get(&state->readers, ir_callee(instruction)))
                last = instruction;
        if (last)
            list_anchors_of(state, last, state->cfg.blocks.items[i]);
    }
}

static LLVMValueRef call_active_lanes(const struct anchoring *state)
{
    return LLVMBuildCall2(state->builder, LLVMGlobalGetValueType(state->active_lanes), state->active_lanes,
                          NULL, 0, "");
}

static LLVMBasicBlockRef add_latch(const struct anchoring *state, const struct cfg_block *header)
{
    LLVMBasicBlockRef latch = LLVMAppendBasicBlockInContext(LLVMGetValueContext(state->active_lanes),
                                                            LLVMGetBasicBlockParent(header->ir), "latch");
    LLVMPositionBuilderAtEnd(state->builder, latch);
    LLVMBuildBr(state->builder, header->ir);
    for (size_t i = 0; i < header->edges[CFG_BACKWARD].count; i++) {
        const struct cfg_block *source = header->edges[CFG_BACKWARD].items[i];
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(source->ir);
        for (unsigned j = 0; cfg_dominates(header, source) && j < LLVMGetNumSuccessors(branch); j++)
            if (LLVMGetSuccessor(branch, j) == header->ir)
                LLVMSetSuccessor(branch, j, latch);
    }
    return latch;
}

/* The loop's own latch is used where there is one, so that its counter still advances on every path. */
static void mark_latch(struct anchoring *state, const struct cfg_block *header)
{
    if (map_get(&state->marks, header))
        return;
    const struct cfg_block *own = own_latch(header);
    LLVMPositionBuilderBefore(state->builder,
                              LLVMGetFirstInstruction(own ? own->ir : add_latch(state, header)));
    map_put(&state->marks, header, call_active_lanes(state));
}

static void add_edge(const struct anchoring *state, struct anchor anchor)
{
    LLVMValueRef next = LLVMGetNextInstruction(anchor.call);
    LLVMPositionBuilderAtEnd(state->builder, cfg_split_before(next));
    LLVMValueRef never = LLVMBuildIsNull(state->builder, call_active_lanes(state), "never");
    LLVMBuildCondBr(state->builder, never, LLVMGetInstructionParent(map_get(&state->marks, anchor.header)),
                    LLVMGetInstructionParent(next));
}

static void anchor_function(struct anchoring *state, LLVMValueRef function)
{
    list_anchors(state, function);
    if (!state->anchors.count)
        return;

    /* After reg2mem no SSA value lives across blocks, so new edges cannot break dominance. */
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMCantFail(LLVMRunPassesOnFunction(function, "reg2mem", NULL, options));
    LLVMDisposePassBuilderOptions(options);

    list_anchors(state, function);
    for (size_t i = 0; i < state->anchors.count; i++)
        mark_latch(state, state->anchors.items[i].header);
    for (size_t i = 0; i < state->anchors.count; i++)
        add_edge(state, state->anchors.items[i]);
}

void pass_anchor_lanes(struct job *job)
{
    struct arena *arena = &job->arena;
    LLVMValueRef active_lanes = LLVMGetNamedFunction(job->ir, "__weft_active_lanes");
    if (!active_lanes)
        return;

    struct anchoring state = {arena,
                              LLVMCreateBuilderInContext(job->context),
                              active_lanes,
                              .readers.arena = arena,
                              .positions.arena = arena,
                              .optimised.arena = arena,
                              .marks.arena = arena};
    find_readers(&state);
    FOR_EACH_FUNCTION (function, job->ir) {
        bool is_built_in = !ir_name_starts(function, USER_PREFIX) &&
                           !ir_name_starts(function, KERNEL_PREFIX) &&
                           !ir_name_starts(function, BLOCK_PREFIX);
        if (is_built_in || !map_get(&state.readers, function))
            continue;
        LLVMSetCurrentDebugLocation2(state.builder, NULL);
        anchor_function(&state, function);
    }
    LLVMDisposeBuilder(state.builder);
}
