/* Finds the loops in which a work-item may wait for another: the exit hangs on an atomic or volatile look at
 * one address. Such a kernel runs at width 1, unless it has sub-groups, and yields before each further round.
 *
 *     while (atomic_load(flag) == 0) {}    =>    while (atomic_load(flag) == 0) yield();
 *
 * Counters, probes of hash tables and compare-and-swap updates always make progress. But of the lanes that
 * compare and swap one address together only one succeeds, so such a loop becomes a function that runs lane
 * by lane. */
#include "compiler/bridge.h"
#include "compiler/simd/cfg.h"
#include "compiler/simd/simd.h"

struct search {
    struct simd *simd;
    struct cfg cfg;
    const struct cfg_loop *loop;
    struct map seen; /* to the loop for which an instruction was visited */
    ARRAY(LLVMValueRef) work;
    bool waits, updates;
};

static bool is_inside(const struct search *search, LLVMValueRef value)
{
    const struct cfg_block *block =
        LLVMIsAInstruction(value) ? cfg_find(&search->cfg, LLVMGetInstructionParent(value)) : NULL;
    return block && cfg_loop_contains(search->loop, block);
}

/* Past a few steps the answer is no, which costs speed only. */
static bool changes(const struct search *search, LLVMValueRef value, unsigned steps)
{
    if (!steps || !is_inside(search, value))
        return false;
    if (LLVMIsAPHINode(value) || !(instruction_is_pure(value) || access_is_plain(value)))
        return true;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (changes(search, LLVMGetOperand(value, i), steps - 1))
            return true;
    return false;
}

static bool is_counter(LLVMValueRef access)
{
    if (!LLVMIsAAtomicRMWInst(access))
        return false;
    LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(access);
    return (operation == LLVMAtomicRMWBinOpAdd || operation == LLVMAtomicRMWBinOpSub) &&
           !LLVMIsNull(LLVMGetOperand(access, 1));
}

static void visit(struct search *search, LLVMValueRef value)
{
    if (!is_inside(search, value) || map_get(&search->seen, value) == search->loop)
        return;
    map_put(&search->seen, value, (void *)search->loop);
    ARRAY_PUSH(search->simd->arena, search->work, value);
}

static void examine(struct search *search, LLVMValueRef instruction)
{
    enum { STEPS = 6 };
    LLVMValueRef pointer = ir_accessed_pointer(instruction);
    if (pointer && !access_is_plain(instruction)) {
        if (LLVMIsAAtomicCmpXchgInst(instruction) && changes(search, LLVMGetOperand(instruction, 1), STEPS))
            search->updates = true;
        else if (!is_counter(instruction) && !changes(search, pointer, STEPS))
            search->waits = true;
        return;
    }
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        visit(search, LLVMGetOperand(instruction, i));

    /* A flag that is set under a branch depends on that branch. */
    for (unsigned i = 0; LLVMIsAPHINode(instruction) && i < LLVMCountIncoming(instruction); i++) {
        const struct cfg_block *source = cfg_find(&search->cfg, LLVMGetIncomingBlock(instruction, i));
        if (source && source->dominator[CFG_FORWARD] &&
            LLVMIsConstant(LLVMGetIncomingValue(instruction, i))) {
            visit(search, LLVMGetBasicBlockTerminator(source->ir));
            visit(search, LLVMGetBasicBlockTerminator(source->dominator[CFG_FORWARD]->ir));
        }
    }
}

static bool loop_spins(struct search *search, const struct cfg_block *header)
{
    search->loop = header->loop;
    search->waits = search->updates = false;
    for (unsigned i = header->index; i <= header->last_dominated; i++) {
        const struct cfg_block *block = search->cfg.blocks.items[i];
        for (size_t j = 0; j < block->edges[CFG_FORWARD].count && cfg_loop_contains(header->loop, block); j++)
            if (!cfg_loop_contains(header->loop, block->edges[CFG_FORWARD].items[j]))
                visit(search, LLVMGetBasicBlockTerminator(block->ir));
    }
    while (search->work.count)
        examine(search, search->work.items[--search->work.count]);
    return search->waits && !search->updates;
}

static bool looks_at_shared_memory(LLVMValueRef function)
{
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (ir_accessed_pointer(instruction) && !access_is_plain(instruction))
                return true;
    return false;
}

typedef ARRAY(LLVMBasicBlockRef) block_list;

/* Empty unless the loop is innermost and calls only intrinsics. */
static block_list blocks_to_extract(const struct search *search, const struct cfg_block *header)
{
    block_list blocks = {0};
    for (unsigned i = header->index; i <= header->last_dominated; i++) {
        const struct cfg_block *block = search->cfg.blocks.items[i];
        if (!cfg_loop_contains(header->loop, block))
            continue;
        FOR_EACH_INSTRUCTION (call, block->ir)
            if (block->loop != header->loop ||
                (LLVMIsACallInst(call) && !(ir_callee(call) && LLVMGetIntrinsicID(ir_callee(call)))))
                return (block_list){0};
        ARRAY_PUSH(search->simd->arena, blocks, block->ir);
    }
    return blocks;
}

static void extract_update(block_list blocks)
{
    LLVMValueRef function = blocks.count ? bridge_extract_function(blocks.items, blocks.count) : NULL;
    if (function)
        LLVMAddTargetDependentFunctionAttr(function, BY_LANE_ATTRIBUTE, "");
}

static void mark_function(struct simd *simd, LLVMValueRef function)
{
    struct search search = {.simd = simd, .seen.arena = simd->arena};
    ARRAY(block_list) updates = {0};
    cfg_build(&search.cfg, simd->arena, function);
    for (size_t i = 0; i < search.cfg.blocks.count; i++) {
        const struct cfg_block *header = search.cfg.blocks.items[i];
        if (!header->loop || header->loop->header != header)
            continue;
        if (!loop_spins(&search, header)) {
            if (search.updates && !simd->for_debugger)
                ARRAY_PUSH(simd->arena, updates, blocks_to_extract(&search, header));
            continue;
        }
        simd->spins = true;
        for (size_t j = 0; function == simd->kernel && j < header->edges[CFG_BACKWARD].count; j++) {
            const struct cfg_block *latch = header->edges[CFG_BACKWARD].items[j];
            if (cfg_dominates(header, latch)) {
                LLVMPositionBuilderBefore(simd->builder, LLVMGetBasicBlockTerminator(latch->ir));
                primitive_call(simd, PRIMITIVE_YIELD, 0);
            }
        }
    }
    for (size_t i = 0; i < updates.count; i++)
        extract_update(updates.items[i]);
}

void simd_mark_spin_loops(struct simd *simd)
{
    FOR_EACH_FUNCTION (function, simd->job->ir)
        if (!function_is_marked_by_lane(function) && looks_at_shared_memory(function))
            mark_function(simd, function);
}
