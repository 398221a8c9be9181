/* Makes every loop whose exit may depend on another work-item yield in each iteration, unless it is proved
 * to end without help. It accepts any control flow. Afterwards all yields are in the kernel itself,
 * because functions that yield are inlined. Such a kernel runs at width 1, or goes through
 * simd_schedule_lanes.
 *
 *     while (atomic_load(flag) == 0) {}    =>    do yield(); while (atomic_load(flag) == 0);
 *
 * A loop that retries a compare-and-swap needs no yield. But of the lanes that swap at one address
 * together only one succeeds, so such a loop is extracted into a function that is scalarised. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/pipeline/explain.h"
#include "compiler/simd/waiting/dependence.h"

typedef ARRAY(LLVMBasicBlockRef) block_list;
typedef ARRAY(LLVMValueRef) call_list;

struct marker {
    struct simd *simd;
    struct map summaries;
};

static void yield_before(struct simd *simd, LLVMValueRef instruction)
{
    instruction = ir_skip_phis(instruction);
    LLVMPositionBuilderBefore(simd->builder, instruction);
    primitive_call(simd, PRIMITIVE_YIELD, 0);
    explain_width(simd->job, "the loop%s may wait for another work-item",
                  explain_place(simd->job, instruction));
    simd->spins = true;
    simd->facts->may_wait = true;
}

/* Returns the instruction before which a loop should yield: the start of an attempt, when the previous one
 * has been undone. The header will not do, since a rotated `while (atomic_inc(p)) atomic_dec(p)` would
 * then yield with the counter raised, and lock all others out. */
static LLVMValueRef start_of_attempt(const struct region *region)
{
    for (size_t i = 0; i < region->instructions.count; i++) {
        LLVMValueRef instruction = region->instructions.items[i];
        if (region_is_observation(region, instruction) && region_always_runs(region, instruction) &&
            region_block_of(region, instruction)->loop == region->loop)
            return instruction;
    }
    return region->instructions.items[0];
}

static bool always_calls(const struct region *region, enum primitive primitive)
{
    for (size_t i = 0; i < region->instructions.count; i++)
        if (primitive_of(region->instructions.items[i]) == primitive &&
            region_always_runs(region, region->instructions.items[i]))
            return true;
    return false;
}

/* Returns the blocks of a loop if it is innermost and calls only intrinsics, and otherwise none. */
static block_list blocks_to_extract(const struct region *region)
{
    block_list blocks = {0};
    for (size_t i = 0; i < region->instructions.count; i++) {
        LLVMValueRef instruction = region->instructions.items[i], callee = ir_callee(instruction);
        if (region_block_of(region, instruction)->loop != region->loop ||
            (LLVMIsACallInst(instruction) && !(callee && LLVMGetIntrinsicID(callee))))
            return (block_list){0};
        if (LLVMIsATerminatorInst(instruction))
            ARRAY_PUSH(region->simd->arena, blocks, LLVMGetInstructionParent(instruction));
    }
    return blocks;
}

static void extract_update(block_list blocks)
{
    LLVMValueRef function = blocks.count ? llvm_ext_extract_function(blocks.items, blocks.count) : NULL;
    if (function)
        LLVMAddTargetDependentFunctionAttr(function, SCALARISED_ATTRIBUTE, "");
}

/* Takes a loop that yields. Only a GPU needs the answer, and its kernels have no other cycles than loops. */
static void note_contention(const struct region *loop)
{
    struct simd *simd = loop->simd;
    if (simd->lanes_are_threads && !simd->contends && dependence_find(loop, OBSERVE_UPDATES).exit)
        simd->contends = true;
}

/* Adds a yield to a loop if it needs one. Returns the loop's blocks if it should be scalarised instead. */
static block_list mark_loop(const struct region *region)
{
    if (!dependence_find(region, OBSERVE_ALL).exit || loop_draws_tickets(region))
        return (block_list){0};
    if (always_calls(region, PRIMITIVE_YIELD)) {
        note_contention(region);
        return (block_list){0};
    }
    if (loop_retries_swap(region))
        return region->simd->lanes_are_threads ? (block_list){0} : blocks_to_extract(region);

    /* A loop with a barrier needs no yield, since the barrier lets the rest of the group run. A counted
     * loop that polls does need one, because it is a wait with a time limit. */
    bool polls = dependence_find(region, OBSERVE_POLLS).exit;
    if (!polls && loop_is_counted(region))
        return (block_list){0};
    if (always_calls(region, PRIMITIVE_BARRIER)) {
        region->simd->facts->may_wait |= polls;
        region->simd->waits_at_barriers = true;
    } else {
        yield_before(region->simd, start_of_attempt(region));
        note_contention(region);
    }
    return (block_list){0};
}

