/* Turns atomics whose results are unused into PTX reductions, which need not wait for the memory's answer.
 * NVIDIA's assembler does that itself only for a whole program, and code for the cache is assembled to be
 * linked. A reduction does not count as a read, so it cannot synchronise through a fence; kernels that
 * have a fence are left alone, unless it is a legacy fence that guards no flag.
 *
 * With TUNING_MERGED_ATOMICS, the lanes of a warp that update one address first combine their 32-bit
 * integers, and the first of them updates it. That is several times faster where few addresses take all
 * updates.
 *
 *     atomicrmw add ptr addrspace(1) %p, i32 1 monotonic
 * becomes
 *     call void asm "red.relaxed.gpu.global.add.u32 [$0], $1;" (%p, 1) */
#include "compiler/passes/legacy_fence.h"
#include "compiler/targets/nvptx/nvptx.h"

#include <string.h>

/* Returns PTX's name for an operation with the letter of its type, or NULL if it has no reduction. */
static const char *reduction_name(LLVMAtomicRMWBinOp operation)
{
    switch (operation) {
    case LLVMAtomicRMWBinOpAdd:
    case LLVMAtomicRMWBinOpSub:  return "add.u";
    case LLVMAtomicRMWBinOpFAdd: return "add.f";
    case LLVMAtomicRMWBinOpAnd:  return "and.b";
    case LLVMAtomicRMWBinOpOr:   return "or.b";
    case LLVMAtomicRMWBinOpXor:  return "xor.b";
    case LLVMAtomicRMWBinOpMax:  return "max.s";
    case LLVMAtomicRMWBinOpMin:  return "min.s";
    case LLVMAtomicRMWBinOpUMax: return "max.u";
    case LLVMAtomicRMWBinOpUMin: return "min.u";
    default:                     return NULL;
    }
}

/* Returns the PTX that merges the lanes' updates. `name` is that of reduction_name. */
static const char *merged_reduction(struct arena *arena, const char *name, LLVMValueRef operand)
{
    const char *combine = LLVMIsAConstantInt(operand) && !strcmp(name, "add.u")
                              ? "popc.b32 total, peers; mul.lo.u32 total, total, $1;"
                              : arena_print(arena, "redux.sync.%s32 total, $1, peers;", name);
    return arena_print(
        arena,
        "{ .reg .b32 active, peers, total, lower; .reg .pred first; activemask.b32 active; "
        "match.any.sync.b64 peers, $0, active; %s "
        "mov.u32 lower, %%lanemask_lt; and.b32 lower, lower, peers; setp.eq.u32 first, lower, 0; "
        "@first red.relaxed.gpu.global.%s32 [$0], total; bar.warp.sync active; }",
        combine, name);
}

static void reduce(struct nvptx *gpu, LLVMValueRef atomic)
{
    if (!LLVMIsAAtomicRMWInst(atomic) || LLVMGetFirstUse(atomic))
        return;
    LLVMValueRef operands[] = {LLVMGetOperand(atomic, 0), LLVMGetOperand(atomic, 1)};
    LLVMTypeRef types[] = {LLVMTypeOf(operands[0]), LLVMTypeOf(operands[1])};
    const char *name = reduction_name(LLVMGetAtomicRMWBinOp(atomic));
    unsigned bits = LLVMSizeOfTypeInBits(gpu->layout, types[1]);
    if (!name || LLVMGetPointerAddressSpace(types[0]) != SPACE_GLOBAL || bits < 32)
        return;
    if (LLVMGetAtomicRMWBinOp(atomic) == LLVMAtomicRMWBinOpSub)
        operands[1] = LLVMBuildNeg(gpu->builder, operands[1], "");

    const char *text = arena_print(&gpu->job->arena, "red.relaxed.gpu.global.%s%u [$0], $1;", name, bits);
    bool can_merge = types[1] == gpu->i32 && nvptx_capability(gpu->job->target) >= 80;
    nvptx_job_facts(gpu->job)->can_merge_atomics |= can_merge;
    if (can_merge && gpu->job->specialization->tuning_flags & TUNING_MERGED_ATOMICS)
        text = merged_reduction(&gpu->job->arena, name, operands[1]);
    const char *constraints = bits == 32 ? "l,r,~{memory}" : "l,l,~{memory}";
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(gpu->job->context), types, 2, false);
    LLVMValueRef assembly = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), true,
                                             false, LLVMInlineAsmDialectATT, false);
    LLVMBuildCall2(gpu->builder, type, assembly, operands, 2, "");
    LLVMInstructionEraseFromParent(atomic);
}

static bool has_fence(const struct nvptx *gpu)
{
    FOR_EACH_FUNCTION (function, gpu->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (LLVMIsAFenceInst(instruction) && (gpu->may_read_flags || !is_legacy_fence(instruction)))
                    return true;
    return false;
}

void nvptx_form_reductions(struct nvptx *gpu)
{
    if (!has_fence(gpu))
        nvptx_visit(gpu, reduce);
}
