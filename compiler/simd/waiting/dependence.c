/* Finds all that may depend on what a loop or function reads from other work-items. The analysis is
 * conservative: it may report a dependence that does not exist, but misses none. */
#include "compiler/simd/waiting/dependence.h"

#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/analysis/overlap.h"

static bool contains(const struct region *region, const struct cfg_block *block)
{
    return block && (!region->loop || cfg_loop_contains(region->loop, block));
}

void region_collect(struct region *region)
{
    const struct cfg_block *first = region->loop ? region->loop->header : region->cfg->blocks.items[0];
    for (unsigned i = first->index; i <= first->last_dominated; i++)
        if (contains(region, region->cfg->blocks.items[i]))
            FOR_EACH_INSTRUCTION (instruction, region->cfg->blocks.items[i]->ir)
                ARRAY_PUSH(region->simd->arena, region->instructions, instruction);
}

const struct cfg_block *region_block_of(const struct region *region, LLVMValueRef value)
{
    const struct cfg_block *block =
        LLVMIsAInstruction(value) ? cfg_find(region->cfg, LLVMGetInstructionParent(value)) : NULL;
    return contains(region, block) ? block : NULL;
}

static bool is_invariant(const struct region *region, LLVMValueRef value, unsigned depth)
{
    if (!region_block_of(region, value))
        return true;
    if (!depth || !instruction_is_rematerialisable(value))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_invariant(region, LLVMGetOperand(value, i), depth - 1))
            return false;
    return true;
}

bool region_is_invariant(const struct region *region, LLVMValueRef value)
{
    enum { MAX_DEPTH = 6 };
    return is_invariant(region, value, MAX_DEPTH);
}

bool region_always_runs(const struct region *region, LLVMValueRef instruction)
{
    const struct cfg_block *block = region_block_of(region, instruction);
    cfg_blocks sources = region->loop->header->edges[CFG_BACKWARD];
    for (size_t i = 0; block && i < sources.count; i++)
        if (contains(region, sources.items[i]) && !cfg_dominates(block, sources.items[i]))
            return false;
    return block != NULL;
}

/* ---- Kinds of instruction ---- */

/* Tells whether an instruction is an atomic or volatile access to memory that may be shared. */
static bool communicates(LLVMValueRef instruction)
{
    return ir_accessed_pointer(instruction) && !ir_is_plain_access(instruction) && !variable_of(instruction);
}

static struct function_summary summary_of(const struct region *region, LLVMValueRef instruction)
{
    const struct function_summary *summary =
        ir_callee(instruction) ? map_get(region->summaries, ir_callee(instruction)) : NULL;
    return summary ? *summary : (struct function_summary){0};
}

bool region_is_observation(const struct region *region, LLVMValueRef instruction)
{
    return (communicates(instruction) && LLVMGetFirstUse(instruction)) ||
           summary_of(region, instruction).observes;
}

bool region_is_update(const struct region *region, LLVMValueRef instruction)
{
    return (communicates(instruction) && !LLVMIsALoadInst(instruction)) ||
           summary_of(region, instruction).updates;
}

bool region_is_fence(const struct region *region, LLVMValueRef instruction)
{
    if (!LLVMIsAFenceInst(instruction))
        return summary_of(region, instruction).fences;
    FOR_EACH_INSTRUCTION (other, LLVMGetInstructionParent(instruction))
        if (primitive_of(other) == PRIMITIVE_BARRIER || primitive_of(other) == PRIMITIVE_SUB_GROUP_BARRIER)
            return false;
    return true;
}

static bool is_call_with_memory(LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    return LLVMIsACallInst(instruction) && !primitive_of(instruction) && !instruction_is_pure(instruction) &&
           (!callee || !LLVMGetIntrinsicID(callee) || ir_name_starts(callee, "llvm.mem"));
}

static bool is_changing_load(LLVMValueRef instruction)
{
    return LLVMIsALoadInst(instruction) && !instruction_is_rematerialisable(instruction);
}

static bool is_poll(const struct region *region, LLVMValueRef instruction)
{
    if (LLVMIsAAtomicRMWInst(instruction) && !LLVMIsNull(LLVMGetOperand(instruction, 1)) &&
        (LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpAdd ||
         LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpSub))
        return false;
    return !ir_accessed_pointer(instruction) || region_is_invariant(region, ir_accessed_pointer(instruction));
}

