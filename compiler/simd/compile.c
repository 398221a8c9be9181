/* The order of the vectoriser's stages, and LLVM's passes between them. */
#include "compiler/simd/simd.h"

#include <llvm-c/DebugInfo.h>

#define COMBINE "instcombine<no-verify-fixpoint>"

/* Nothing here may copy or merge paths (jump threading, unswitching, sinking), which would part lanes for
 * longer, nor reassociate or widen indices, which would hide strides. */
static const char optimise_scalars[] =
    "function(" COMBINE ",simplifycfg,loop-mssa(loop-rotate,licm),loop(loop-deletion,loop-unroll-full),"
    "sroa,gvn<no-pre;no-load-pre>,correlated-propagation," COMBINE ",dse,adce,simplifycfg)";

/* fix-irreducible cannot take a switch. */
static const char normalise[] =
    "function(scalarizer,early-cse,adce,lower-switch,unreachableblockelim,fix-irreducible,"
    "mergereturn,loop-simplify,unify-loop-exits,loop-simplify,lcssa)";

static const char tidy_vectors[] = "globaldce,function(mem2reg,early-cse,instsimplify,adce,simplifycfg)";

static const char finish[] = "globaldce,function(early-cse," COMBINE ",simplifycfg,loop-mssa(licm),adce)";

bool simd_run_passes(struct simd *simd, const char *pipeline)
{
    return ir_run_passes(simd->job->ir, simd->job->machine, pipeline, simd->job->log);
}

static bool checkpoint(struct simd *simd, const char *stage)
{
    return ir_checkpoint(simd->job->ir, simd->job->kernel->name, stage, simd->job->log);
}

static bool vectorise(struct simd *simd)
{
    simd_expand_block_copies(simd);
    if (simd->layout.linear)
        simd_linearise_ids(simd);
    simd_widen_private_memory(simd);
    if (!simd_run_passes(simd, normalise) || !checkpoint(simd, "normal"))
        return false;
    simd_choose_tile(simd);
    if (!simd_emit(simd)) {
        bytes_print(simd->job->log, "internal error: the control flow of %s is not in normal form\n",
                    simd->job->kernel->name);
        return false;
    }
    LLVMStripModuleDebugInfo(simd->job->ir);
    return checkpoint(simd, "emitted") && simd_run_passes(simd, tidy_vectors);
}

static bool run_stages(struct simd *simd)
{
    const struct module_options *options = &simd->job->module->options;
    simd->uses_sub_groups = primitive_is_used(simd, PRIMITIVE_SUB_GROUP_ID);
    for (enum primitive used = PRIMITIVE_SUB_GROUP_BARRIER; used <= PRIMITIVE_SHUFFLE; used++)
        simd->uses_sub_groups |= primitive_is_used(simd, used);
    simd->uses_sub_groups |= primitive_is_used(simd, PRIMITIVE_LANE);
    simd->for_debugger = options->debug && !simd->uses_sub_groups;

    if (!simd->for_debugger && !options->disable_optimization && !simd_run_passes(simd, optimise_scalars))
        return false;
    simd_mark_spin_loops(simd);
    simd_guard_divisions(simd);
    simd_place_local_memory(simd);
    simd_choose_width(simd);
    if (!checkpoint(simd, "scalar") || (simd->layout.width > 1 && !vectorise(simd)))
        return false;
    simd_relax_accesses(simd);
    simd->job->code->facts.may_wait = simd->spins;
    if (!simd->for_debugger)
        LLVMStripModuleDebugInfo(simd->job->ir);

    if (!checkpoint(simd, "vector") || !simd_build_entry(simd) || !checkpoint(simd, "entry"))
        return false;
    if (!simd->for_debugger && !simd_run_passes(simd, finish))
        return false;
    return checkpoint(simd, "final");
}

bool simd_compile(struct job *job, LLVMValueRef kernel, struct simd_machine machine)
{
    struct simd simd = {
        .job = job,
        .arena = &job->arena,
        .context = job->context,
        .builder = LLVMCreateBuilderInContext(job->context),
        .data = LLVMGetModuleDataLayout(job->ir),
        .i1 = LLVMInt1TypeInContext(job->context),
        .i8 = LLVMInt8TypeInContext(job->context),
        .i32 = LLVMInt32TypeInContext(job->context),
        .i64 = LLVMInt64TypeInContext(job->context),
        .pointer = LLVMPointerTypeInContext(job->context, SPACE_GENERIC),
        .machine = machine,
        .kernel = kernel,
    };
    bool done = run_stages(&simd);
    LLVMDisposeBuilder(simd.builder);
    return done;
}
