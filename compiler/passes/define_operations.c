/* Fixes the result of operations for which LLVM allows several, so that it is the same whether LLVM folds
 * the operation or the processor runs it, at any vector width.
 *
 * Expects SSA form, before specialisation, with the program's fast-math flags still in place. Afterwards:
 *
 * - A minimum or maximum chooses between -0 and +0 by a fixed rule.
 * - INT_MIN / -1 gives INT_MIN, in each division whose operands a variant could know.
 * - Where relaxed maths allows it, a division by a value that all work-items share is a multiplication.
 *
 *     call float @llvm.maxnum(float %x, float 0.0)      =>      select (fcmp ogt %x, 0.0), %x, 0.0 */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"
#include "compiler/passes/block.h"

enum { LONGEST_SEARCH = 6 };

/* A target with a cheap fmin orders -0 below +0. Other targets get two selects, which take three
 * instructions, or one if an operand is a constant. */
static void define_extremum(const struct job *job, LLVMBuilderRef builder, LLVMValueRef call, bool is_maximum)
{
    LLVMValueRef x = LLVMGetOperand(call, 0), y = LLVMGetOperand(call, 1);
    LLVMTypeRef type = LLVMTypeOf(call);
    if (target_traits(job->target).has_cheap_fmin) {
        const char *name = is_maximum ? "llvm.maximumnum" : "llvm.minimumnum";
        ir_replace(call, ir_call_intrinsic(builder, name, &type, 1, (LLVMValueRef[]){x, y}, 2));
        return;
    }
    /* The latency from `y` to the result is the longer one, so `y` should not be the value that a loop
     * carries. */
    if (LLVMIsConstant(x) || (LLVMIsAPHINode(y) && !LLVMIsAPHINode(x))) {
        y = x;
        x = LLVMGetOperand(call, 1);
    }
    y = LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNO, y, y, ""), x, y, "");
    LLVMValueRef first_wins = LLVMBuildFCmp(builder, is_maximum ? LLVMRealOGT : LLVMRealOLT, x, y, "");
    ir_replace(call, LLVMBuildSelect(builder, first_wins, x, y, ""));
}

/* Whether a value is computed from the argument block and constants alone. */
static bool is_made_of_arguments(LLVMValueRef value, LLVMValueRef work_item, unsigned depth)
{
    uint32_t offset = 0;
    if (LLVMIsConstant(value))
        return true;
    if (LLVMIsALoadInst(value))
        return LLVMGetBasicBlockParent(LLVMGetInstructionParent(value)) == work_item &&
               block_is_load(value, &offset);
    if (!depth || !(LLVMIsABinaryOperator(value) || LLVMIsACastInst(value)))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!is_made_of_arguments(LLVMGetOperand(value, i), work_item, depth - 1))
            return false;
    return true;
}

/* LLVM folds the smallest integer divided by -1 to poison. Dividing by 1 instead gives the wrapped result. */
static void define_overflow(LLVMBuilderRef builder, LLVMValueRef division)
{
    LLVMValueRef dividend = LLVMGetOperand(division, 0), divisor = LLVMGetOperand(division, 1);
    LLVMTypeRef type = LLVMTypeOf(division);
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind || LLVMGetIntTypeWidth(type) > 64)
        return;
    LLVMValueRef smallest = LLVMConstInt(type, 1ULL << (LLVMGetIntTypeWidth(type) - 1), false);
    LLVMValueRef overflows =
        LLVMBuildAnd(builder, LLVMBuildICmp(builder, LLVMIntEQ, dividend, smallest, ""),
                     LLVMBuildICmp(builder, LLVMIntEQ, divisor, LLVMConstAllOnes(type), ""), "");
    LLVMSetOperand(division, 1,
                   LLVMBuildSelect(builder, overflows, LLVMConstInt(type, 1, false), divisor, ""));
}

static void multiply_by_reciprocal(LLVMBuilderRef builder, LLVMValueRef division)
{
    LLVMValueRef reciprocal =
        LLVMBuildFDiv(builder, LLVMConstReal(LLVMTypeOf(division), 1), LLVMGetOperand(division, 1), "");
    LLVMValueRef product = LLVMBuildFMul(builder, LLVMGetOperand(division, 0), reciprocal, "");
    if (LLVMIsAInstruction(product))
        LLVMSetFastMathFlags(product, LLVMGetFastMathFlags(division));
    ir_replace(division, product);
}

static void define(const struct job *job, LLVMBuilderRef builder, LLVMValueRef instruction,
                   LLVMValueRef work_item)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMValueRef callee = ir_callee(instruction);
    if (callee && (ir_name_starts(callee, "llvm.minnum.") || ir_name_starts(callee, "llvm.maxnum.")))
        define_extremum(job, builder, instruction, ir_name_starts(callee, "llvm.maxnum."));
    else if ((opcode == LLVMSDiv || opcode == LLVMSRem) &&
             is_made_of_arguments(LLVMGetOperand(instruction, 0), work_item, LONGEST_SEARCH))
        define_overflow(builder, instruction);
    else if (opcode == LLVMFDiv && LLVMGetFastMathFlags(instruction) & LLVMFastMathAllowReciprocal &&
             is_made_of_arguments(LLVMGetOperand(instruction, 1), work_item, LONGEST_SEARCH))
        multiply_by_reciprocal(builder, instruction);
}

void pass_define_operations(struct job *job, LLVMValueRef work_item)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    FOR_EACH_FUNCTION (function, job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block) {
                LLVMPositionBuilderBefore(builder, instruction);
                define(job, builder, instruction, work_item);
            }
    LLVMDisposeBuilder(builder);
}
