/* Lays out the kernel's local variables in the worker's local memory, with the local arguments after them,
 * and records their size. It expects only the kernel itself to name those variables, and leaves none in
 * the module.
 *
 *     load @tile    =>    load (local_base() + offset) */
#include "compiler/ir/llvm_ext.h"
#include "compiler/passes/prepare.h"
#include "compiler/simd/simd.h"

enum { AREA_ALIGNMENT = 128, LINE_SIZE = 64 };

/* Replaces a variable by its address. One that needs more alignment than the area has is aligned at run
 * time. */
static void place(struct simd *simd, LLVMValueRef variable, uint64_t offset)
{
    llvm_ext_expand_constant_users(variable);
    LLVMPositionBuilderBefore(simd->builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(simd->kernel)));
    LLVMValueRef base = primitive_call(simd, PRIMITIVE_LOCAL_BASE, 0);
    LLVMValueRef address = simd_offset_pointer(simd, base, simd_i64(simd, (int64_t)offset));
    if (LLVMGetAlignment(variable) > AREA_ALIGNMENT)
        address = simd_align_pointer(simd, address, LLVMGetAlignment(variable));
    for (LLVMUseRef use; (use = LLVMGetFirstUse(variable)) && LLVMIsAInstruction(LLVMGetUser(use));) {
        LLVMValueRef user = LLVMGetUser(use);
        for (int i = 0; i < LLVMGetNumOperands(user); i++)
            if (LLVMGetOperand(user, i) == variable)
                LLVMSetOperand(user, i, address);
    }
    LLVMReplaceAllUsesWith(variable, LLVMGetPoison(LLVMTypeOf(variable)));
    LLVMDeleteGlobal(variable);
}

void simd_place_local_memory(struct simd *simd)
{
    LLVMValueRef dynamic = LLVMGetNamedGlobal(simd->job->ir, DYNAMIC_LOCAL_NAME);
    uint64_t end = simd_meetings_size(simd);
    FOR_EACH_VARIABLE (variable, simd->job->ir) {
        if (variable == dynamic || LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) != SPACE_LOCAL)
            continue;
        LLVMTypeRef type = LLVMGlobalGetValueType(variable);
        uint64_t size = LLVMABISizeOfType(simd->data, type);
        unsigned alignment = MAX(LLVMGetAlignment(variable), LLVMABIAlignmentOfType(simd->data, type));
        uint64_t offset = round_up(end, size >= LINE_SIZE ? MAX(alignment, LINE_SIZE) : alignment);
        end = offset + size + (alignment > AREA_ALIGNMENT ? alignment : 0);
        place(simd, variable, offset);
    }
    simd->job->code->facts.static_local_size = round_up(end, AREA_ALIGNMENT);
    if (dynamic)
        place(simd, dynamic, round_up(end, AREA_ALIGNMENT));
}
