/* Checks the postconditions of prepare_kernel, which prepare.h lists and the targets rely on. It changes
 * nothing, and runs only under WEFT_VERIFY. A violation is a fault of Weft's, and fails the compilation. */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"

#include <string.h>

/* The primitives that targets lower. */
static const struct target_primitive {
    const char *name;
    bool takes_dimension, has_range, is_convergent;
} target_primitives[] = {
    {"__weft_global_id", .takes_dimension = true},
    {"__weft_group_id", .takes_dimension = true},
    {"__weft_local_id", .takes_dimension = true, .has_range = true},
    {"__weft_sub_group_id", .has_range = true},
    {"__weft_lane", .has_range = true},
    {"__weft_barrier", .is_convergent = true},
    {"__weft_active_lanes", .is_convergent = true},
    {"__weft_ballot", .is_convergent = true},
    {"__weft_shuffle", .is_convergent = true},
    {"__weft_sub_group_barrier", .is_convergent = true},
    {"__weft_mma_half", .is_convergent = true},
    {"__weft_mma_half_to_half", .is_convergent = true},
    {"__weft_mma_bfloat16", .is_convergent = true},
    {"__weft_mma_bytes_ss", .is_convergent = true},
    {"__weft_mma_bytes_su", .is_convergent = true},
    {"__weft_mma_bytes_us", .is_convergent = true},
    {"__weft_mma_bytes_uu", .is_convergent = true},
    {"__weft_load_tiles", .is_convergent = true},
    {"__weft_load_transposed_tiles", .is_convergent = true},
    {.name = "__weft_start_copy"},
    {.name = "__weft_is_local"},
    {.name = "__weft_is_private"},
    {.name = "__weft_clock"},
};

/* Each function below returns a description of the violation that it finds, or NULL. */

static const char *verify_primitive_call(LLVMValueRef call, bool in_work_item)
{
    const struct target_primitive *primitive = NULL;
    for (size_t i = 0; i < COUNT_OF(target_primitives); i++)
        if (ir_calls(call, target_primitives[i].name))
            primitive = &target_primitives[i];

    if (!primitive)
        return "a primitive that no target lowers is still called";
    if (!in_work_item)
        return "a primitive is called outside the work-item function";
    if (primitive->takes_dimension && !LLVMIsAConstantInt(LLVMGetOperand(call, 0)))
        return "the dimension of an id is not constant";
    if (primitive->has_range &&
        !LLVMGetCallSiteEnumAttribute(call, LLVMAttributeReturnIndex, ir_attribute_kind("range")))
        return "an id has no range";
    if (primitive->is_convergent &&
        !ir_has_attribute(ir_callee(call), LLVMAttributeFunctionIndex, "convergent"))
        return "a barrier or a sub-group primitive is not convergent";
    return NULL;
}

static const char *verify_instruction(LLVMValueRef instruction, bool in_work_item)
{
    if (LLVMCanValueUseFastMathFlags(instruction) && LLVMGetFastMathFlags(instruction))
        return "a fast-math flag is left";
    if (!LLVMIsACallInst(instruction) || LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
        return NULL;

    LLVMValueRef callee = ir_callee(instruction);
    if (!callee)
        return "a call is indirect";
    if (ir_name_starts(callee, "llvm.fmuladd."))
        return "llvm.fmuladd is left";
    if (LLVMIsDeclaration(callee) && ir_name_starts(callee, "__weft_") &&
        !ir_name_starts(callee, "__weft_elementwise_"))
        return verify_primitive_call(instruction, in_work_item);
    return NULL;
}

static const char *verify_attributes(LLVMValueRef function)
{
    static const char *const forbidden[] = {"target-cpu", "target-features", "min-legal-vector-width"};
    for (size_t i = 0; i < COUNT_OF(forbidden); i++)
        if (LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, forbidden[i],
                                          (unsigned)strlen(forbidden[i])))
            return "an attribute names a processor or its features";
    if (ir_has_attribute(function, LLVMAttributeFunctionIndex, "optnone"))
        return "the attribute optnone is left";
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (ir_has_attribute(function, i + 1, "byval"))
            return "a parameter is byval";
    return NULL;
}

static const char *verify_function(LLVMValueRef function, bool is_work_item)
{
    if (!is_work_item && LLVMGetLinkage(function) != LLVMInternalLinkage)
        return "a function is not internal";
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block) {
            const char *violation = verify_instruction(instruction, is_work_item);
            if (violation)
                return violation;
        }
    return verify_attributes(function);
}

static const char *verify_local_variable(LLVMValueRef variable, LLVMValueRef work_item)
{
    FOR_EACH_USE (use, variable) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAConstantExpr(user) && LLVMGetFirstUse(user))
            return "a constant expression names local memory";
        if (LLVMIsAInstruction(user) && LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)) != work_item)
            return "local memory is named outside the work-item function";
    }
    return NULL;
}

bool pass_verify_prepared(struct job *job, LLVMValueRef work_item)
{
    const char *violation = NULL;
    FOR_EACH_FUNCTION (function, job->ir)
        if (!violation && !LLVMIsDeclaration(function))
            violation = verify_function(function, function == work_item);
    FOR_EACH_VARIABLE (variable, job->ir)
        if (!violation && ir_space_of(variable) == SPACE_LOCAL)
            violation = verify_local_variable(variable, work_item);

    if (violation)
        bytes_print(job->log, "internal error: after kernel '%s' was prepared, %s\n", job->kernel->name,
                    violation);
    return !violation;
}
