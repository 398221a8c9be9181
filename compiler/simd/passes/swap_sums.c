/* Turns an addition of floating-point numbers by compare-and-swap into one atomic addition. The swap succeeds
 * whenever no other work-item comes between it and the read before it, which is a valid order of events, so
 * the code that retries becomes dead. The pass expects instcombine's canonical form, and leaves the dead code
 * to later passes.
 *
 *     old = load p; {seen, done} = cmpxchg p, old, old + x    =>    seen = old = atomicrmw fadd p, x; done =
 * true */
#include "compiler/passes/opaque_values.h"
#include "compiler/simd/simd.h"

/* A swap of `expected` for `sum`, which adds `addend` to it. `source` is where `expected` comes from. */
struct swap {
    LLVMValueRef instruction, source, sum, addend;
};

static LLVMValueRef without_casts(LLVMValueRef value)
{
    while (LLVMIsABitCastInst(value) || is_opaque_value(value))
        value = LLVMGetOperand(value, 0);
    return value;
}

static bool match_sum(LLVMValueRef instruction, struct swap *swap)
{
    *swap = (struct swap){instruction, without_casts(LLVMGetOperand(instruction, 1)),
                          without_casts(LLVMGetOperand(instruction, 2)), NULL};
    LLVMTypeRef type = LLVMTypeOf(swap->sum);
    if (!LLVMIsABinaryOperator(swap->sum) || !LLVMIsAInstruction(swap->source) ||
        (!type_is(type, LLVMFloatTypeKind) && !type_is(type, LLVMDoubleTypeKind)))
        return false;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(swap->sum);
    for (unsigned side = 0; side < (opcode == LLVMFAdd ? 2 : opcode == LLVMFSub ? 1 : 0); side++)
        if (without_casts(LLVMGetOperand(swap->sum, side)) == swap->source)
            swap->addend = LLVMGetOperand(swap->sum, 1 - side);
    return swap->addend && without_casts(swap->addend) != swap->source &&
           LLVMGetInstructionParent(swap->source) == LLVMGetInstructionParent(instruction);
}

/* Tells whether a value is the expected value or the sum, in any type. */
static bool is_part_of(const struct swap *swap, LLVMValueRef value)
{
    return without_casts(value) == swap->source || without_casts(value) == swap->sum;
}

/* Tells whether the code between the source and the swap has no effect, and uses the expected value only for
 * the sum. */
static bool source_can_move(const struct swap *swap)
{
    for (LLVMValueRef at = LLVMGetNextInstruction(swap->source); at != swap->instruction;
         at = LLVMGetNextInstruction(at)) {
        if (!instruction_is_pure(at) && !(LLVMIsALoadInst(at) && access_is_plain(at)))
            return false;
        for (int i = 0; !is_part_of(swap, at) && i < LLVMGetNumOperands(at); i++)
            if (is_part_of(swap, LLVMGetOperand(at, i)))
                return false;
    }
    return true;
}

static bool is_relaxed_load_of(LLVMValueRef value, LLVMValueRef pointer)
{
    return LLVMIsALoadInst(value) && LLVMGetOperand(value, 0) == pointer &&
           LLVMGetOrdering(value) <= LLVMAtomicOrderingMonotonic;
}

static bool is_result(LLVMValueRef value, LLVMValueRef swap, unsigned field)
{
    return LLVMIsAExtractValueInst(value) && LLVMGetOperand(value, 0) == swap &&
           LLVMGetIndices(value)[0] == field;
}

/* Tells whether the source is the only phi of a loop that does nothing but retry with the value that it
 * saw, until the swap succeeds. Only the last iteration of such a loop has any effect. */
