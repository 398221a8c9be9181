/* Runs LLVM's optimiser with the unrolling that suits a GPU. */
#include "compiler/ir/ir.h"
#include "compiler/passes/swap_sums.h"
#include "compiler/passes/unrolling.h"
#include "compiler/targets/gpu/gpu.h"

static bool run(const struct job *job, const char *pipeline)
{
    return ir_run_passes(job->ir, job->machine, pipeline, job->log);
}

bool gpu_optimize(struct job *job)
{
    if (job->module->options.disable_optimization)
        return run(job, "always-inline,function(sroa,instcombine<no-verify-fixpoint>),globaldce");
    /* Even a huge number of loops is rotated, because the back end takes far longer over loops that are not.
     */
    if (!loop_passes_are_affordable(job))
        return run(
            job, "always-inline,function(sroa,instcombine<no-verify-fixpoint>,simplifycfg,loop(loop-rotate)),"
                 "globaldce");
    /* The test at the top of a loop proves that its counter does not wrap, so correlated-propagation must
     * run before loop-rotate moves the test. */
    if (!run(job, "always-inline,function(sroa,early-cse,correlated-propagation,"
                  "instcombine<no-verify-fixpoint>,simplifycfg,loop(loop-rotate))"))
        return false;
    replace_swap_sums(job);
    /* A GPU has many registers and issues in order, so it gains from unrolling. Hot variants get the
     * higher limits. */
    static const struct unrolling_limits limits[2] = {{600, 4000, 40000, 200, 4},
                                                      {3000, 4000, 40000, 600, 16}};
    plan_unrolling(job, &limits[job->specialization->hot]);
    return run(job, "default<O3>") && gpu_merge_stores(job);
}
