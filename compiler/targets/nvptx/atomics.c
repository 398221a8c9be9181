/* Leaves only the atomic orders and scopes that LLVM's back end honours. It ignores the order of an
 * atomicrmw, so that becomes fences, and it fails on the scope of one thread.
 *
 * Nothing outside the device shares atomics with it, so the widest scope is the device. In a kernel that
 * does not observe its groups, a group may be spread over several blocks, so every scope becomes the
 * device. But a legacy fence gets the scope of the block if no other group can read a flag that it would
 * guard.
 *
 *     atomicrmw add ptr %p, i32 1 acq_rel
 * becomes, all in syncscope("device"),
 *     fence release;  atomicrmw add ptr %p, i32 1 monotonic;  fence acquire */
#include "compiler/passes/legacy_fence.h"
#include "compiler/targets/nvptx/nvptx.h"

#include <string.h>

static unsigned scope_named(const struct nvptx *gpu, const char *name)
{
    return LLVMGetSyncScopeID(gpu->job->context, name, strlen(name));
}

static void surround_with_fences(struct nvptx *gpu, LLVMValueRef atomic, unsigned scope)
{
    LLVMAtomicOrdering order = LLVMGetOrdering(atomic);
    if (order == LLVMAtomicOrderingMonotonic)
        return;
    if (order != LLVMAtomicOrderingAcquire)
        LLVMBuildFenceSyncScope(
            gpu->builder,
            order == LLVMAtomicOrderingSequentiallyConsistent ? order : LLVMAtomicOrderingRelease, scope, "");
    LLVMPositionBuilderBefore(gpu->builder, LLVMGetNextInstruction(atomic));
    if (order != LLVMAtomicOrderingRelease)
        LLVMBuildFenceSyncScope(gpu->builder, LLVMAtomicOrderingAcquire, scope, "");
    LLVMSetOrdering(atomic, LLVMAtomicOrderingMonotonic);
}

static void order(struct nvptx *gpu, LLVMValueRef instruction)
{
    if (!LLVMIsAtomic(instruction))
        return;
    unsigned scope = scope_named(gpu, PORTABLE_SCOPE_GROUP);
    bool is_wider = !LLVMIsAtomicSingleThread(instruction) && LLVMGetAtomicSyncScopeID(instruction) != scope;
    if ((is_wider || !gpu->job->kernel->observes_groups) &&
        (gpu->may_read_flags || !is_legacy_fence(instruction)))
        scope = scope_named(gpu, PORTABLE_SCOPE_DEVICE);
    LLVMSetAtomicSyncScopeID(instruction, scope);
    if (LLVMIsAAtomicRMWInst(instruction))
        surround_with_fences(gpu, instruction, scope);
}

void nvptx_order_atomics(struct nvptx *gpu)
{
    gpu->may_read_flags = nvptx_may_read_flags(gpu);
    nvptx_visit(gpu, order);
}
