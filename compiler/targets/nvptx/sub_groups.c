/* Lowers the primitives by which the lanes of a sub-group work together. A sub-group is a warp, or an aligned
 * part of one. The primitives number the lanes within the sub-group, and the instructions within the warp.
 *
 *     ballot(members, c)    =>    vote.ballot(members << first, c) >> first & all_lanes */
#include "compiler/targets/nvptx/nvptx.h"

static LLVMValueRef number(const struct nvptx *gpu, uint32_t value)
{
    return LLVMConstInt(gpu->i32, value, false);
}

static bool is_whole_warp(const struct nvptx *gpu)
{
    return job_sub_group_size(gpu->job) == GPU_WARP_SIZE;
}

static LLVMValueRef lane_in_warp(struct nvptx *gpu)
{
    return ir_call_intrinsic(gpu->builder, "llvm.nvvm.read.ptx.sreg.laneid", NULL, 0, NULL, 0);
}

/* Returns the lane of the warp at which this thread's sub-group starts. */
static LLVMValueRef first_lane(struct nvptx *gpu)
{
    if (is_whole_warp(gpu))
        return number(gpu, 0);
    return LLVMBuildAnd(gpu->builder, lane_in_warp(gpu), number(gpu, -job_sub_group_size(gpu->job)), "");
}

static LLVMValueRef to_warp_mask(struct nvptx *gpu, LLVMValueRef lanes)
{
    return LLVMBuildShl(gpu->builder, LLVMBuildTrunc(gpu->builder, lanes, gpu->i32, ""), first_lane(gpu), "");
}

static LLVMValueRef all_lanes(const struct nvptx *gpu)
{
    return LLVMConstInt(gpu->i64, (1ULL << job_sub_group_size(gpu->job)) - 1, false);
}

static LLVMValueRef from_warp_mask(struct nvptx *gpu, LLVMValueRef mask)
{
    LLVMValueRef lanes =
        LLVMBuildZExt(gpu->builder, LLVMBuildLShr(gpu->builder, mask, first_lane(gpu), ""), gpu->i64, "");
    return LLVMBuildAnd(gpu->builder, lanes, all_lanes(gpu), "");
}

LLVMValueRef nvptx_sub_group_lanes(struct nvptx *gpu)
{
    return to_warp_mask(gpu, all_lanes(gpu));
}

/* Where sub-groups of one warp vote at the same time, the instruction gives each of them the votes of all. */
LLVMValueRef nvptx_ballot(struct nvptx *gpu, LLVMValueRef members, LLVMValueRef predicate)
{
    LLVMValueRef votes = ir_call_intrinsic(gpu->builder, "llvm.nvvm.vote.ballot.sync", NULL, 0,
                                           (LLVMValueRef[]){members, predicate}, 2);
    return gpu->has_independent_sub_groups ? LLVMBuildAnd(gpu->builder, votes, members, "") : votes;
}

/* Returns the mask with which the instruction for a primitive runs. If the members are the active lanes, that
 * is the whole mask that nvptx_reconverge will supply. The assembler adds a costly test to each instruction
 * whose mask may differ within a warp. */
static LLVMValueRef participants(struct nvptx *gpu, LLVMValueRef call)
{
    LLVMValueRef members = LLVMGetOperand(call, 0), mask = map_get(&gpu->active_masks, members);
    return mask ? mask : to_warp_mask(gpu, members);
}

static LLVMValueRef lane(struct nvptx *gpu, LLVMValueRef call)
{
    (void)call;
    return LLVMBuildAnd(gpu->builder, lane_in_warp(gpu), number(gpu, job_sub_group_size(gpu->job) - 1), "");
}

static LLVMValueRef active_lanes(struct nvptx *gpu, LLVMValueRef call)
{
    (void)call;
    LLVMValueRef mask = ir_call_intrinsic(gpu->builder, "llvm.nvvm.activemask", NULL, 0, NULL, 0);
    LLVMValueRef lanes = from_warp_mask(gpu, mask);
    map_put(&gpu->active_masks, lanes, mask);
    return lanes;
}

static LLVMValueRef ballot(struct nvptx *gpu, LLVMValueRef call)
{
    return from_warp_mask(gpu, nvptx_ballot(gpu, participants(gpu, call), LLVMGetOperand(call, 1)));
}

/* The last operand has the highest lane in its first byte. Its second byte selects the bits of the source
 * lane that come from the thread's own lane. */
static LLVMValueRef shuffle(struct nvptx *gpu, LLVMValueRef call)
{
    uint32_t segment_bits = GPU_WARP_SIZE - job_sub_group_size(gpu->job);
    LLVMValueRef arguments[] = {participants(gpu, call), LLVMGetOperand(call, 1), LLVMGetOperand(call, 2),
                                number(gpu, segment_bits << 8 | (GPU_WARP_SIZE - 1))};
    return ir_call_intrinsic(gpu->builder, "llvm.nvvm.shfl.sync.idx.i32", NULL, 0, arguments,
                             COUNT_OF(arguments));
}

static LLVMValueRef barrier(struct nvptx *gpu, LLVMValueRef call)
{
    LLVMValueRef members = to_warp_mask(gpu, LLVMGetOperand(call, 0));
    return ir_call_intrinsic(gpu->builder, "llvm.nvvm.bar.warp.sync", NULL, 0, &members, 1);
}

static void lower(struct nvptx *gpu, LLVMValueRef instruction)
{
    static const struct {
        const char *name;
        LLVMValueRef (*lower)(struct nvptx *, LLVMValueRef call);
    } primitives[] = {
        {"__weft_lane", lane},       {"__weft_active_lanes", active_lanes}, {"__weft_ballot", ballot},
        {"__weft_shuffle", shuffle}, {"__weft_sub_group_barrier", barrier},
    };
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (ir_calls(instruction, primitives[i].name)) {
            ir_replace(instruction, primitives[i].lower(gpu, instruction));
            return;
        }
}

/* A work-item can wait for another only by reading memory atomically, as volatile, beside a fence or in
 * assembly. */
static void note_waiting(struct nvptx *gpu, LLVMValueRef instruction)
{
    bool observes = ir_accessed_pointer(instruction) && LLVMGetFirstUse(instruction) &&
                    (LLVMIsAtomic(instruction) || LLVMGetVolatile(instruction));
    bool is_foreign =
        LLVMIsACallInst(instruction) &&
        (!ir_callee(instruction) || ir_name_starts(ir_callee(instruction), "llvm.nvvm.atomic") ||
         ir_name_starts(ir_callee(instruction), "llvm.nvvm.membar") ||
         ir_name_starts(ir_callee(instruction), "llvm.nvvm.fence"));
    gpu->has_independent_sub_groups |= observes || is_foreign || LLVMIsAFenceInst(instruction);
}

void nvptx_lower_sub_groups(struct nvptx *gpu)
{
    if (!is_whole_warp(gpu))
        nvptx_visit(gpu, note_waiting);
    gpu->active_masks = (struct map){.arena = &gpu->job->arena};
    nvptx_visit(gpu, lower);
}
