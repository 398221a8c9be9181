/* Fits loads, stores and atomics to a processor on which one thread runs a whole group.
 *
 * - Atomics on local memory become plain accesses, and fences for the group hold only the compiler.
 * - Type-based alias information goes: it speaks of one work-item, and the barriers between them are about
 * to.
 * - Buffers in the host's own memory may be less aligned than their type. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/simd/simd.h"

#include <string.h>

static void relax_access(struct simd *simd, LLVMValueRef access)
{
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(ir_accessed_pointer(access)));
    LLVMSetMetadata(access, ir_metadata_kind(access, "tbaa"), NULL);
    if (space == SPACE_LOCAL && !access_is_plain(access))
        llvm_ext_make_plain(access);
    else if (space != SPACE_LOCAL && access_is_plain(access) &&
             type_is(access_type(access), LLVMVectorTypeKind))
        LLVMSetAlignment(access, MIN(LLVMGetAlignment(access),
                                     LLVMABIAlignmentOfType(simd->data, type_element(access_type(access)))));
}

void simd_relax_accesses(struct simd *simd)
{
    unsigned group = LLVMGetSyncScopeID(simd->context, "block", strlen("block"));
    unsigned system = LLVMGetSyncScopeID(simd->context, "", 0);
    FOR_EACH_FUNCTION (function, simd->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block) {
                if (LLVMIsAtomic(instruction) && LLVMGetAtomicSyncScopeID(instruction) != group)
                    LLVMSetAtomicSyncScopeID(instruction, system);
                if (ir_accessed_pointer(instruction))
                    relax_access(simd, instruction);
            }
}
