/* Gives a vector of doubles that are out of range the same 32-bit integers as the scalar instruction does,
 * which saturates. The back end would convert the vector to 64 bits, and then drop the upper halves.
 *
 * Expects finished IR, in which the conversions whose numbers may be out of range are frozen.
 *
 *     freeze (fptoui <2 x double> %x to <2 x i32>)
 *         =>    trunc (umin (freeze (fptoui %x to <2 x i64>), 0xffffffff)) */
#include "compiler/targets/aarch64/registers.h"

static bool is_frozen_narrowing(const struct lowering *lowering, LLVMValueRef instruction)
{
    LLVMValueRef conversion = LLVMIsAFreezeInst(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    return conversion && (LLVMIsAFPToSIInst(conversion) || LLVMIsAFPToUIInst(conversion)) &&
           type_is(LLVMTypeOf(conversion), LLVMVectorTypeKind) &&
           lowering_element_bits(lowering, LLVMTypeOf(conversion)) == 32 &&
           lowering_element_bits(lowering, LLVMTypeOf(LLVMGetOperand(conversion, 0))) == 64;
}

static LLVMValueRef limit(struct lowering *lowering, const char *intrinsic, LLVMValueRef longs, int64_t bound)
{
    LLVMTypeRef type = LLVMTypeOf(longs);
    LLVMValueRef arguments[] = {longs, lowering_constant(lowering, type, bound)};
    return ir_call_intrinsic(lowering->builder, intrinsic, &type, 1, arguments, COUNT_OF(arguments));
}

static LLVMValueRef build_saturated(struct lowering *lowering, LLVMValueRef conversion)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMTypeRef type = LLVMTypeOf(conversion);
    LLVMValueRef longs =
        LLVMBuildCast(builder, LLVMGetInstructionOpcode(conversion), LLVMGetOperand(conversion, 0),
                      LLVMVectorType(lowering_integer(lowering, 64), type_length(type)), "");
    longs = LLVMBuildFreeze(builder, longs, "");
    longs = LLVMIsAFPToUIInst(conversion)
                ? limit(lowering, "llvm.umin", longs, UINT32_MAX)
                : limit(lowering, "llvm.smax", limit(lowering, "llvm.smin", longs, INT32_MAX), INT32_MIN);
    return LLVMBuildTrunc(builder, longs, type, "");
}

void aarch64_saturate_conversions(struct job *job)
{
    struct lowering lowering = {job, LLVMCreateBuilderInContext(job->context)};
    FOR_EACH_FUNCTION (function, job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block) {
                if (!is_frozen_narrowing(&lowering, instruction))
                    continue;
                LLVMPositionBuilderBefore(lowering.builder, instruction);
                ir_replace(instruction, build_saturated(&lowering, LLVMGetOperand(instruction, 0)));
            }
    LLVMDisposeBuilder(lowering.builder);
}
