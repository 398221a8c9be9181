/* Finds whether a work-item can learn that another group has got somewhere. It would have to read a flag:
 * global memory that the kernel also writes. Without that, no fence can order anything between groups. */
#include "base/map.h"
#include "compiler/executable/executable.h"
#include "compiler/ir/llvm_ext.h"
#include "compiler/targets/nvptx/nvptx.h"

enum { LONGEST_SUM = 8 };

/* Returns a key for the argument that an access goes through, or NULL if that is not known. */
static const void *argument_of(const struct nvptx *gpu, LLVMValueRef access)
{
    uint64_t offset = 0;
    LLVMValueRef object = llvm_ext_underlying_object(ir_accessed_pointer(access));
    return object && nvptx_block_offset(gpu, object, &offset) ? (const void *)(uintptr_t)(offset + 1) : NULL;
}

static bool may_reach_global_memory(const struct nvptx *gpu, LLVMValueRef pointer)
{
    LLVMValueRef object = llvm_ext_underlying_object(pointer);
    if (!object)
        object = pointer;
    unsigned space = ir_space_of(object);
    return object != gpu->block && !LLVMIsAAllocaInst(object) && space != SPACE_LOCAL &&
           space != SPACE_CONSTANT && !(LLVMIsAGlobalVariable(object) && LLVMIsGlobalConstant(object));
}

/* Whether a value only goes into floating-point sums that are stored to an argument, as in `total[i] += x`.
 */
static bool is_only_accumulated(const struct nvptx *gpu, LLVMValueRef value, unsigned depth)
{
    FOR_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        bool is_stored = LLVMIsAStoreInst(user) && depth && argument_of(gpu, user);
        bool is_added = LLVMGetInstructionOpcode(user) == LLVMFAdd && depth < LONGEST_SUM;
        if (!is_stored && !(is_added && is_only_accumulated(gpu, user, depth + 1)))
            return false;
    }
    return true;
}

/* Whether a call may access global memory, which is not followed. */
static bool hides_accesses(const struct nvptx *gpu, LLVMValueRef call)
{
    LLVMValueRef callee = ir_callee(call);
    if (!callee)
        return true;
    bool may_access = false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef operand = LLVMGetOperand(call, i);
        may_access |= LLVMGetTypeKind(LLVMTypeOf(operand)) == LLVMPointerTypeKind &&
                      may_reach_global_memory(gpu, operand);
    }
    return may_access || ir_name_starts(callee, USER_PREFIX) || ir_name_starts(callee, KERNEL_PREFIX);
}

bool nvptx_may_read_flags(struct nvptx *gpu)
{
    struct map written = {.arena = &gpu->job->arena};
    ARRAY(LLVMValueRef) loads = {0};
    FOR_EACH_BLOCK (block, gpu->item)
        FOR_EACH_INSTRUCTION (access, block) {
            if (LLVMIsACallInst(access) && hides_accesses(gpu, access))
                return true;
            if (!ir_accessed_pointer(access) || !may_reach_global_memory(gpu, ir_accessed_pointer(access)))
                continue;
            bool is_polled = LLVMGetFirstUse(access) && (LLVMIsAtomic(access) || LLVMGetVolatile(access));
            if (is_polled || !argument_of(gpu, access))
                return true;
            if (LLVMIsALoadInst(access))
                ARRAY_PUSH(&gpu->job->arena, loads, access);
            else
                map_put(&written, argument_of(gpu, access), access);
        }
    for (size_t i = 0; i < loads.count; i++)
        if (map_get(&written, argument_of(gpu, loads.items[i])) &&
            !is_only_accumulated(gpu, loads.items[i], 0))
            return true;
    return false;
}
