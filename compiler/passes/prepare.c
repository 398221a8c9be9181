/* Runs the passes that all targets share, in order. prepare.h describes the result. */
#include "compiler/passes/prepare.h"

#include "compiler/builtins/library.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_ext.h"
#include "compiler/passes/opaque_values.h"
#include "compiler/passes/passes.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>

static bool run(struct job *job, const char *pipeline)
{
    return ir_run_passes(job->ir, job->machine, pipeline, job->log);
}

/* Whether the kernel is compiled for a debugger. Its variables then stay in memory and its branches stay
 * as they were written. */
static bool is_for_debugger(const struct job *job)
{
    return job->module->options.debug && job->target->isa->runs_group_on_one_thread;
}

/* Runs a pipeline of simplifications. For a debugger only the built-ins are simplified: they have no debug
 * information, and their paths for other targets must always be removed. */
static bool simplify(struct job *job, const char *pipeline)
{
    if (!is_for_debugger(job))
        return run(job, pipeline);

    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    FOR_EACH_FUNCTION (function, job->ir)
        if (!LLVMIsDeclaration(function) && !LLVMGetSubprogram(function))
            LLVMCantFail(
                LLVMRunPassesOnFunction(function, "sroa,instsimplify,simplifycfg", job->machine, options));
    LLVMDisposePassBuilderOptions(options);
    return run(job, "globaldce");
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

static bool link_built_ins(struct job *job)
{
    if (!library_link(job->ir, job->target->isa->builtins, job->log))
        return false;
    pass_clean_functions(job);
    pass_resolve_traits(job);
    return true;
}

/* Inlines and adds the checks before anything is optimised, so that they see the program as it was
 * written. The checks call built-ins of their own, which are linked afterwards. */
static bool inline_with_checks(struct job *job, LLVMValueRef work_item)
{
    static const char tidy[] = "globaldce,function(unreachableblockelim,mem2reg)";
    if (!run(job, tidy) || !pass_inline(job, work_item, false) || !run(job, tidy))
        return false;
    pass_lower_atomics(job);
    pass_add_checks(job, work_item);
    if (!checkpoint(job, "checked") || !link_built_ins(job))
        return false;
    LLVMSetLinkage(work_item, LLVMExternalLinkage);
    pass_lower_atomics(job);
    return true;
}

/* Builds the work-item function. No step here depends on the variant, so all variants round alike. */
static LLVMValueRef build_work_item(struct job *job)
{
    pass_split_components(job);
    pass_guard_divisions(job);
    pass_lower_printf(job);
    pass_simplify_maths(job);
    if (!link_built_ins(job))
        return NULL;
    pass_anchor_lanes(job);
    pass_freeze_conversions(job);
    LLVMValueRef work_item = pass_bind_arguments(job);
    if (!work_item || !checkpoint(job, "linked"))
        return NULL;

    if (is_for_debugger(job) && LLVMGetSubprogram(work_item))
        pass_show_work_item(job, work_item);
    if (compiler_check_level() != CHECK_NOTHING && !inline_with_checks(job, work_item))
        return NULL;
    if (!simplify(job, "globaldce,function(sroa,instsimplify,simplifycfg)") ||
        !pass_inline(job, work_item, false) || !simplify(job, "globaldce,function(sroa,simplifycfg)"))
        return NULL;
    pass_lower_atomics(job);
    pass_define_operations(job, work_item);
    pass_contract(job);

    /* From OpenCL C 2.0 on, built-ins take generic pointers, which hide the address spaces of their
     * accesses. */
    if (job->target->isa->wants_address_spaces_inferred && !is_for_debugger(job))
        FOR_EACH_FUNCTION (function, job->ir)
            if (!LLVMIsDeclaration(function))
                llvm_ext_infer_address_spaces(function);
    return checkpoint(job, "inlined") ? work_item : NULL;
}

static bool specialize_work_item(struct job *job, LLVMValueRef work_item)
{
    pass_scope_aliases(job, work_item);
    pass_hidden_parameters(job, work_item);
    pass_resolve_primitives(job);
    if (!is_for_debugger(job))
        opaque_values_insert(job);
    pass_specialize(job, work_item);
    if (!simplify(job, "function(early-cse,simplifycfg),globaldce"))
        return false;
    if (defines_function(job, work_item, "__weft_fold_") &&
        (!pass_inline(job, work_item, true) ||
         !simplify(job, "globaldce,function(sroa,early-cse,simplifycfg)")))
        return false;
    return !defines_function(job, work_item, "") || run(job, "cgscc(function-attrs)");
}

LLVMValueRef prepare_kernel(struct job *job)
{
    LLVMValueRef work_item = build_work_item(job);
    if (!work_item || !specialize_work_item(job, work_item))
        return NULL;

    FOR_EACH_VARIABLE (global, job->ir)
        if (ir_space_of(global) == SPACE_LOCAL)
            llvm_ext_expand_constant_users(global);
    if (!checkpoint(job, "prepared") || (settings()->verify && !pass_verify_prepared(job, work_item)))
        return NULL;
    return work_item;
}
