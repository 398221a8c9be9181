/* Gives a conversion to an integer some value when the number is out of range, as OpenCL does. To LLVM the
 * result is poison, and it would delete the code that depends on it.
 *
 * Runs once the built-ins are linked. Clang is told to saturate casts only so that it does not fold them.
 *
 *     fptoui float %x to i32      =>      freeze (fptoui float %x to i32) */
#include "compiler/passes/passes.h"

#include "compiler/executable/executable.h"
#include "compiler/ir.h"

#include <string.h>

/* LLVMFPToSI, LLVMFPToUI, or something else for any other instruction. */
static LLVMOpcode conversion_of(LLVMValueRef instruction, bool is_programs_own)
{
    LLVMValueRef callee = is_programs_own ? ir_callee(instruction) : NULL;
    if (callee && ir_name_starts(callee, "llvm.fptosi.sat."))
        return LLVMFPToSI;
    return callee && ir_name_starts(callee, "llvm.fptoui.sat.") ? LLVMFPToUI
                                                                : LLVMGetInstructionOpcode(instruction);
}

static void freeze_in(LLVMBuilderRef builder, LLVMValueRef function, bool is_programs_own)
{
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block) {
            LLVMOpcode opcode = conversion_of(instruction, is_programs_own);
            if (opcode != LLVMFPToSI && opcode != LLVMFPToUI)
                continue;
            LLVMPositionBuilderBefore(builder, instruction);
            LLVMValueRef plain =
                LLVMBuildCast(builder, opcode, LLVMGetOperand(instruction, 0), LLVMTypeOf(instruction), "");
            ir_replace(instruction, LLVMBuildFreeze(builder, plain, ""));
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
            freeze_in(builder, function, is_programs_own);
    }
    LLVMDisposeBuilder(builder);
}
