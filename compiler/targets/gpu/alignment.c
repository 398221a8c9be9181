/* Lowers the alignment of loads and stores that cannot have the alignment that they state. Programs cast a
 * member of a structure to a wider type, which a CPU tolerates, and on which a GPU faults.
 *
 * Expects the getelementptrs to have the types of the source. Afterwards an access into an array of
 * structures, whose size is no multiple of the access's alignment, has only the structure's alignment.
 *
 *     %block = getelementptr {half, [20 x i8]}, ptr %blocks, i64 %i
 *     %p = getelementptr i8, ptr %block, i64 2
 *     load i32, ptr %p, align 4    =>    load i32, ptr %p, align 2 */
#include "compiler/ir/ir.h"
#include "compiler/targets/gpu/gpu.h"

static bool steps_over_structures(LLVMValueRef pointer)
{
    return LLVMIsAGetElementPtrInst(pointer) && LLVMGetNumOperands(pointer) > 1 &&
           LLVMGetTypeKind(LLVMGetGEPSourceElementType(pointer)) == LLVMStructTypeKind &&
           !LLVMIsAConstantInt(LLVMGetOperand(pointer, 1));
}

static void limit_alignment(LLVMTargetDataRef layout, LLVMValueRef access)
{
    if ((!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access)) || LLVMIsAtomic(access))
        return;
    for (LLVMValueRef pointer = ir_accessed_pointer(access);
         LLVMIsAGetElementPtrInst(pointer) || LLVMIsAAddrSpaceCastInst(pointer);
         pointer = LLVMGetOperand(pointer, 0)) {
        if (!steps_over_structures(pointer))
            continue;
        LLVMTypeRef structure = LLVMGetGEPSourceElementType(pointer);
        if (LLVMABISizeOfType(layout, structure) % LLVMGetAlignment(access))
            LLVMSetAlignment(access, LLVMABIAlignmentOfType(layout, structure));
    }
}

void gpu_limit_alignments(struct job *job)
{
    FOR_EACH_FUNCTION (function, job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                limit_alignment(LLVMGetModuleDataLayout(job->ir), instruction);
}
