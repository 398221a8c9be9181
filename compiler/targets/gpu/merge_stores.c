/* Where both sides of a branch end with stores to the same global addresses, stores once after the branch.
 * A warp that takes both sides then writes each line of the cache whole, instead of twice in parts.
 *
 *     if (c) { p[i] = a; q[i] = b; } else { p[i] = x; q[i] = y; }    =>    p[i] = c ? a : x; q[i] = c ? b :
 * y;
 *
 * LLVM does this only while the instructions between the stores match too. */
#include "compiler/targets/gpu/gpu.h"

/* The values of the merged stores wait in registers, which limits their bytes. */
enum { MOST_MERGED_BYTES = 80, DEEPEST_ADDRESS = 6 };

/* Whether two values are computed alike. A wrong "yes" costs only registers, since a phi picks the address.
 */
static bool look_alike(LLVMValueRef first, LLVMValueRef second, unsigned depth)
{
    if (first == second)
        return true;
    bool is_arithmetic =
        LLVMIsABinaryOperator(first) || LLVMIsACastInst(first) || LLVMIsAGetElementPtrInst(first);
    if (!depth || !is_arithmetic || LLVMGetInstructionOpcode(first) != LLVMGetInstructionOpcode(second) ||
        LLVMGetNumOperands(first) != LLVMGetNumOperands(second))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(first); i++)
        if (!look_alike(LLVMGetOperand(first, i), LLVMGetOperand(second, i), depth - 1))
            return false;
    return true;
}

static bool store_may_pass(LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    if (LLVMIsACallInst(instruction))
        return callee && ir_has_attribute(callee, LLVMAttributeFunctionIndex, "speculatable");
    return !ir_accessed_pointer(instruction) && !LLVMIsAFenceInst(instruction);
}

/* Returns the last store before `end` if it can move down to there, or NULL. */
static LLVMValueRef movable_store(LLVMValueRef end)
{
    LLVMValueRef last = LLVMGetPreviousInstruction(end);
    while (last && store_may_pass(last))
        last = LLVMGetPreviousInstruction(last);
    bool is_plain = LLVMIsAStoreInst(last) && ir_is_plain_access(last);
    return is_plain && ir_space_of(ir_accessed_pointer(last)) == SPACE_GLOBAL ? last : NULL;
}

static LLVMValueRef join_operands(LLVMBuilderRef builder, LLVMValueRef stores[2], unsigned operand)
{
    LLVMValueRef values[] = {LLVMGetOperand(stores[0], operand), LLVMGetOperand(stores[1], operand)};
    LLVMBasicBlockRef sides[] = {LLVMGetInstructionParent(stores[0]), LLVMGetInstructionParent(stores[1])};
    LLVMValueRef phi = LLVMBuildPhi(builder, LLVMTypeOf(values[0]), "");
    LLVMAddIncoming(phi, values, sides, 2);
    return phi;
}

/* Moves the last store of each side into `join`. Returns its bytes, or 0 if it cannot. */
static uint64_t merge_last_stores(LLVMBuilderRef builder, LLVMTargetDataRef layout, LLVMBasicBlockRef join,
                                  LLVMValueRef branches[2])
{
    LLVMValueRef stores[] = {movable_store(branches[0]), movable_store(branches[1])};
    if (!stores[0] || !stores[1])
        return 0;
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(stores[0], 0));
    if (type != LLVMTypeOf(LLVMGetOperand(stores[1], 0)) ||
        !look_alike(ir_accessed_pointer(stores[0]), ir_accessed_pointer(stores[1]), DEEPEST_ADDRESS))
        return 0;

    LLVMPositionBuilderBefore(builder, ir_skip_phis(LLVMGetFirstInstruction(join)));
    LLVMValueRef value = join_operands(builder, stores, 0), pointer = join_operands(builder, stores, 1);
    LLVMSetAlignment(LLVMBuildStore(builder, value, pointer),
                     MIN(LLVMGetAlignment(stores[0]), LLVMGetAlignment(stores[1])));
    LLVMInstructionEraseFromParent(stores[0]);
    LLVMInstructionEraseFromParent(stores[1]);
    return LLVMStoreSizeOfType(layout, type);
}

/* Whether exactly two branches lead to a block, and nowhere else. */
static bool find_branches_to(LLVMBasicBlockRef block, LLVMValueRef branches[2])
{
    unsigned count = 0;
    FOR_EACH_USE (use, LLVMBasicBlockAsValue(block)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (count == 2 || !LLVMIsATerminatorInst(user) || LLVMGetNumSuccessors(user) != 1 ||
            LLVMGetInstructionParent(user) == block)
            return false;
        branches[count++] = user;
    }
    return count == 2;
}

bool gpu_merge_stores(struct job *job)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(job->ir);
    bool has_merged = false;
    FOR_EACH_FUNCTION (function, job->ir)
        FOR_EACH_BLOCK (block, function) {
            LLVMValueRef branches[2];
            if (!find_branches_to(block, branches))
                continue;
            for (uint64_t total = 0, size = 1; size && total < MOST_MERGED_BYTES; total += size) {
                size = merge_last_stores(builder, layout, block, branches);
                has_merged |= size;
            }
        }
    LLVMDisposeBuilder(builder);
    /* This moves the addresses' arithmetic after the branch too. */
    return !has_merged ||
           ir_run_passes(job->ir, job->machine, "function(instcombine<no-verify-fixpoint>)", job->log);
}
