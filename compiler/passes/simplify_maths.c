/* Replaces calls of maths built-ins by cheaper code that keeps their error bounds and special cases. It
 * handles powers with a small constant exponent, and divisions by a float square root.
 *
 * Expects the built-ins not to be linked yet, and nothing to be specialised, so that all variants round
 * alike.
 *
 *     %cube = call float @pow(float %x, float 3.0)      =>      %square = fmul float %x, %x
 *                                                               %cube = fmul float %square, %x */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"

#include <llvm-c/DebugInfo.h>
#include <math.h>
#include <string.h>

/* The exponent is limited because each multiplication adds up to 1 ulp of error, and pow may have 16. */
enum { LARGEST_EXPONENT = 16 };

static LLVMTypeKind element_kind(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type);
}

static bool calls_built_in(LLVMValueRef value, const char *prefix)
{
    LLVMValueRef callee = ir_callee(value);
    return callee && LLVMIsDeclaration(callee) && ir_name_starts(callee, prefix);
}

/* Returns the value of a constant scalar, or of a vector whose elements are one constant. Returns NaN
 * otherwise. */
static double constant_number(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMIsAConstant(value) && LLVMGetTypeKind(type) == LLVMVectorTypeKind) {
        LLVMValueRef first = LLVMGetAggregateElement(value, 0);
        for (unsigned i = 1; i < LLVMGetVectorSize(type); i++)
            if (LLVMGetAggregateElement(value, i) != first)
                return NAN;
        value = first;
    }
    LLVMBool inexact = false;
    if (LLVMIsAConstantFP(value))
        return LLVMConstRealGetDouble(value, &inexact);
    return LLVMIsAConstantInt(value) ? (double)LLVMConstIntGetSExtValue(value) : NAN;
}

static LLVMValueRef whole_power(LLVMBuilderRef builder, LLVMValueRef x, unsigned exponent)
{
    LLVMValueRef result = x;
    for (int bit = 30 - __builtin_clz(exponent); bit >= 0; bit--) {
        result = LLVMBuildFMul(builder, result, result, "");
        if (exponent >> bit & 1)
            result = LLVMBuildFMul(builder, result, x, "");
    }
    return result;
}

/* Builds pow(x, 0.5). It differs from the square root in giving +0 for -0, and +infinity for -infinity. */
static LLVMValueRef half_power(LLVMBuilderRef builder, LLVMValueRef x)
{
    LLVMTypeRef type = LLVMTypeOf(x);
    LLVMValueRef root = ir_call_intrinsic(builder, "llvm.sqrt", &type, 1, &x, 1);
    LLVMValueRef is_lowest = LLVMBuildFCmp(builder, LLVMRealOEQ, x, LLVMConstReal(type, -INFINITY), "");
    return LLVMBuildSelect(builder, is_lowest, LLVMConstReal(type, INFINITY),
                           ir_call_intrinsic(builder, "llvm.fabs", &type, 1, &root, 1), "");
}

static void simplify_power(LLVMBuilderRef builder, LLVMValueRef call)
{
    if (LLVMGetNumArgOperands(call) != 2 || LLVMTypeOf(LLVMGetOperand(call, 0)) != LLVMTypeOf(call) ||
        (element_kind(call) != LLVMFloatTypeKind && element_kind(call) != LLVMDoubleTypeKind))
        return;
    LLVMValueRef x = LLVMGetOperand(call, 0);
    double exponent = constant_number(LLVMGetOperand(call, 1));
    LLVMPositionBuilderBefore(builder, call);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(call));
    if (exponent == 0.5)
        ir_replace(call, half_power(builder, x));
    else if (exponent == -1)
        ir_replace(call, LLVMBuildFDiv(builder, LLVMConstReal(LLVMTypeOf(x), 1), x, ""));
    else if (exponent >= 1 && exponent <= LARGEST_EXPONENT && exponent == floor(exponent))
        ir_replace(call, whole_power(builder, x, (unsigned)exponent));
}

/* Turns a / sqrt(x) into a * rsqrt(x). Only a division that need not be correctly rounded has the !fpmath
 * that allows this. */
static void simplify_quotient(struct job *job, LLVMBuilderRef builder, LLVMValueRef division)
{
    static const char root_prefix[] = "_Z4sqrt";
    LLVMValueRef root = LLVMGetOperand(division, 1);
    if (element_kind(division) != LLVMFloatTypeKind || !calls_built_in(root, root_prefix) ||
        LLVMGetNextUse(LLVMGetFirstUse(root)) ||
        !LLVMGetMetadata(division, ir_metadata_kind(division, "fpmath")))
        return;

    const char *name = arena_print(&job->arena, "_Z5rsqrt%s", ir_name(ir_callee(root)) + strlen(root_prefix));
    LLVMValueRef inverse = LLVMGetNamedFunction(job->ir, name);
    if (!inverse)
        inverse = LLVMAddFunction(job->ir, name, LLVMGetCalledFunctionType(root));
    if (!LLVMIsDeclaration(inverse))
        return;
    LLVMSetOperand(root, LLVMGetNumArgOperands(root), inverse);
    LLVMPositionBuilderBefore(builder, division);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(division));
    ir_replace(division, LLVMBuildFMul(builder, LLVMGetOperand(division, 0), root, ""));
}

void pass_simplify_maths(struct job *job)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    FOR_EACH_FUNCTION (function, job->ir) {
        FOR_EACH_BLOCK (block, function) {
            FOR_EACH_INSTRUCTION (instruction, block) {
                if (LLVMGetInstructionOpcode(instruction) == LLVMFDiv)
                    simplify_quotient(job, builder, instruction);
                else if (calls_built_in(instruction, "_Z3pow") || calls_built_in(instruction, "_Z4pown"))
                    simplify_power(builder, instruction);
            }
        }
    }
    LLVMDisposeBuilder(builder);
}
