/* Replaces the operations for which LLVM would call the C library or the compiler's run-time library by calls
 * of Weft's built-ins, which every device has.
 *
 * Expects the program's own functions to have their prefix, so that none of them has a built-in's name.
 *
 *     call float @llvm.sin.f32(float %x)      =>      call float @_Z3sinf(float %x)
 *     sitofp i128 %n to double                        call double @__floattidf(i128 %n) */
#include "compiler/executable/executable.h"

#include "compiler/ir/ir.h"

#include <string.h>

struct lowering {
    struct arena *arena;
    LLVMModuleRef ir;
    LLVMBuilderRef builder;
};

static const struct {
    const char *intrinsic, *built_in;
} maths_functions[] = {
    {"llvm.acos.", "acos"},   {"llvm.asin.", "asin"},   {"llvm.atan.", "atan"},     {"llvm.atan2.", "atan2"},
    {"llvm.cos.", "cos"},     {"llvm.cosh.", "cosh"},   {"llvm.exp.", "exp"},       {"llvm.exp10.", "exp10"},
    {"llvm.exp2.", "exp2"},   {"llvm.frexp.", "frexp"}, {"llvm.ldexp.", "ldexp"},   {"llvm.log.", "log"},
    {"llvm.log10.", "log10"}, {"llvm.log2.", "log2"},   {"llvm.modf.", "modf"},     {"llvm.pow.", "pow"},
    {"llvm.powi.", "pown"},   {"llvm.sin.", "sin"},     {"llvm.sincos.", "sincos"}, {"llvm.sinh.", "sinh"},
    {"llvm.tan.", "tan"},     {"llvm.tanh.", "tanh"},
};

static bool is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static bool is_integer(LLVMTypeRef type, unsigned width)
{
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) == width;
}

/* Returns the mangled name of a type, or of a vector's element type. For a type that no built-in takes it
 * returns "?", so the call is later refused as undefined. */
static const char *mangled(LLVMTypeRef type)
{
    type = is_vector(type) ? LLVMGetElementType(type) : type;
    switch (LLVMGetTypeKind(type)) {
    case LLVMHalfTypeKind:   return "Dh";
    case LLVMFloatTypeKind:  return "f";
    case LLVMDoubleTypeKind: return "d";
    default:                 return is_integer(type, 32) ? "i" : "?";
    }
}

/* Emits a call of the function `name`. `second` is NULL if it takes one argument. */
static LLVMValueRef call(struct lowering *lowering, const char *name, LLVMTypeRef result, LLVMValueRef first,
                         LLVMValueRef second)
{
    unsigned count = second ? 2 : 1;
    LLVMTypeRef parameters[] = {LLVMTypeOf(first), second ? LLVMTypeOf(second) : NULL};
    LLVMTypeRef type = LLVMFunctionType(result, parameters, count, false);
    return LLVMBuildCall2(lowering->builder, type,
                          LLVMGetOrInsertFunction(lowering->ir, name, strlen(name), type),
                          (LLVMValueRef[]){first, second}, count, "");
}

static LLVMValueRef call_for_each_element(struct lowering *lowering, const char *built_in, LLVMValueRef x,
                                          LLVMValueRef y)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMTypeRef type = LLVMTypeOf(x);
    const char *name = arena_print(lowering->arena, "_Z%zu%s%s%s", strlen(built_in), built_in, mangled(type),
                                   y ? mangled(LLVMTypeOf(y)) : "");
    if (!is_vector(type))
        return call(lowering, name, type, x, y);

    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
        LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(type)), i, false);
        LLVMValueRef first = LLVMBuildExtractElement(builder, x, index, "");
        LLVMValueRef second =
            y && is_vector(LLVMTypeOf(y)) ? LLVMBuildExtractElement(builder, y, index, "") : y;
        result = LLVMBuildInsertElement(builder, result,
                                        call(lowering, name, LLVMTypeOf(first), first, second), index, "");
    }
    return result;
}

