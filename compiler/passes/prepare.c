/* The part of code generation that all targets share: the order of the passes. */
#include "compiler/passes/prepare.h"

#include "compiler/bridge.h"
#include "compiler/builtins/library.h"
#include "compiler/ir.h"
#include "compiler/passes/passes.h"

static bool run(struct job *job, const char *pipeline)
{
    return ir_run_passes(job->ir, job->machine, pipeline, job->log);
}

static bool checkpoint(struct job *job, const char *stage)
{
    return ir_checkpoint(job->ir, job->kernel->name, stage, job->log);
}

static bool defines_function(const struct job *job, LLVMValueRef besides, const char *prefix)
{
    FOR_EACH_FUNCTION (function, job->ir)
        if (function != besides && !LLVMIsDeclaration(function) && ir_name_starts(function, prefix))
            return true;
    return false;
}

/* Nothing here depends on the variant, so all variants round alike. */
static LLVMValueRef build_work_item(struct job *job)
{
    pass_lower_printf(job);
    if (!library_link(job->ir, job->log))
        return NULL;
    pass_clean_functions(job);
    LLVMValueRef work_item = pass_bind_arguments(job);
    if (!work_item || !checkpoint(job, "linked"))
        return NULL;

    pass_resolve_traits(job);
    if (!run(job, "globaldce,function(sroa,instsimplify,simplifycfg)") ||
        !pass_inline(job, work_item, false) || !run(job, "globaldce,function(sroa,simplifycfg)"))
        return NULL;
    pass_contract(job);
    pass_lower_atomics(job);
    return checkpoint(job, "inlined") ? work_item : NULL;
}

static bool specialize_work_item(struct job *job, LLVMValueRef work_item)
{
    pass_scope_aliases(job, work_item);
    pass_resolve_primitives(job);
    pass_specialize(job, work_item);
    if (!run(job, "function(early-cse,simplifycfg),globaldce"))
        return false;
    if (defines_function(job, work_item, "__weft_fold_") &&
        (!pass_inline(job, work_item, true) || !run(job, "globaldce,function(sroa,early-cse,simplifycfg)")))
        return false;
    return !defines_function(job, work_item, "") || run(job, "cgscc(function-attrs)");
}

LLVMValueRef prepare_kernel(struct job *job)
{
    LLVMValueRef work_item = build_work_item(job);
    if (!work_item || !specialize_work_item(job, work_item))
        return NULL;

    for (LLVMValueRef global = LLVMGetFirstGlobal(job->ir); global; global = LLVMGetNextGlobal(global))
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == SPACE_LOCAL)
            bridge_expand_constant_users(global);
    return checkpoint(job, "prepared") ? work_item : NULL;
}
