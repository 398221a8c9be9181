/* The group uniformity analysis finds the values that are the same in all vectors of a group, and whether
 * all vectors therefore reach the same suspend points. It is a divergence analysis with vectors in place
 * of lanes, which follows data and control dependences from the ids. Whatever is loaded from writable
 * memory counts as differing, so a kernel with a data race cannot break the schedule. */
#include "compiler/simd/barriers/coroutine.h"

struct spread {
    struct step *step;
    ARRAY(LLVMValueRef) work;
    /* Tells for each block, by index, whether it lies between a branch that differs between vectors and
     * the post-dominator of that branch. */
    bool *controlled;
};

static void differs(struct spread *spread, LLVMValueRef value)
{
    if (map_get(&spread->step->per_vector, value))
        return;
    map_put(&spread->step->per_vector, value, value);
    ARRAY_PUSH(spread->step->simd->arena, spread->work, value);
}

static void phis_differ(struct spread *spread, const struct cfg_block *block)
{
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block->ir); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi))
        differs(spread, phi);
}

static void branch_differs(struct spread *spread, struct cfg_block *from)
{
    struct cfg_block *meeting = from->dominator[CFG_BACKWARD];
    if (meeting)
        phis_differ(spread, meeting);
    if (spread->controlled[from->index])
        return;

    cfg_blocks work = {0};
    ARRAY_PUSH(spread->step->simd->arena, work, from);
    while (work.count) {
        cfg_blocks targets = work.items[--work.count]->edges[CFG_FORWARD];
        for (size_t i = 0; i < targets.count; i++) {
            struct cfg_block *block = targets.items[i];
            if (block == meeting || spread->controlled[block->index])
                continue;
            spread->controlled[block->index] = true;
            phis_differ(spread, block);
            ARRAY_PUSH(spread->step->simd->arena, work, block);
        }
    }
}

static void seed(struct spread *spread)
{
    const struct step *step = spread->step;
    differs(spread, step_parameter(step, STEP_PRIVATE));
    for (unsigned i = STEP_VECTOR; i < STEP_LOCAL_ID; i++)
        differs(spread, step_parameter(step, i));
    for (unsigned dimension = 0; dimension < 3; dimension++) {
        if (simd_known_local_size(step->simd, dimension) != 1) {
            differs(spread, step_parameter(step, STEP_LOCAL_ID + dimension));
            differs(spread, step_parameter(step, STEP_GLOBAL_ID + dimension));
        }
    }
    for (size_t i = 0; i < step->cfg.blocks.count; i++)
        FOR_EACH_INSTRUCTION (instruction, step->cfg.blocks.items[i]->ir)
            if (!instruction_is_repeatable(instruction) && !LLVMIsAPHINode(instruction) &&
                !type_is(LLVMTypeOf(instruction), LLVMVoidTypeKind))
                differs(spread, instruction);
}

void step_find_agreement(struct step *step)
{
    struct spread spread = {step, .controlled = ARENA_NEW(step->simd->arena, bool, step->cfg.blocks.count)};
    seed(&spread);
    while (spread.work.count) {
        LLVMValueRef value = spread.work.items[--spread.work.count];
        struct cfg_block *block = LLVMIsAInstruction(value) && LLVMIsATerminatorInst(value)
                                      ? cfg_find(&step->cfg, LLVMGetInstructionParent(value))
                                      : NULL;
        if (block)
            branch_differs(&spread, block);
        FOR_EACH_USE (use, value)
            differs(&spread, LLVMGetUser(use));
    }

    step->lockstep = step->barrier_count == step->pauses.count && !step->simd->for_debugger;
    for (size_t i = 0; i < step->pauses.count; i++) {
        const struct cfg_block *block = cfg_find(&step->cfg, step->pauses.items[i].before);
        step->lockstep &= !block || !spread.controlled[block->index];
    }
}