/* Adds a yield to each cycle with several entries. The analyses know only natural loops, so the caller
 * does this whenever any branch of the function depends on other work-items. */
static void mark_irreducible_cycles(const struct region *function)
{
    for (size_t i = 0; i < function->cfg->blocks.count; i++) {
        const struct cfg_block *block = function->cfg->blocks.items[i];
        bool closes_cycle = false;
        for (size_t j = 0; j < block->edges[CFG_BACKWARD].count; j++) {
            const struct cfg_block *source = block->edges[CFG_BACKWARD].items[j];
            closes_cycle |=
                source->rank[CFG_FORWARD] >= block->rank[CFG_FORWARD] && !cfg_dominates(block, source);
        }
        if (closes_cycle)
            yield_before(function->simd, LLVMGetFirstInstruction(block->ir));
    }
}

static void mark_loops(struct marker *marker, LLVMValueRef function, struct function_summary *summary)
{
    struct simd *simd = marker->simd;
    struct cfg cfg;
    cfg_build(&cfg, simd->arena, function);
    ARRAY(block_list) updates = {0};
    for (size_t i = cfg.blocks.count; i-- > 0;) {
        struct region loop = {simd, &cfg, cfg.blocks.items[i]->loop, .summaries = &marker->summaries};
        if (loop.loop && loop.loop->header == cfg.blocks.items[i]) {
            region_collect(&loop);
            ARRAY_PUSH(simd->arena, updates, mark_loop(&loop));
        }
    }

    struct region whole = {simd, &cfg, .summaries = &marker->summaries};
    region_collect(&whole);
    struct dependence dependence = dependence_find(&whole, OBSERVE_ALL);
    summary->observes = dependence.effect;
    if (dependence.exit)
        mark_irreducible_cycles(&whole);
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            summary->yields |= primitive_of(instruction) == PRIMITIVE_YIELD;
    for (size_t i = updates.count; i-- > 0 && !summary->yields && !simd->for_debugger;)
        extract_update(updates.items[i]);
}

static bool inline_calls(struct simd *simd, call_list calls, uint64_t final_size)
{
    enum { LARGEST_FUNCTION = 1000000 };
    for (size_t i = 0; i < calls.count; i++) {
        const char *failure = final_size > LARGEST_FUNCTION ? "its caller would grow too large"
                                                            : llvm_ext_inline(calls.items[i], NULL, NULL);
        if (failure) {
            bytes_print(simd->job->log, "error: cannot inline '%s', which waits for other work-items: %s\n",
                        ir_name(ir_callee(calls.items[i])), failure);
            return false;
        }
    }
    return true;
}

/* Summarises a function and marks its loops, after doing so for its callees. The front end's limit on
 * nested calls bounds the recursion. */
static bool mark_function(struct marker *marker, LLVMValueRef function)
{
    struct simd *simd = marker->simd;
    struct function_summary *summary = ARENA_NEW(simd->arena, struct function_summary, 1);
    map_put(&marker->summaries, function, summary);
    const struct region calls = {simd, .summaries = &marker->summaries};
    call_list yielding = {0};
    bool observes = false;
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            LLVMValueRef callee = ir_callee(instruction);
            if (callee && !LLVMIsDeclaration(callee)) {
                if (!map_get(&marker->summaries, callee) && !mark_function(marker, callee))
                    return false;
                const struct function_summary *called = map_get(&marker->summaries, callee);
                if (called->yields) {
                    ARRAY_PUSH(simd->arena, yielding, instruction);
                    summary->size += called->size;
                }
            }
            summary->size++;
            observes |= region_is_observation(&calls, instruction);
            summary->updates |= region_is_update(&calls, instruction);
            summary->fences |= region_is_fence(&calls, instruction);
        }
    }
    if (!inline_calls(simd, yielding, summary->size))
        return false;
    if (observes || summary->fences || yielding.count)
        mark_loops(marker, function, summary);
    return true;
}

bool simd_mark_spin_loops(struct simd *simd)
{
    struct marker marker = {simd, .summaries.arena = simd->arena};
    if (!mark_function(&marker, simd->kernel))
        return false;
    return !simd->spins || simd_run_passes(simd, "globaldce");
}