/* Replaces an intrinsic that returns a pair by a built-in that stores its second result through a pointer. */
static LLVMValueRef call_with_output(struct lowering *lowering, const char *built_in,
                                     LLVMValueRef instruction)
{
    LLVMBuilderRef builder = lowering->builder;
    LLVMValueRef x = LLVMGetOperand(instruction, 0);
    LLVMTypeRef pair = LLVMTypeOf(instruction), second_type = LLVMStructGetTypeAtIndex(pair, 1);
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMValueRef output = LLVMBuildAlloca(builder, second_type, "");
    LLVMPositionBuilderBefore(builder, instruction);

    const char *name = arena_print(lowering->arena, "_Z%zu%s%sP%s", strlen(built_in), built_in,
                                   mangled(LLVMTypeOf(x)), mangled(second_type));
    LLVMValueRef first = call(lowering, name, LLVMTypeOf(x), x, output);
    LLVMValueRef result = LLVMBuildInsertValue(builder, LLVMGetPoison(pair), first, 0, "");
    return LLVMBuildInsertValue(builder, result, LLVMBuildLoad2(builder, second_type, output, ""), 1, "");
}

/* Returns the type through which `real` converts to and from a 128-bit integer. For half that is float, which
 * holds every half and every integer in half's range exactly. */
static LLVMTypeRef conversion_type(LLVMTypeRef real)
{
    return LLVMGetTypeKind(real) == LLVMDoubleTypeKind ? real
                                                       : LLVMFloatTypeInContext(LLVMGetTypeContext(real));
}

/* Returns the letter for a floating-point type in names such as __floattidf and __fixsfti. */
static char mode_letter(LLVMTypeRef real)
{
    return LLVMGetTypeKind(real) == LLVMDoubleTypeKind ? 'd' : 's';
}

static LLVMValueRef convert_from_int128(struct lowering *lowering, LLVMValueRef instruction, bool is_signed)
{
    LLVMTypeRef real = LLVMTypeOf(instruction);
    const char *name =
        arena_print(lowering->arena, "__float%sti%cf", is_signed ? "" : "un", mode_letter(real));
    LLVMValueRef result = call(lowering, name, conversion_type(real), LLVMGetOperand(instruction, 0), NULL);
    return LLVMBuildFPCast(lowering->builder, result, real, "");
}

static LLVMValueRef convert_to_int128(struct lowering *lowering, LLVMValueRef instruction, bool is_signed)
{
    LLVMValueRef x = LLVMGetOperand(instruction, 0);
    const char *name =
        arena_print(lowering->arena, "__fix%s%cfti", is_signed ? "" : "uns", mode_letter(LLVMTypeOf(x)));
    x = LLVMBuildFPCast(lowering->builder, x, conversion_type(LLVMTypeOf(x)), "");
    return call(lowering, name, LLVMTypeOf(instruction), x, NULL);
}

static LLVMValueRef lower_intrinsic(struct lowering *lowering, LLVMValueRef instruction, LLVMValueRef callee)
{
    bool is_signed = ir_name_starts(callee, "llvm.fptosi.sat.i128.");
    if (is_signed || ir_name_starts(callee, "llvm.fptoui.sat.i128."))
        return convert_to_int128(lowering, instruction, is_signed);
    for (size_t i = 0; i < COUNT_OF(maths_functions); i++) {
        if (!ir_name_starts(callee, maths_functions[i].intrinsic))
            continue;
        if (LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMStructTypeKind)
            return call_with_output(lowering, maths_functions[i].built_in, instruction);
        return call_for_each_element(lowering, maths_functions[i].built_in, LLVMGetOperand(instruction, 0),
                                     LLVMCountParams(callee) > 1 ? LLVMGetOperand(instruction, 1) : NULL);
    }
    return NULL;
}

/* Returns what replaces the instruction, or NULL if it stays. */
static LLVMValueRef lower(struct lowering *lowering, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMValueRef callee = ir_callee(instruction);
    if (callee && LLVMGetIntrinsicID(callee))
        return lower_intrinsic(lowering, instruction, callee);
    if (opcode == LLVMFRem)
        return call_for_each_element(lowering, "fmod", LLVMGetOperand(instruction, 0),
                                     LLVMGetOperand(instruction, 1));
    if ((opcode == LLVMSIToFP || opcode == LLVMUIToFP) &&
        is_integer(LLVMTypeOf(LLVMGetOperand(instruction, 0)), 128))
        return convert_from_int128(lowering, instruction, opcode == LLVMSIToFP);
    return NULL;
}

void executable_lower_library_calls(struct compile_thread *thread, LLVMModuleRef ir)
{
    struct lowering lowering = {&thread->arena, ir, LLVMCreateBuilderInContext(thread->context)};
    FOR_EACH_FUNCTION (function, ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block) {
                LLVMPositionBuilderBefore(lowering.builder, instruction);
                LLVMValueRef replacement = lower(&lowering, instruction);
                if (replacement)
                    ir_replace(instruction, replacement);
            }
    LLVMDisposeBuilder(lowering.builder);
}
