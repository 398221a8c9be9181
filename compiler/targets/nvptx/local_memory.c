/* Measures the static local variables. When they are more than PTX lets a kernel declare, it moves them to
 * the start of dynamic shared memory, ahead of the local arguments.
 *
 *     @tile = addrspace(3) global [16384 x float];  load float, ptr addrspace(3) @weft_dynamic_local
 * becomes
 *     load float, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @weft_dynamic_local, i64 65536) */
#include "compiler/passes/prepare.h"
#include "compiler/targets/nvptx/nvptx.h"

enum { DYNAMIC_ALIGNMENT = 128 };

/* Lays the variables out, and returns their size. With a `base` they are replaced by offsets from it. */
static uint64_t lay_out(struct nvptx *gpu, LLVMValueRef base)
{
    uint64_t size = 0;
    IR_FOR_EACH(LLVMValueRef, variable, LLVMGetFirstGlobal(gpu->job->ir), LLVMGetNextGlobal)
    {
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) != SPACE_LOCAL || LLVMIsDeclaration(variable) ||
            !LLVMGetFirstUse(variable))
            continue;
        uint64_t bytes = LLVMABISizeOfType(gpu->layout, LLVMGlobalGetValueType(variable));
        unsigned alignment =
            MAX(LLVMGetAlignment(variable), LLVMPreferredAlignmentOfGlobal(gpu->layout, variable));
        if (bytes % GPU_WIDEST_ACCESS == 0)
            alignment = MAX(alignment, GPU_WIDEST_ACCESS);
        LLVMSetAlignment(variable, alignment);
        size = round_up(size, alignment);
        LLVMValueRef offset = LLVMConstInt(gpu->i64, size, false);
        if (base)
            LLVMReplaceAllUsesWith(variable, LLVMConstGEP2(gpu->i8, base, &offset, 1));
        size += bytes;
    }
    return round_up(size, DYNAMIC_ALIGNMENT);
}

void nvptx_place_local_memory(struct nvptx *gpu)
{
    struct code_facts *facts = &gpu->job->code->facts;
    LLVMValueRef arguments = LLVMGetNamedGlobal(gpu->job->ir, DYNAMIC_LOCAL_NAME);
    LLVMValueRef dynamic =
        LLVMAddGlobalInAddressSpace(gpu->job->ir, LLVMArrayType2(gpu->i8, 0), "weft_shared", SPACE_LOCAL);
    LLVMSetAlignment(dynamic, DYNAMIC_ALIGNMENT);

    facts->static_local_size = lay_out(gpu, NULL);
    LLVMValueRef displaced = LLVMConstInt(gpu->i64, gpu_displaced_local_size(facts), false);
    if (arguments)
        LLVMReplaceAllUsesWith(arguments, LLVMConstGEP2(gpu->i8, dynamic, &displaced, 1));
    if (gpu_displaced_local_size(facts))
        lay_out(gpu, dynamic);
}