static bool is_retry_loop(const struct swap *swap)
{
    LLVMBasicBlockRef loop = LLVMGetInstructionParent(swap->instruction);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(loop);
    if (!LLVMIsAPHINode(swap->source) || LLVMGetFirstInstruction(loop) != swap->source ||
        !LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) || LLVMGetSuccessor(branch, 0) == loop ||
        LLVMGetSuccessor(branch, 1) != loop || !is_result(LLVMGetCondition(branch), swap->instruction, 1))
        return false;
    for (LLVMValueRef at = LLVMGetNextInstruction(swap->instruction); at != branch;
         at = LLVMGetNextInstruction(at))
        if (!instruction_is_pure(at))
            return false;
    for (unsigned i = 0; i < LLVMCountIncoming(swap->source); i++)
        if (LLVMGetIncomingBlock(swap->source, i) == loop)
            return is_result(without_casts(LLVMGetIncomingValue(swap->source, i)), swap->instruction, 0);
    return false;
}

/* Erases a first guess at the value in memory once nothing uses it. LLVM would keep a volatile load. */
static void erase_guess(LLVMValueRef guess, LLVMValueRef pointer)
{
    while ((LLVMIsABitCastInst(guess) || is_relaxed_load_of(guess, pointer)) && !LLVMGetFirstUse(guess)) {
        LLVMValueRef operand = LLVMGetOperand(guess, 0);
        LLVMInstructionEraseFromParent(guess);
        if (operand == pointer)
            return;
        guess = operand;
    }
}

static void replace_swap(struct simd *simd, const struct swap *swap)
{
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef old = swap->instruction, pointer = LLVMGetOperand(old, 0);
    LLVMPositionBuilderBefore(builder, old);
    LLVMValueRef update = LLVMBuildAtomicRMWSyncScope(
        builder,
        LLVMGetInstructionOpcode(swap->sum) == LLVMFAdd ? LLVMAtomicRMWBinOpFAdd : LLVMAtomicRMWBinOpFSub,
        pointer, swap->addend, LLVMGetCmpXchgSuccessOrdering(old), LLVMGetAtomicSyncScopeID(old));
    simd_copy_alias_scopes(update, old);
    LLVMValueRef source = LLVMBuildBitCast(builder, update, LLVMTypeOf(swap->source), "");
    LLVMValueRef result =
        LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(old)),
                             LLVMBuildBitCast(builder, update, access_type(old), ""), 0, "");
    result = LLVMBuildInsertValue(builder, result, simd_constant(simd->i1, 1), 1, "");

    /* Later code may use the expected value or the sum, which now follow from the update. */
    for (LLVMValueRef at = LLVMGetNextInstruction(swap->source), next = NULL; at != update; at = next) {
        next = LLVMGetNextInstruction(at);
        if (is_part_of(swap, at)) {
            LLVMInstructionRemoveFromParent(at);
            LLVMInsertIntoBuilder(builder, at);
        }
    }
    ir_replace(old, result);
    LLVMValueRef guess = NULL;
    for (unsigned i = 0; LLVMIsAPHINode(swap->source) && i < LLVMCountIncoming(swap->source); i++)
        if (LLVMGetIncomingBlock(swap->source, i) != LLVMGetInstructionParent(update))
            guess = LLVMGetIncomingValue(swap->source, i);
    ir_replace(swap->source, source);
    if (guess)
        erase_guess(guess, pointer);
}

void simd_replace_swap_sums(struct simd *simd)
{
    ARRAY(LLVMValueRef) swaps = {0};
    FOR_EACH_FUNCTION (function, simd->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (LLVMIsAAtomicCmpXchgInst(instruction))
                    ARRAY_PUSH(simd->arena, swaps, instruction);
    for (size_t i = 0; i < swaps.count; i++) {
        struct swap swap;
        if (match_sum(swaps.items[i], &swap) &&
            (is_relaxed_load_of(swap.source, LLVMGetOperand(swap.instruction, 0)) || is_retry_loop(&swap)) &&
            source_can_move(&swap))
            replace_swap(simd, &swap);
    }
    LLVMSetCurrentDebugLocation2(simd->builder, NULL);
}