/* ---- Propagation ---- */

struct search {
    const struct region *region;
    struct map dependent;
    ARRAY(LLVMValueRef) work;
    ARRAY(LLVMValueRef) readers; /* The reads of memory that no dependent store has reached yet. */
    struct dependence result;
};

static void mark(struct search *search, LLVMValueRef value)
{
    if (!region_block_of(search->region, value) || map_get(&search->dependent, value))
        return;
    map_put(&search->dependent, value, value);
    ARRAY_PUSH(search->region->simd->arena, search->work, value);
}

/* Marks what is control dependent on a branch: all that runs before its post-dominator, and the phis
 * there. */
static void follow_branch(struct search *search, const struct cfg_block *block)
{
    const struct region *region = search->region;
    const struct cfg_block *post_dominator = block->dominator[CFG_BACKWARD];
    search->result.exit |= !region->loop && block->edges[CFG_FORWARD].count > 1;
    struct map seen = {.arena = region->simd->arena};
    ARRAY(const struct cfg_block *) work = {0};
    ARRAY_PUSH(seen.arena, work, block);
    while (work.count) {
        cfg_blocks targets = work.items[--work.count]->edges[CFG_FORWARD];
        for (size_t i = 0; i < targets.count; i++) {
            struct cfg_block *target = targets.items[i];
            search->result.exit |= !contains(region, target);
            if (!contains(region, target) || map_get(&seen, target))
                continue;
            map_put(&seen, target, target);
            FOR_EACH_INSTRUCTION (instruction, target->ir)
                if (LLVMIsAPHINode(instruction) ||
                    (target != post_dominator && !LLVMIsABranchInst(instruction)))
                    mark(search, instruction);
            if (target != post_dominator)
                ARRAY_PUSH(seen.arena, work, target);
        }
    }
}

static void follow_store(struct search *search, LLVMValueRef store)
{
    search->result.effect |= !LLVMIsAStoreInst(store) || !variable_of(store);
    for (size_t i = search->readers.count; i-- > 0;) {
        if (may_overlap(store, search->readers.items[i])) {
            mark(search, search->readers.items[i]);
            search->readers.items[i] = search->readers.items[--search->readers.count];
        }
    }
}

static void follow(struct search *search, LLVMValueRef instruction)
{
    if (LLVMIsAReturnInst(instruction))
        search->result.effect |= LLVMGetNumOperands(instruction) > 0;
    else if (LLVMIsATerminatorInst(instruction))
        follow_branch(search, region_block_of(search->region, instruction));
    else if (is_call_with_memory(instruction) ||
             (LLVMIsAStoreInst(instruction) && !communicates(instruction)))
        follow_store(search, instruction);
    FOR_EACH_USE (use, instruction)
        mark(search, LLVMGetUser(use));
}

/* Tells whether the region has a fence or a yield, after which plain loads too may see others' writes. */
static bool synchronises(const struct region *region)
{
    for (size_t i = 0; i < region->instructions.count; i++)
        if (region_is_fence(region, region->instructions.items[i]) ||
            primitive_of(region->instructions.items[i]) == PRIMITIVE_YIELD)
            return true;
    return false;
}

static bool is_of_kind(const struct region *region, LLVMValueRef observation, enum observations kind)
{
    if (kind == OBSERVE_UPDATES)
        return region_is_update(region, observation);
    return kind == OBSERVE_ALL || is_poll(region, observation);
}

struct dependence dependence_find(const struct region *region, enum observations observations)
{
    struct search search = {region, .dependent.arena = region->simd->arena};
    bool loads_observe = synchronises(region);
    for (size_t i = 0; i < region->instructions.count; i++) {
        LLVMValueRef instruction = region->instructions.items[i];
        bool reads = is_changing_load(instruction) || is_call_with_memory(instruction);
        bool observes =
            region_is_observation(region, instruction) ||
            (loads_observe && reads && !(LLVMIsALoadInst(instruction) && variable_of(instruction)));
        if (observes && is_of_kind(region, instruction, observations))
            mark(&search, instruction);
        else if (reads)
            ARRAY_PUSH(region->simd->arena, search.readers, instruction);
    }
    while (search.work.count && !(region->loop && search.result.exit))
        follow(&search, search.work.items[--search.work.count]);
    return search.result;
}
