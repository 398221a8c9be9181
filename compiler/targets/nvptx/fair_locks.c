/* Gives every lane of a warp a chance at a lock that a loop takes and releases until some condition holds.
 *
 * The hardware performs the atomics of a warp in the order of its lanes, so the lowest lane that tries a free
 * lock always gets it. If that lane releases the lock and tries again, the lane that could end the wait never
 * has its turn.
 *
 * The pass expects optimised code. It finds each atomic whose word is released in the same loop, unless that
 * loop only counts. The lanes from a pseudo-random one upwards then perform the atomic before the others.
 *
 *     do { while (xchg(lock, 1));  ready = *flag;  xchg(lock, 0); } while (!ready);
 * has its first exchange replaced by
 *     first = hash(clock()) % 32;
 *     if (lane >= first) old = xchg(lock, 1);
 *     if (lane < first) old = xchg(lock, 1); */
#include "compiler/ir/cfg.h"
#include "compiler/targets/nvptx/nvptx.h"

static bool is_read_modify_write(LLVMValueRef value)
{
    return LLVMIsAAtomicRMWInst(value) || LLVMIsAAtomicCmpXchgInst(value);
}

static bool is_inside(const struct cfg *cfg, const struct cfg_loop *loop, LLVMValueRef value)
{
    const struct cfg_block *block =
        LLVMIsAInstruction(value) ? cfg_find(cfg, LLVMGetInstructionParent(value)) : NULL;
    return block && cfg_loop_contains(loop, block);
}

static bool releases(const struct cfg *cfg, const struct cfg_loop *loop, LLVMValueRef lock)
{
    for (size_t i = 0; i < cfg->blocks.count; i++)
        if (cfg_loop_contains(loop, cfg->blocks.items[i]))
            FOR_EACH_INSTRUCTION (instruction, cfg->blocks.items[i]->ir)
                if (ir_accessed_pointer(instruction) == lock && !LLVMGetFirstUse(instruction) &&
                    !LLVMIsALoadInst(instruction))
                    return true;
    return false;
}

/* Whether the exits of a loop depend neither on what it reads nor on the way that a round takes. */
static bool only_counts(struct arena *arena, const struct cfg *cfg, const struct cfg_loop *loop)
{
    ARRAY(LLVMValueRef) pending = {0};
    struct map seen = {.arena = arena};
    for (size_t i = 0; i < cfg->blocks.count; i++) {
        const struct cfg_block *block = cfg->blocks.items[i];
        for (size_t j = 0; cfg_loop_contains(loop, block) && j < block->edges[CFG_FORWARD].count; j++)
            if (!cfg_loop_contains(loop, block->edges[CFG_FORWARD].items[j]))
                ARRAY_PUSH(arena, pending, LLVMGetOperand(LLVMGetBasicBlockTerminator(block->ir), 0));
    }
    while (pending.count) {
        LLVMValueRef value = pending.items[--pending.count];
        if (!is_inside(cfg, loop, value) || map_get(&seen, value))
            continue;
        map_put(&seen, value, value);
        if (ir_accessed_pointer(value) || LLVMIsACallInst(value) ||
            (LLVMIsAPHINode(value) && LLVMGetInstructionParent(value) != loop->header->ir))
            return false;
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            ARRAY_PUSH(arena, pending, LLVMGetOperand(value, i));
    }
    return true;
}

static bool may_starve(struct arena *arena, const struct cfg *cfg, const struct cfg_block *block,
                       LLVMValueRef atomic)
{
    for (const struct cfg_loop *loop = block->loop; loop; loop = loop->parent)
        if (releases(cfg, loop, ir_accessed_pointer(atomic)) && !only_counts(arena, cfg, loop))
            return true;
    return false;
}

/* Runs a copy of `atomic` before it where `condition` holds. Returns the copy's result there, and `otherwise`
 * elsewhere. */
static LLVMValueRef copy_under(struct nvptx *gpu, LLVMValueRef atomic, LLVMValueRef condition,
                               LLVMValueRef otherwise)
{
    LLVMBasicBlockRef before = cfg_split_before(atomic), after = LLVMGetInstructionParent(atomic);
    LLVMBasicBlockRef arm = LLVMInsertBasicBlockInContext(gpu->job->context, after, "");
    LLVMValueRef copy = LLVMInstructionClone(atomic);
    LLVMPositionBuilderAtEnd(gpu->builder, before);
    LLVMBuildCondBr(gpu->builder, condition, arm, after);
    LLVMPositionBuilderAtEnd(gpu->builder, arm);
    LLVMInsertIntoBuilder(gpu->builder, copy);
    LLVMBuildBr(gpu->builder, after);

    LLVMPositionBuilderBefore(gpu->builder, atomic);
    LLVMValueRef result = LLVMBuildPhi(gpu->builder, LLVMTypeOf(atomic), "");
    LLVMAddIncoming(result, (LLVMValueRef[]){copy, otherwise}, (LLVMBasicBlockRef[]){arm, before}, 2);
    return result;
}

static void rotate_lanes(struct nvptx *gpu, LLVMValueRef atomic)
{
    const unsigned golden_ratio = 0x9e3779b1, lane_bits = __builtin_ctz(GPU_WARP_SIZE);
    LLVMBuilderRef builder = gpu->builder;
    LLVMPositionBuilderBefore(builder, atomic);
    LLVMValueRef lane = ir_call_intrinsic(builder, "llvm.nvvm.read.ptx.sreg.laneid", NULL, 0, NULL, 0);
    LLVMValueRef clock = ir_call_intrinsic(builder, "llvm.nvvm.read.ptx.sreg.clock", NULL, 0, NULL, 0);
    LLVMValueRef hash = LLVMBuildMul(builder, clock, LLVMConstInt(gpu->i32, golden_ratio, false), "");
    LLVMValueRef first = LLVMBuildLShr(builder, hash, LLVMConstInt(gpu->i32, 32 - lane_bits, false), "");
    LLVMValueRef is_early = LLVMBuildICmp(builder, LLVMIntUGE, lane, first, "");
    LLVMValueRef is_late = LLVMBuildICmp(builder, LLVMIntULT, lane, first, "");
    LLVMValueRef early = copy_under(gpu, atomic, is_early, LLVMConstNull(LLVMTypeOf(atomic)));
    ir_replace(atomic, copy_under(gpu, atomic, is_late, early));
}

void nvptx_make_locks_fair(struct nvptx *gpu)
{
    struct arena *arena = &gpu->job->arena;
    ARRAY(LLVMValueRef) atomics = {0};
    FOR_EACH_FUNCTION (function, gpu->job->ir) {
        if (LLVMIsDeclaration(function))
            continue;
        struct cfg cfg;
        cfg_build(&cfg, arena, function);
        for (size_t i = 0; i < cfg.blocks.count; i++)
            FOR_EACH_INSTRUCTION (instruction, cfg.blocks.items[i]->ir)
                if (is_read_modify_write(instruction) && LLVMGetFirstUse(instruction) &&
                    may_starve(arena, &cfg, cfg.blocks.items[i], instruction))
                    ARRAY_PUSH(arena, atomics, instruction);
    }
    for (size_t i = 0; i < atomics.count; i++)
        rotate_lanes(gpu, atomics.items[i]);
}
