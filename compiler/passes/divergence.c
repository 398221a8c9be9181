/* Finds the values that differ between the work-items of one thread, and the regions that their branches
 * control. A load from one address gives all of them one value, because anything else would be a data race.
 */
#include "compiler/passes/divergence.h"

#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_ext.h"

struct analysis {
    struct divergence *result;
    const struct coarsening *coarsening;
    struct arena *arena;
    bool *follows_effect; /* by the index of a block, whether a side effect may precede its terminator */
    bool has_changed;
};

int queried_dimension(LLVMValueRef instruction)
{
    if (!ir_calls(instruction, "__weft_global_id") && !ir_calls(instruction, "__weft_local_id"))
        return -1;
    return (int)LLVMConstIntGetZExtValue(LLVMGetOperand(instruction, 0));
}

static bool callee_has(LLVMValueRef call, const char *attribute)
{
    return ir_callee(call) && ir_has_attribute(ir_callee(call), LLVMAttributeFunctionIndex, attribute);
}

static bool is_pure_call(LLVMValueRef call)
{
    LLVMValueRef callee = ir_callee(call);
    LLVMAttributeRef memory =
        callee ? LLVMGetEnumAttributeAtIndex(callee, LLVMAttributeFunctionIndex, ir_attribute_kind("memory"))
               : NULL;
    return memory && LLVMGetEnumAttributeValue(memory) == 0;
}

static bool is_barrier(LLVMValueRef instruction)
{
    return ir_calls(instruction, "__weft_barrier");
}

/* Whether an instruction can observe other work-items, or be observed by them, without a barrier. */
static bool synchronises(LLVMValueRef instruction)
{
    if (ir_accessed_pointer(instruction))
        return LLVMIsAtomic(instruction) || LLVMGetVolatile(instruction);
    return LLVMIsAFenceInst(instruction);
}

static bool has_effect(LLVMValueRef instruction)
{
    if (LLVMIsACallInst(instruction))
        return !is_pure_call(instruction) && !ir_is_lifetime_marker(instruction);
    if (!LLVMIsAStoreInst(instruction))
        return synchronises(instruction);
    LLVMValueRef object = llvm_ext_underlying_object(ir_accessed_pointer(instruction));
    return !object || !LLVMIsAAllocaInst(object);
}

static void find_effects(struct analysis *analysis)
{
    cfg_blocks blocks = analysis->result->cfg.blocks, pending = {0};
    for (size_t i = 0; i < blocks.count; i++)
        FOR_EACH_INSTRUCTION (instruction, blocks.items[i]->ir)
            if (has_effect(instruction)) {
                ARRAY_PUSH(analysis->arena, pending, blocks.items[i]);
                break;
            }
    while (pending.count) {
        struct cfg_block *block = pending.items[--pending.count];
        if (analysis->follows_effect[block->index])
            continue;
        analysis->follows_effect[block->index] = true;
        for (size_t i = 0; i < block->edges[CFG_FORWARD].count; i++)
            ARRAY_PUSH(analysis->arena, pending, block->edges[CFG_FORWARD].items[i]);
    }
}

/* ---- Values ---- */

static void mark_varying(struct analysis *analysis, LLVMValueRef instruction)
{
    analysis->has_changed |= !divergence_is_varying(analysis->result, instruction);
    map_put(&analysis->result->varying, instruction, instruction);
}

static bool varies(const struct analysis *analysis, LLVMValueRef instruction)
{
    int dimension = queried_dimension(instruction);
    if (dimension >= 0)
        return analysis->coarsening->count[dimension] > 1;
    if (LLVMIsAFenceInst(instruction) || is_barrier(instruction))
        return false;
    if (LLVMIsAAllocaInst(instruction) || synchronises(instruction) ||
        (LLVMIsACallInst(instruction) && !is_pure_call(instruction)))
        return true;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (divergence_is_varying(analysis->result, LLVMGetOperand(instruction, i)))
            return true;
    return false;
}

/* ---- Regions ---- */

static bool post_dominates(const struct cfg_block *later, const struct cfg_block *block)
{
    do
        block = block->dominator[CFG_BACKWARD];
    while (block && block != later);
    return block;
}

/* Lists the blocks between the region's entry and its exit, and returns them as a set too. */
static struct map collect_blocks(struct arena *arena, struct divergent_region *region)
{
    struct map members = {.arena = arena};
    region->blocks.count = 0;
    for (size_t i = 0; i <= region->blocks.count; i++) {
        cfg_blocks targets = (i ? region->blocks.items[i - 1] : region->entry)->edges[CFG_FORWARD];
        for (size_t j = 0; j < targets.count; j++)
            if (targets.items[j] != region->exit && !map_get(&members, targets.items[j])) {
                map_put(&members, targets.items[j], region);
                ARRAY_PUSH(arena, region->blocks, targets.items[j]);
            }
    }
    return members;
}

/* Returns a block from which control enters the region other than from its entry, or NULL. */
static const struct cfg_block *other_entry(const struct divergent_region *region, const struct map *members)
{
    for (size_t i = 0; i < region->blocks.count; i++) {
        cfg_blocks sources = region->blocks.items[i]->edges[CFG_BACKWARD];
        for (size_t j = 0; j < sources.count; j++)
            if (sources.items[j] != region->entry && !map_get(members, sources.items[j]))
                return sources.items[j];
    }
    return NULL;
}

/* Returns the smallest region that holds the terminator of `block`, or NULL if a path from there never ends.
 */
