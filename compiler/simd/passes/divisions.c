/* Keeps integer division from trapping. OpenCL lets x / 0 and INT_MIN / -1 give any value but not trap,
 * and an inactive lane may hold any divisor. Afterwards no divisor is 0, and no signed one is -1. No LLVM
 * pass may run between this one and the emitter, since it could drop a guard that only inactive lanes
 * need.
 *
 *     udiv x, d    =>    udiv x, umax(freeze d, 1)
 *     sdiv x, d    =>    (sdiv x, d is 0 or -1 ? 1 : d) * (d is -1 ? -1 : 1) */
#include "compiler/simd/simd.h"

/* Returns 1, in every element if the type is a vector. */
static LLVMValueRef ones(LLVMTypeRef type)
{
    return LLVMConstNeg(LLVMConstAllOnes(type));
}

void simd_guard_division(struct simd *simd, LLVMValueRef division)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(division);
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef divisor = LLVMGetOperand(division, 1);
    LLVMTypeRef type = LLVMTypeOf(divisor);
    int64_t number = 0;
    if (simd_is_constant(divisor, &number) && number != 0 && number != -1)
        return;

    LLVMPositionBuilderBefore(builder, division);
    LLVMValueRef one = ones(type), minus_one = LLVMConstAllOnes(type);
    divisor = LLVMBuildFreeze(builder, divisor, "");
    if (opcode == LLVMUDiv || opcode == LLVMURem) {
        LLVMSetOperand(division, 1, simd_intrinsic(simd, "llvm.umax", 2, (LLVMValueRef[]){divisor, one}));
        return;
    }
    LLVMValueRef is_special =
        LLVMBuildICmp(builder, LLVMIntULE, LLVMBuildAdd(builder, divisor, one, ""), one, "");
    LLVMValueRef safe = LLVMBuildSelect(builder, is_special, one, divisor, "");
    LLVMValueRef result = LLVMBuildBinOp(builder, opcode, LLVMGetOperand(division, 0), safe, "");
    if (opcode == LLVMSDiv) {
        LLVMValueRef negates = LLVMBuildICmp(builder, LLVMIntEQ, divisor, minus_one, "");
        result = LLVMBuildMul(builder, result, LLVMBuildSelect(builder, negates, minus_one, one, ""), "");
    }
    ir_replace(division, result);
}

void simd_guard_divisions(struct simd *simd)
{
    FOR_EACH_FUNCTION (function, simd->job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (instruction_is_division(instruction))
                    simd_guard_division(simd, instruction);
}
