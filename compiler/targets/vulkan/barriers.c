/* Lowers the barriers of groups and sub-groups, and finds whether anything orders global memory.
 *
 * A barrier that orders global memory makes a GPU wait for its outstanding accesses and may empty a cache. So
 * a barrier does that only if there is an access to changing global memory on each side, and one of them
 * writes.
 *
 *     call void @__weft_barrier()    =>    OpControlBarrier Workgroup Workgroup
 * AcquireRelease|WorkgroupMemory */
#include "compiler/ir/cfg.h"
#include "compiler/targets/gpu/gpu.h"
#include "compiler/targets/vulkan/vulkan.h"

enum { READS = 1, WRITES = 2 };

static unsigned global_effects(LLVMValueRef instruction)
{
    LLVMValueRef pointer = ir_accessed_pointer(instruction), callee = ir_callee(instruction);
    if (!pointer)
        return callee && !LLVMIsDeclaration(callee) ? READS | WRITES : 0;
    if (ir_space_of(pointer) == SPACE_LOCAL || ir_space_of(pointer) == (enum address_space)SPACE_PRIVATE)
        return 0;
    if (!LLVMIsALoadInst(instruction))
        return READS | WRITES;
    return vulkan_is_invariant(instruction) ? 0 : READS;
}

/* Returns for each block, by its index, the effects of the code that may run before it, or for CFG_BACKWARD
 * after it. */
static unsigned *spread_effects(struct vulkan *vulkan, const struct cfg *cfg, enum cfg_direction direction)
{
    unsigned *effects = ARENA_NEW(vulkan->arena, unsigned, cfg->blocks.count);
    unsigned *own = ARENA_NEW(vulkan->arena, unsigned, cfg->blocks.count);
    cfg_blocks pending = {0};
    for (size_t i = 0; i < cfg->blocks.count; i++) {
        FOR_EACH_INSTRUCTION (instruction, cfg->blocks.items[i]->ir)
            own[i] |= global_effects(instruction);
        ARRAY_PUSH(vulkan->arena, pending, cfg->blocks.items[i]);
    }
    while (pending.count) {
        const struct cfg_block *block = pending.items[--pending.count];
        unsigned passed = effects[block->index] | own[block->index];
        for (size_t i = 0; i < block->edges[direction].count; i++) {
            struct cfg_block *next = block->edges[direction].items[i];
            if (passed & ~effects[next->index])
                ARRAY_PUSH(vulkan->arena, pending, next);
            effects[next->index] |= passed;
        }
    }
    return effects;
}

static bool is_barrier(LLVMValueRef instruction)
{
    return ir_calls(instruction, "__weft_barrier") || ir_calls(instruction, "__weft_sub_group_barrier");
}

static void insert_barrier(struct vulkan *vulkan, LLVMValueRef before, bool is_of_group,
                           bool orders_global_memory)
{
    bool waits = is_of_group || vulkan_has(vulkan, VULKAN_SUB_GROUP_BARRIERS);
    LLVMValueRef scope = vulkan_u32(vulkan, is_of_group ? SpvScopeWorkgroup : SpvScopeSubgroup);
    uint32_t semantics = SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsMakeAvailableMask |
                         SpvMemorySemanticsMakeVisibleMask | SpvMemorySemanticsWorkgroupMemoryMask |
                         (orders_global_memory ? SpvMemorySemanticsUniformMemoryMask : 0);
    LLVMPositionBuilderBefore(vulkan->builder, before);
    LLVMValueRef operands[] = {scope, scope, vulkan_u32(vulkan, semantics)};
    vulkan_instruction(vulkan, VULKAN_INSTRUCTION, waits ? SpvOpControlBarrier : SpvOpMemoryBarrier, false,
                       LLVMVoidTypeInContext(vulkan->job->context), operands + !waits, 2 + waits);
    vulkan->orders_global_memory |= orders_global_memory;
}

static void lower_in_block(struct vulkan *vulkan, LLVMBasicBlockRef block, unsigned before, unsigned after)
{
    struct map effects_after = {.arena = vulkan->arena};
    for (LLVMValueRef last = LLVMGetLastInstruction(block); last; last = LLVMGetPreviousInstruction(last)) {
        after |= global_effects(last);
        if (is_barrier(last))
            map_put(&effects_after, last, (void *)(uintptr_t)after);
    }
    FOR_EACH_INSTRUCTION (instruction, block) {
        before |= global_effects(instruction);
        if (!is_barrier(instruction))
            continue;
        after = (uintptr_t)map_get(&effects_after, instruction);
        insert_barrier(vulkan, instruction, ir_calls(instruction, "__weft_barrier"),
                       before && after && (before | after) & WRITES);
        LLVMInstructionEraseFromParent(instruction);
    }
}

static void note_ordering(struct vulkan *vulkan, LLVMValueRef instruction)
{
    if (LLVMIsAtomic(instruction))
        vulkan->orders_global_memory |= vulkan_ordering(instruction) != LLVMAtomicOrderingMonotonic;
}

void vulkan_lower_barriers(struct vulkan *vulkan)
{
    struct cfg cfg;
    cfg_build(&cfg, vulkan->arena, vulkan->entry);
    const unsigned *before = spread_effects(vulkan, &cfg, CFG_FORWARD);
    const unsigned *after = spread_effects(vulkan, &cfg, CFG_BACKWARD);
    for (size_t i = 0; i < cfg.blocks.count; i++)
        lower_in_block(vulkan, cfg.blocks.items[i]->ir, before[i], after[i]);
    vulkan_visit(vulkan, note_ordering);
}

/* A sub-group's barrier waits only for the active lanes. NVIDIA's driver drops one that orders no memory. */
void vulkan_keep_loops_apart(struct vulkan *vulkan)
{
    value_list starts = gpu_find_shared_loop_starts(vulkan->job);
    for (size_t i = 0; i < starts.count; i++)
        insert_barrier(vulkan, starts.items[i], false, false);
}
