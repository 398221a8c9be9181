/* Makes the control flow reducible, so that every loop has one entry. The vectoriser handles no other
 * loops. On a GPU, lanes may fail to reconverge before a barrier near a loop with two entries, and the
 * kernel then hangs.
 *
 *     if (c) goto middle;  top: f();  middle: g();  if (d) goto top;
 * becomes
 *     skip = c;  do { if (!skip) f();  g();  skip = false; } while (d); */
#include "compiler/passes/reducible.h"

#include "compiler/ir/cfg.h"
#include "compiler/ir/ir.h"

enum { MOST_IRREDUCIBLE_EDGES = 8 };

/* Counts the edges that go back to a block which does not dominate their source. */
static size_t count_irreducible_edges(struct arena *arena, LLVMValueRef function)
{
    size_t count = 0;
    struct cfg cfg;
    cfg_build(&cfg, arena, function);
    for (size_t i = 0; i < cfg.blocks.count; i++) {
        const struct cfg_block *block = cfg.blocks.items[i];
        for (size_t j = 0; j < block->edges[CFG_FORWARD].count; j++) {
            const struct cfg_block *next = block->edges[CFG_FORWARD].items[j];
            if (next->rank[CFG_FORWARD] <= block->rank[CFG_FORWARD] && !cfg_dominates(next, block))
                count++;
        }
    }
    return count;
}

bool making_reducible_is_affordable(struct job *job)
{
    FOR_EACH_FUNCTION (function, job->ir)
        if (!LLVMIsDeclaration(function) &&
            count_irreducible_edges(&job->arena, function) > job_budget(job, MOST_IRREDUCIBLE_EDGES))
            return false;
    return true;
}

bool make_reducible(struct job *job)
{
    /* fix-irreducible cannot take a switch. In LLVM 22 it also drops an input of a phi when a block inside
     * the loop branches to two of its entries, which no block does once the critical edges are split. */
    static const char pipeline[] =
        "function(lower-switch,unreachableblockelim,break-crit-edges,fix-irreducible)";
    FOR_EACH_FUNCTION (function, job->ir)
        if (!LLVMIsDeclaration(function) && count_irreducible_edges(&job->arena, function))
            return ir_run_passes(job->ir, job->machine, pipeline, job->log);
    return true;
}