static struct divergent_region *enclose(struct arena *arena, struct cfg_block *block)
{
    struct divergent_region *region = ARENA_NEW(arena, struct divergent_region, 1);
    *region = (struct divergent_region){.entry = block, .exit = block->dominator[CFG_BACKWARD]};
    while (region->exit) {
        struct map members = collect_blocks(arena, region);
        const struct cfg_block *source = other_entry(region, &members);
        if (!post_dominates(region->exit, region->entry) ||
            (block != region->entry && !map_get(&members, block)) ||
            (source && cfg_dominates(region->entry, source)))
            region->exit = region->exit->dominator[CFG_BACKWARD];
        else if (source || map_get(&members, region->entry))
            region->entry = region->entry->dominator[CFG_FORWARD];
        else
            return region;
    }
    return NULL;
}

/* Whether a block is in a loop that the region holds as a whole. */
static bool repeats_in(const struct divergent_region *region, const struct cfg_block *block)
{
    return block->loop && !cfg_loop_contains(block->loop, region->entry);
}

/* Whether a branch is a guard, such as a test against the end of the data, that precedes every side effect
 * and has a loop behind it. The work-items usually agree on it, and then share that loop. */
static bool is_guard(const struct analysis *analysis, const struct cfg_block *block,
                     const struct divergent_region *region)
{
    if (!analysis->coarsening->may_give_up || analysis->follows_effect[block->index] ||
        region->entry != block)
        return false;
    for (size_t i = 0; i < region->blocks.count; i++)
        if (repeats_in(region, region->blocks.items[i]))
            return true;
    return false;
}

/* Records a region, in place of those inside it. Fails if it holds only part of another. */
static bool add_region(struct analysis *analysis, struct divergent_region *region)
{
    struct divergence *result = analysis->result;
    for (size_t i = 0; i <= region->blocks.count; i++) {
        struct cfg_block *block = i ? region->blocks.items[i - 1] : region->entry;
        const struct divergent_region *other = result->regions[block->index];
        if (other && !(cfg_dominates(region->entry, other->entry) &&
                       (other->exit == region->exit || post_dominates(region->exit, other->exit))))
            return false;
        result->regions[block->index] = region;
        mark_varying(analysis, LLVMGetBasicBlockTerminator(block->ir));
        if (i)
            FOR_EACH_INSTRUCTION (instruction, block->ir)
                mark_varying(analysis, instruction);
    }
    FOR_EACH_INSTRUCTION (instruction, region->exit->ir)
        if (LLVMIsAPHINode(instruction))
            mark_varying(analysis, instruction);
    return true;
}

static bool visit_block(struct analysis *analysis, struct cfg_block *block)
{
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block->ir);
    bool was_varying = divergence_is_varying(analysis->result, terminator);
    FOR_EACH_INSTRUCTION (instruction, block->ir)
        if (varies(analysis, instruction))
            mark_varying(analysis, instruction);
    if (was_varying || !divergence_is_varying(analysis->result, terminator))
        return true;
    struct divergent_region *region = enclose(analysis->arena, block);
    return region && (is_guard(analysis, block, region) || add_region(analysis, region));
}

/* ---- Kernels that are not suited ---- */

static bool involves_lanes(LLVMValueRef instruction)
{
    return ir_calls(instruction, "__weft_lane") || ir_calls(instruction, "__weft_sub_group_id") ||
           (callee_has(instruction, "convergent") && LLVMIsDeclaration(ir_callee(instruction)) &&
            !is_pure_call(instruction) && !is_barrier(instruction));
}

/* Whether a function of the program may wait for another work-item. */
static bool may_wait_inside(LLVMValueRef instruction)
{
    return ir_callee(instruction) && !LLVMIsDeclaration(ir_callee(instruction)) &&
           !callee_has(instruction, "nosync");
}

/* A thread takes its work-items through a region one after the other, so none of them may wait there for
 * another: neither at a barrier, nor in a loop. */
static bool is_suited(const struct divergence *divergence, const struct cfg_block *block)
{
    const struct divergent_region *region = divergence_region_of(divergence, block);
    FOR_EACH_INSTRUCTION (instruction, block->ir) {
        if (involves_lanes(instruction) || may_wait_inside(instruction))
            return false;
        bool may_poll =
            synchronises(instruction) && (LLVMGetFirstUse(instruction) || LLVMIsAFenceInst(instruction));
        if (region && (is_barrier(instruction) || (may_poll && repeats_in(region, block))))
            return false;
    }
    for (size_t i = 0; i < block->edges[CFG_FORWARD].count; i++) {
        const struct cfg_block *target = block->edges[CFG_FORWARD].items[i];
        if (target->rank[CFG_FORWARD] <= block->rank[CFG_FORWARD] && !cfg_dominates(target, block))
            return false; /* A loop with several entries is not known as a loop. */
    }
    return true;
}

bool divergence_analyse(struct divergence *divergence, struct job *job, LLVMValueRef work_item,
                        const struct coarsening *coarsening)
{
    *divergence = (struct divergence){.varying.arena = &job->arena};
    cfg_build(&divergence->cfg, &job->arena, work_item);
    cfg_blocks blocks = divergence->cfg.blocks;
    divergence->regions = ARENA_NEW(&job->arena, struct divergent_region *, blocks.count);

    struct analysis analysis = {divergence, coarsening, &job->arena,
                                ARENA_NEW(&job->arena, bool, blocks.count), .has_changed = true};
    find_effects(&analysis);
    while (analysis.has_changed) {
        analysis.has_changed = false;
        for (size_t i = 0; i < blocks.count; i++)
            if (!visit_block(&analysis, blocks.items[i]))
                return false;
    }
    for (size_t i = 0; i < blocks.count; i++)
        if (!is_suited(divergence, blocks.items[i]))
            return false;
    return true;
}
