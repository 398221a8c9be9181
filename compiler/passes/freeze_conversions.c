/* Gives a conversion from floating point to integer some value when the number is out of range, as OpenCL
 * does. In LLVM that result is poison, which lets it delete the code that depends on it.
 *
 * Expects the built-ins to be linked. Afterwards each such conversion is frozen, and is of a kind that the
 * target has as one instruction, because LLVM expands the others differently for each vector width. Clang
 * emits the program's casts as saturating intrinsics only so that it does not fold them; they become plain
 * conversions here.
 *
 *     fptoui float %x to i32      =>      freeze (fptoui float %x to i32) */
#include "compiler/passes/passes.h"

#include "compiler/executable/executable.h"
#include "compiler/ir/ir.h"

#include <string.h>

/* Returns LLVMFPToSI or LLVMFPToUI for a conversion, and another opcode for any other instruction. */
static LLVMOpcode conversion_of(LLVMValueRef instruction, bool is_programs_own)
{
    LLVMValueRef callee = is_programs_own ? ir_callee(instruction) : NULL;
    if (callee && ir_name_starts(callee, "llvm.fptosi.sat."))
        return LLVMFPToSI;
    return callee && ir_name_starts(callee, "llvm.fptoui.sat.") ? LLVMFPToUI
                                                                : LLVMGetInstructionOpcode(instruction);
}

static LLVMTypeRef element_of(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

static LLVMTypeRef with_element(LLVMTypeRef type, LLVMTypeRef element)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMVectorType(element, LLVMGetVectorSize(type))
                                                       : element;
}

static LLVMValueRef build_frozen(LLVMBuilderRef builder, LLVMOpcode opcode, LLVMValueRef number,
                                 LLVMTypeRef type)
{
    return LLVMBuildFreeze(builder, LLVMBuildCast(builder, opcode, number, type, ""), "");
}

/* Builds a conversion to an unsigned 32-bit integer from two signed ones, of which the second serves from
 * 2^31 on. */
static LLVMValueRef build_unsigned(LLVMBuilderRef builder, LLVMValueRef number, LLVMTypeRef type)
{
    LLVMValueRef limit = LLVMConstReal(LLVMTypeOf(number), 0x1p31);
    LLVMValueRef small = build_frozen(builder, LLVMFPToSI, number, type);
    LLVMValueRef large = build_frozen(builder, LLVMFPToSI, LLVMBuildFSub(builder, number, limit, ""), type);
    LLVMValueRef all = LLVMConstAllOnes(type);
    LLVMValueRef sign = LLVMBuildNot(builder, LLVMBuildLShr(builder, all, LLVMConstNeg(all), ""), "");
    return LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealOGE, number, limit, ""),
                           LLVMBuildXor(builder, large, sign, ""), small, "");
}

static LLVMValueRef build_conversion(const struct job *job, LLVMBuilderRef builder, LLVMOpcode opcode,
                                     LLVMValueRef number, LLVMTypeRef type)
{
    struct target_traits traits = target_traits(job->target);
    if (!traits.has_native_half && LLVMGetTypeKind(element_of(LLVMTypeOf(number))) == LLVMHalfTypeKind)
        number =
            LLVMBuildFPExt(builder, number, with_element(type, LLVMFloatTypeInContext(job->context)), "");

    unsigned bits = LLVMGetIntTypeWidth(element_of(type));
    if (bits < 32) {
        LLVMTypeRef wide = with_element(type, LLVMInt32TypeInContext(job->context));
        LLVMOpcode wide_opcode = traits.has_saturating_conversions ? opcode : LLVMFPToSI;
        return LLVMBuildTrunc(builder, build_frozen(builder, wide_opcode, number, wide), type, "");
    }
    /* LLVM folds the conversion to 0 where it can prove that the number is negative, so the code must give
     * 0 too. */
    if (opcode == LLVMFPToUI && !traits.has_saturating_conversions) {
        LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(number));
        number =
            LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealOGT, number, zero, ""), number, zero, "");
    }
    if (bits == 32 && opcode == LLVMFPToUI && !traits.has_unsigned_conversions)
        return build_unsigned(builder, number, type);
    return build_frozen(builder, opcode, number, type);
}

static void freeze_in(const struct job *job, LLVMBuilderRef builder, LLVMValueRef function,
                      bool is_programs_own)
{
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block) {
            LLVMOpcode opcode = conversion_of(instruction, is_programs_own);
            if (opcode != LLVMFPToSI && opcode != LLVMFPToUI)
                continue;
            LLVMPositionBuilderBefore(builder, instruction);
            ir_replace(instruction, build_conversion(job, builder, opcode, LLVMGetOperand(instruction, 0),
                                                     LLVMTypeOf(instruction)));
        }
}

void pass_freeze_conversions(struct job *job)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    FOR_EACH_FUNCTION (function, job->ir) {
        const char *name = ir_name(function);
        bool is_programs_own =
            ir_name_starts(function, USER_PREFIX) || ir_name_starts(function, KERNEL_PREFIX);
        if (is_programs_own || (strstr(name, "convert_") && !strstr(name, "_sat")))
            freeze_in(job, builder, function, is_programs_own);
    }
    LLVMDisposeBuilder(builder);
}
