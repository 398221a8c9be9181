/* The group uniformity analysis finds the values that are the same in all vectors of a group, and whether
 * all vectors therefore reach the same suspend points. It is a divergence analysis with vectors in place
 * of lanes, which follows data and control dependences from the ids. Whatever is loaded from writable
 * memory counts as differing, so a kernel with a data race cannot break the schedule. */
#include "compiler/simd/barriers/coroutine.h"

struct propagation {
    struct coroutine *coroutine;
    ARRAY(LLVMValueRef) work;
    /* Tells for each block, by index, whether it lies between a branch that differs between vectors and
     * the post-dominator of that branch. */
    bool *controlled;
};

static void mark_per_vector(struct propagation *propagation, LLVMValueRef value)
{
    if (map_get(&propagation->coroutine->per_vector, value))
        return;
    map_put(&propagation->coroutine->per_vector, value, value);
    ARRAY_PUSH(propagation->coroutine->simd->arena, propagation->work, value);
}

static void mark_phis(struct propagation *propagation, const struct cfg_block *block)
{
    FOR_EACH_PHI (phi, block->ir)
        mark_per_vector(propagation, phi);
}

static void follow_branch(struct propagation *propagation, struct cfg_block *from)
{
    struct cfg_block *post_dominator = from->dominator[CFG_BACKWARD];
    if (post_dominator)
        mark_phis(propagation, post_dominator);
    if (propagation->controlled[from->index])
        return;

    cfg_blocks work = {0};
    ARRAY_PUSH(propagation->coroutine->simd->arena, work, from);
    while (work.count) {
        cfg_blocks targets = work.items[--work.count]->edges[CFG_FORWARD];
        for (size_t i = 0; i < targets.count; i++) {
            struct cfg_block *block = targets.items[i];
            if (block == post_dominator || propagation->controlled[block->index])
                continue;
            propagation->controlled[block->index] = true;
            mark_phis(propagation, block);
            ARRAY_PUSH(propagation->coroutine->simd->arena, work, block);
        }
    }
}

static void seed(struct propagation *propagation)
{
    const struct coroutine *coroutine = propagation->coroutine;
    mark_per_vector(propagation, coroutine_parameter(coroutine, COROUTINE_PRIVATE));
    for (unsigned i = COROUTINE_VECTOR; i < COROUTINE_LOCAL_ID; i++)
        mark_per_vector(propagation, coroutine_parameter(coroutine, i));
    for (unsigned dimension = 0; dimension < 3; dimension++) {
        if (simd_known_local_size(coroutine->simd, dimension) != 1) {
            mark_per_vector(propagation, coroutine_parameter(coroutine, COROUTINE_LOCAL_ID + dimension));
            mark_per_vector(propagation, coroutine_parameter(coroutine, COROUTINE_GLOBAL_ID + dimension));
        }
    }
    for (size_t i = 0; i < coroutine->cfg.blocks.count; i++)
        FOR_EACH_INSTRUCTION (instruction, coroutine->cfg.blocks.items[i]->ir)
            if (!instruction_is_rematerialisable(instruction) && !LLVMIsAPHINode(instruction) &&
                !type_is(LLVMTypeOf(instruction), LLVMVoidTypeKind))
                mark_per_vector(propagation, instruction);
}

void coroutine_find_group_uniformity(struct coroutine *coroutine)
{
    struct propagation propagation = {
        coroutine, .controlled = ARENA_NEW(coroutine->simd->arena, bool, coroutine->cfg.blocks.count)};
    seed(&propagation);
    while (propagation.work.count) {
        LLVMValueRef value = propagation.work.items[--propagation.work.count];
        struct cfg_block *block = LLVMIsAInstruction(value) && LLVMIsATerminatorInst(value)
                                      ? cfg_find(&coroutine->cfg, LLVMGetInstructionParent(value))
                                      : NULL;
        if (block)
            follow_branch(&propagation, block);
        FOR_EACH_USE (use, value)
            mark_per_vector(&propagation, LLVMGetUser(use));
    }

    coroutine->lockstep =
        coroutine->barrier_count == coroutine->suspend_points.count && !coroutine->simd->for_debugger;
    for (size_t i = 0; i < coroutine->suspend_points.count; i++) {
        const struct cfg_block *block = cfg_find(&coroutine->cfg, coroutine->suspend_points.items[i].before);
        coroutine->lockstep &= !block || !propagation.controlled[block->index];
    }
}
