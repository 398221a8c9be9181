/* Keeps the time of LLVM's code generator in proportion to the size of the code. Instruction selection and
 * scheduling take time that grows with the square of a block's length, and register allocation with the
 * number of blocks times the number of values that are live across them. */
#include "compiler/targets/cpu/budget.h"

#include "compiler/ir/cfg.h"
#include "compiler/ir/ir.h"
#include "compiler/passes/unrolling.h"
#include "compiler/simd/simd.h"

/* A block of more than LONGEST_BLOCK instructions is split into pieces of PIECE_LENGTH. */
enum { LONGEST_BLOCK = 2500, PIECE_LENGTH = 200 };

/* Code with more blocks in a function, or more cases in a switch, is generated without optimisation. The
 * placement of blocks takes time that grows with the square of the cases. */
enum { MOST_OPTIMISED_BLOCKS = 12000, MOST_OPTIMISED_CASES = 1024 };

/* Passes the address of the block that `start` begins to an empty assembly statement. LLVM does not merge a
 * block into its predecessor if its address is in use. */
static void keep_apart(LLVMBuilderRef builder, LLVMValueRef start)
{
    LLVMBasicBlockRef block = LLVMGetInstructionParent(start);
    LLVMValueRef address = LLVMBlockAddress(LLVMGetBasicBlockParent(block), block);
    LLVMTypeRef parameter = LLVMTypeOf(address);
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(LLVMGetValueContext(start)), &parameter, 1, false);
    LLVMValueRef statement =
        LLVMGetInlineAsm(type, "", 0, "X", 1, true, false, LLVMInlineAsmDialectATT, false);
    LLVMPositionBuilderBefore(builder, start);
    LLVMBuildCall2(builder, type, statement, &address, 1, "");
}

/* Splits one block. The first piece keeps the phis and the variables. */
static void split_block(struct job *job, LLVMBuilderRef builder, LLVMBasicBlockRef block)
{
    ARRAY(LLVMValueRef) starts = {0};
    size_t length = 0;
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (LLVMIsAPHINode(instruction) || LLVMIsAAllocaInst(instruction))
            starts.count = length = 0;
        else if (++length % PIECE_LENGTH == 0)
            ARRAY_PUSH(&job->arena, starts, instruction);
    }
    if (length <= job_budget(job, LONGEST_BLOCK))
        return;
    for (size_t i = 0; i < starts.count; i++) {
        LLVMPositionBuilderAtEnd(builder, cfg_split_before(starts.items[i]));
        LLVMBuildBr(builder, block);
    }
    for (size_t i = 0; i < starts.count; i++)
        keep_apart(builder, starts.items[i]);
}

void cpu_split_long_blocks(struct job *job)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    FOR_EACH_FUNCTION (function, job->ir)
        FOR_EACH_BLOCK (block, function)
            split_block(job, builder, block);
    LLVMDisposeBuilder(builder);
}

static size_t most_successors(const struct job *job)
{
    size_t most = 0;
    FOR_EACH_FUNCTION (function, job->ir)
        FOR_EACH_BLOCK (block, function)
            most = MAX(most, LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block)));
    return most;
}

/* The time that LLVM takes to coalesce the copies of phis grows with the square of their number. */
static bool has_too_many_phis(const struct job *job)
{
    enum { MOST_OPTIMISED_PHIS = 12000 };
    FOR_EACH_FUNCTION (function, job->ir) {
        size_t count = 0;
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_PHI (phi, block)
                count++;
        if (count > job_budget(job, MOST_OPTIMISED_PHIS))
            return true;
    }
    return false;
}

LLVMCodeGenOptLevel cpu_code_generator_level(const struct job *job)
{
    if (!loop_passes_are_affordable(job) || simd_most_blocks(job) > job_budget(job, MOST_OPTIMISED_BLOCKS) ||
        most_successors(job) > job_budget(job, MOST_OPTIMISED_CASES) || has_too_many_phis(job))
        return LLVMCodeGenLevelNone;
    return simd_affords_hoisting(job) ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelLess;
}
