/* Lowers __weft_start_copy to cp.async, which copies to local memory without passing through registers and
 * without waiting. Every barrier of such a kernel first waits for the thread's copies. It runs before the
 * barriers are lowered.
 *
 *     call @__weft_start_copy(%to, %from);  ...;  call @__weft_barrier()
 * becomes
 *     call @llvm.nvvm.cp.async.cg.shared.global.16(%to, %from);  ...
 *     call @llvm.nvvm.cp.async.wait.all();  call @__weft_barrier() */
#include "compiler/targets/nvptx/nvptx.h"

static const char start_copy[] = "__weft_start_copy";

static void lower(struct nvptx *gpu, LLVMValueRef instruction)
{
    if (ir_calls(instruction, "__weft_barrier")) {
        ir_call_intrinsic(gpu->builder, "llvm.nvvm.cp.async.wait.all", NULL, 0, NULL, 0);
    } else if (ir_calls(instruction, start_copy)) {
        LLVMValueRef pointers[] = {LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1)};
        ir_call_intrinsic(gpu->builder, "llvm.nvvm.cp.async.cg.shared.global.16", NULL, 0, pointers, 2);
        LLVMInstructionEraseFromParent(instruction);
    }
}

void nvptx_lower_async_copies(struct nvptx *gpu)
{
    LLVMValueRef primitive = LLVMGetNamedFunction(gpu->job->ir, start_copy);
    if (primitive && LLVMGetFirstUse(primitive))
        nvptx_visit(gpu, lower);
}
