/* Gives divisions, square roots and fused multiply-adds the accuracy that OpenCL demands, where the device's
 * own instructions may lack it. They become calls of the built-ins in builtins/, which are then linked.
 *
 * Expects that no constant of the variant is bound yet, so that all variants of a kernel round alike.
 *
 *     fdiv double %a, %b    =>    call double @__weft_rounded_divide_double(double %a, double %b) */
#include "compiler/builtins/library.h"
#include "compiler/passes/passes.h"
#include "compiler/targets/vulkan/vulkan.h"

static bool calls(LLVMValueRef instruction, const char *prefix)
{
    return ir_callee(instruction) && ir_name_starts(ir_callee(instruction), prefix);
}

/* Returns the built-in that replaces an instruction on floats or doubles, or NULL if the device's will do. */
static const char *replacement_of(const struct vulkan *vulkan, LLVMValueRef instruction, bool is_float)
{
    const struct job *job = vulkan->job;
    if (calls(instruction, "llvm.fma."))
        return job->target->has_fma || vulkan_has(vulkan, is_float ? VULKAN_FUSES32 : VULKAN_FUSES64)
                   ? NULL
                   : "rounded_fma";

    bool is_division = LLVMGetInstructionOpcode(instruction) == LLVMFDiv;
    if (!(is_division || calls(instruction, "llvm.sqrt.")) ||
        (!is_float && vulkan_has(vulkan, VULKAN_ROUNDED_DIVIDE_SQRT64)))
        return NULL;
    const struct module_options *options = &job->module->options;
    bool may_err =
        is_float && !options->correctly_rounded_divide &&
        (options->relaxed_math || LLVMGetMetadata(instruction, ir_metadata_kind(instruction, "fpmath")));
    if (may_err)
        return is_division && !options->relaxed_math ? "full_range_divide" : NULL;
    return is_division ? "rounded_divide" : "rounded_sqrt";
}

/* `lane` is NULL if the instruction is scalar. */
static LLVMValueRef call_for_lane(struct vulkan *vulkan, const char *name, LLVMValueRef instruction,
                                  LLVMValueRef lane)
{
    LLVMValueRef operands[3] = {0};
    unsigned count = ir_callee(instruction) ? LLVMGetNumArgOperands(instruction) : 2;
    for (unsigned i = 0; i < count; i++) {
        operands[i] = LLVMGetOperand(instruction, i);
        if (lane)
            operands[i] = LLVMBuildExtractElement(vulkan->builder, operands[i], lane, "");
    }
    return vulkan_call(vulkan, name, true, LLVMTypeOf(operands[0]), operands, count);
}

static void replace(struct vulkan *vulkan, LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    LLVMTypeKind kind = LLVMGetTypeKind(is_vector ? LLVMGetElementType(type) : type);
    bool is_float = kind == LLVMFloatTypeKind;
    const char *stem =
        is_float || kind == LLVMDoubleTypeKind ? replacement_of(vulkan, instruction, is_float) : NULL;
    if (!stem)
        return;

    const char *name = arena_print(vulkan->arena, "__weft_%s_%s", stem, is_float ? "float" : "double");
    LLVMValueRef result = is_vector ? LLVMGetPoison(type) : call_for_lane(vulkan, name, instruction, NULL);
    for (unsigned i = 0; is_vector && i < LLVMGetVectorSize(type); i++) {
        LLVMValueRef lane = vulkan_u32(vulkan, i);
        result = LLVMBuildInsertElement(vulkan->builder, result,
                                        call_for_lane(vulkan, name, instruction, lane), lane, "");
    }
    ir_replace(instruction, result);
}

bool vulkan_define_arithmetic(struct vulkan *vulkan, LLVMValueRef item)
{
    struct job *job = vulkan->job;
    vulkan_visit(vulkan, replace);
    LLVMLinkage linkage = LLVMGetLinkage(item);
    if (!library_link(job->ir, job->target->isa->builtins, job->log))
        return false;
    pass_clean_functions(job);
    LLVMSetLinkage(item, linkage);
    pass_contract(job);
    return true;
}
