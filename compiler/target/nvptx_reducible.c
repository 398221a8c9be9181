/* Gives every loop one entry. Where a loop has two, NVIDIA's assembler may not bring the lanes of a warp
 * together again before a barrier, and the kernel hangs.
 *
 *     if (c) goto middle;  top: f();  middle: g();  if (d) goto top;
 * becomes
 *     skip = c;  do { if (!skip) f();  g();  skip = false; } while (d); */
#include "compiler/simd/cfg.h"
#include "compiler/target/nvptx.h"

static bool is_reducible(struct arena *arena, LLVMValueRef function)
{
    struct cfg cfg;
    cfg_build(&cfg, arena, function);
    for (size_t i = 0; i < cfg.blocks.count; i++) {
        const struct cfg_block *block = cfg.blocks.items[i];
        for (size_t j = 0; j < block->edges[CFG_FORWARD].count; j++) {
            const struct cfg_block *next = block->edges[CFG_FORWARD].items[j];
            if (next->rank[CFG_FORWARD] <= block->rank[CFG_FORWARD] && !cfg_dominates(next, block))
                return false;
        }
    }
    return true;
}

/* fix-irreducible cannot take a switch, and other kernels are better off with theirs. */
bool nvptx_make_reducible(struct nvptx *gpu)
{
    struct job *job = gpu->job;
    FOR_EACH_FUNCTION (function, job->ir)
        if (!LLVMIsDeclaration(function) && !is_reducible(&job->arena, function))
            return ir_run_passes(job->ir, job->machine, "function(lower-switch,fix-irreducible)", job->log);
    return true;
}
