/* Keeps the assembler from joining nested loops (see gpu/nested_loops.c). The instruction triggers none of
 * the profiler's events, and is the cheapest that the assembler does not remove. */
#include "compiler/targets/gpu/gpu.h"
#include "compiler/targets/nvptx/nvptx.h"

void nvptx_keep_loops_apart(struct nvptx *gpu)
{
    static const char text[] = "pmevent.mask 0;";
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(gpu->job->context), NULL, 0, false);
    LLVMValueRef assembly =
        LLVMGetInlineAsm(type, text, sizeof text - 1, "", 0, true, false, LLVMInlineAsmDialectATT, false);
    value_list starts = gpu_find_shared_loop_starts(gpu->job);
    for (size_t i = 0; i < starts.count; i++) {
        LLVMPositionBuilderBefore(gpu->builder, starts.items[i]);
        LLVMBuildCall2(gpu->builder, type, assembly, NULL, 0, "");
    }
}
