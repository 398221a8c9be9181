/* Removes the undefined behaviour of integer divisions and shifts. LLVM may delete the code that leads to
 * a division by zero, whereas in OpenCL the quotient is unspecified and the program goes on.
 *
 * Expects only the program's own functions, before the built-ins are linked. Afterwards no divisor is
 * zero, and the count of each shift, which SPIR-V does not bound, is taken modulo the width. If WEFT_CHECK
 * looks for divisions by zero, each division is preceded by a call of DIVISOR_MARK_NAME.
 *
 *     udiv i32 %x, %d      =>      %is_zero = icmp eq i32 %d, 0
 *                                  udiv i32 %x, (select %is_zero, 1, %d) */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"

#include <string.h>

static void mark(struct job *job, LLVMBuilderRef builder, LLVMValueRef is_zero)
{
    LLVMTypeRef flag = LLVMTypeOf(is_zero), integer = LLVMInt32TypeInContext(job->context);
    if (LLVMGetTypeKind(flag) == LLVMVectorTypeKind)
        is_zero = LLVMBuildIsNotNull(
            builder,
            LLVMBuildBitCast(builder, is_zero, LLVMIntTypeInContext(job->context, LLVMGetVectorSize(flag)),
                             ""),
            "");
    LLVMValueRef argument = LLVMBuildZExt(builder, is_zero, integer, "");
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), &integer, 1, false);
    LLVMBuildCall2(builder, type,
                   LLVMGetOrInsertFunction(job->ir, DIVISOR_MARK_NAME, strlen(DIVISOR_MARK_NAME), type),
                   &argument, 1, "");
}

static void guard(struct job *job, LLVMBuilderRef builder, LLVMValueRef division)
{
    LLVMValueRef divisor = LLVMGetOperand(division, 1);
    if (LLVMIsAConstantInt(divisor) && !LLVMIsNull(divisor))
        return;

    LLVMPositionBuilderBefore(builder, division);
    LLVMValueRef is_zero = LLVMBuildIsNull(builder, divisor, "");
    if (compiler_checks_groups(job->target))
        mark(job, builder, is_zero);
    LLVMValueRef one = LLVMConstNeg(LLVMConstAllOnes(LLVMTypeOf(divisor)));
    LLVMSetOperand(division, 1, LLVMBuildSelect(builder, is_zero, one, divisor, ""));
}

static void bound_count(LLVMBuilderRef builder, LLVMValueRef shift)
{
    LLVMTypeRef type = LLVMTypeOf(shift);
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    LLVMTypeRef element = is_vector ? LLVMGetElementType(type) : type;
    LLVMValueRef width = LLVMConstInt(element, LLVMGetIntTypeWidth(element), false);
    LLVMPositionBuilderBefore(builder, shift);
    if (is_vector) {
        LLVMValueRef zeros = LLVMConstNull(
            LLVMVectorType(LLVMInt32TypeInContext(LLVMGetTypeContext(type)), LLVMGetVectorSize(type)));
        width = LLVMConstInsertElement(LLVMGetPoison(type), width, LLVMGetAggregateElement(zeros, 0));
        width = LLVMConstShuffleVector(width, width, zeros);
    }
    LLVMSetOperand(shift, 1, LLVMBuildURem(builder, LLVMGetOperand(shift, 1), width, ""));
}

void pass_guard_divisions(struct job *job)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    FOR_EACH_FUNCTION (function, job->ir) {
        FOR_EACH_BLOCK (block, function) {
            FOR_EACH_INSTRUCTION (instruction, block) {
                LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
                if (opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem)
                    guard(job, builder, instruction);
                else if (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr)
                    bound_count(builder, instruction);
            }
        }
    }
    LLVMDisposeBuilder(builder);
}
