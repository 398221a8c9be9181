/* Merges neighbouring loads and stores into wide ones, with LLVM's vectoriser. A driver knows less about
 * alignment and aliasing, so it could not do that itself.
 *
 *     load float, ptr %p, align 16;  load float, ptr (%p + 4)    =>    load <2 x float>, ptr %p, align 16 */
#include "compiler/ir/llvm_ext.h"
#include "compiler/targets/vulkan/vulkan.h"

/* The vectoriser masks out the gaps between the loads that it merges. The whole vector is aligned, so it can
 * be read if any part can. */
static void fill_gaps(struct vulkan *vulkan, LLVMValueRef call)
{
    if (!ir_callee(call) || !ir_name_starts(ir_callee(call), "llvm.masked.load."))
        return;
    LLVMValueRef load = LLVMBuildLoad2(vulkan->builder, LLVMTypeOf(call), LLVMGetOperand(call, 0), "");
    LLVMAttributeRef alignment = LLVMGetCallSiteEnumAttribute(call, 1, ir_attribute_kind("align"));
    unsigned invariant = ir_metadata_kind(call, "invariant.load");
    LLVMSetAlignment(load, alignment ? LLVMGetEnumAttributeValue(alignment) : 1);
    LLVMSetMetadata(load, invariant, LLVMGetMetadata(call, invariant));
    ir_replace(call, load);
}

bool vulkan_merge_accesses(struct vulkan *vulkan)
{
    const struct job *job = vulkan->job;
    FOR_EACH_FUNCTION (function, job->ir)
        if (!LLVMIsDeclaration(function))
            llvm_ext_infer_address_spaces(function);
    if (job->module->options.disable_optimization)
        return true;

    FOR_EACH_VARIABLE (variable, job->ir)
        if (LLVMABISizeOfType(vulkan->layout, LLVMGlobalGetValueType(variable)) % WIDEST_ACCESS == 0)
            LLVMSetAlignment(variable, MAX(LLVMGetAlignment(variable), WIDEST_ACCESS));
    if (!ir_run_passes(
            job->ir, job->machine,
            "function(separate-const-offset-from-gep,early-cse,infer-alignment,load-store-vectorizer)",
            job->log))
        return false;
    vulkan_visit(vulkan, fill_gaps);
    return true;
}
