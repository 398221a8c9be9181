/* Keeps nvptx_reconverge from making the holder of a lock wait for lanes that want the lock. That pass has
 * lanes wait at each branch that decides whether they reach a sub-group function. So after code that may take
 * a lock, all ways run on as far as they can without such a function, and then meet at one branch that
 * decides.
 *
 *     lock(); if (c) { unlock(); return; } unlock(); ballot();
 * becomes
 *     lock(); if (c) { unlock(); way = 0; } else { unlock(); way = 1; } if (way == 0) return; ballot(); */
#include "compiler/simd/waiting/area.h"
#include "compiler/targets/nvptx/nvptx.h"

/* Whether lanes may wait for each other at an instruction. Every function that uses sub-groups has been
 * inlined, so only convergent intrinsics, inline assembly and the kernel's return count. */
static bool synchronizes_lanes(LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    if (!callee)
        return LLVMIsAReturnInst(instruction) || LLVMIsACallInst(instruction);
    return LLVMGetIntrinsicID(callee) && ir_has_attribute(callee, LLVMAttributeFunctionIndex, "convergent");
}

static bool may_take_lock(const struct cfg_block *block)
{
    FOR_EACH_INSTRUCTION (instruction, block->ir) {
        bool observes = ir_accessed_pointer(instruction) && LLVMGetFirstUse(instruction) &&
                        (LLVMIsAtomic(instruction) || LLVMGetVolatile(instruction));
        if ((observes && block->loop) ||
            (ir_callee(instruction) && !LLVMIsDeclaration(ir_callee(instruction))))
            return true;
    }
    return false;
}

/* The first block that may take a lock and is not among `handled`, or NULL. */
static const struct cfg_block *next_lock(const struct cfg *cfg, const struct map *handled)
{
    for (size_t i = 0; i < cfg->blocks.count; i++)
        if (!map_get(handled, cfg->blocks.items[i]->ir) && may_take_lock(cfg->blocks.items[i]))
            return cfg->blocks.items[i];
    return NULL;
}

struct exit {
    LLVMValueRef branch;
    unsigned edge;
};

typedef ARRAY(struct exit) exit_list;

static exit_list exits_of(struct arena *arena, const struct cfg *cfg, const bool *contains)
{
    exit_list exits = {0};
    for (size_t i = 0; i < cfg->blocks.count; i++) {
        const struct cfg_block *block = cfg->blocks.items[i];
        for (unsigned j = 0; contains[i] && j < block->edges[CFG_FORWARD].count; j++)
            if (!contains[block->edges[CFG_FORWARD].items[j]->index])
                ARRAY_PUSH(arena, exits, ((struct exit){LLVMGetBasicBlockTerminator(block->ir), j}));
    }
    return exits;
}

/* Sends all exits through one block that switches on `way`. Exits to the same block share a case, so that
 * their lanes arrive there together. */
static void join_exits(struct nvptx *gpu, LLVMValueRef kernel, exit_list exits)
{
    LLVMContextRef context = gpu->job->context;
    LLVMPositionBuilderBefore(gpu->builder, ir_body_start(kernel));
    LLVMValueRef way = LLVMBuildAlloca(gpu->builder, gpu->i32, "way");
    LLVMBasicBlockRef junction = LLVMAppendBasicBlockInContext(context, kernel, "");
    LLVMPositionBuilderAtEnd(gpu->builder, junction);
    LLVMValueRef choice = LLVMBuildSwitch(gpu->builder, LLVMBuildLoad2(gpu->builder, gpu->i32, way, ""),
                                          LLVMGetSuccessor(exits.items[0].branch, exits.items[0].edge), 1);
    struct map detours = {.arena = &gpu->job->arena};
    for (size_t i = 0; i < exits.count; i++) {
        LLVMBasicBlockRef target = LLVMGetSuccessor(exits.items[i].branch, exits.items[i].edge);
        if (!map_get(&detours, target)) {
            LLVMValueRef number = LLVMConstInt(gpu->i32, i, false);
            if (i)
                LLVMAddCase(choice, number, target);
            map_put(&detours, target, LLVMAppendBasicBlockInContext(context, kernel, ""));
            LLVMPositionBuilderAtEnd(gpu->builder, map_get(&detours, target));
            LLVMBuildStore(gpu->builder, number, way);
            LLVMBuildBr(gpu->builder, junction);
        }
        LLVMSetSuccessor(exits.items[i].branch, exits.items[i].edge, map_get(&detours, target));
    }
}

bool nvptx_release_before_waiting(struct nvptx *gpu, LLVMValueRef kernel)
{
    struct job *job = gpu->job;
    struct arena *arena = &job->arena;
    struct map handled = {.arena = arena};
    struct cfg cfg;
    cfg_build(&cfg, arena, kernel);
    if (!next_lock(&cfg, &handled))
        return true;

    /* With one latch, a loop that has a sub-group function goes round only outside the areas. */
    area_isolate(arena, kernel, synchronizes_lanes);
    if (!ir_run_passes(job->ir, job->machine, "function(loop-simplify,reg2mem)", job->log))
        return false;
    for (;;) {
        cfg_build(&cfg, arena, kernel);
        const struct cfg_block *lock = next_lock(&cfg, &handled);
        if (!lock)
            return ir_run_passes(job->ir, job->machine, "function(mem2reg,adce)", job->log);
        const bool *borders = area_find_borders(arena, &cfg, synchronizes_lanes);
        const bool *contains = area_from(arena, &cfg, borders, area_widest_entry(arena, &cfg, borders, lock));
        for (size_t i = 0; i < cfg.blocks.count; i++)
            if (contains[i] || i == lock->index)
                map_put(&handled, cfg.blocks.items[i]->ir, &handled);
        exit_list exits = exits_of(arena, &cfg, contains);
        if (exits.count > 1)
            join_exits(gpu, kernel, exits);
    }
}
