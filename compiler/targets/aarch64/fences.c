/* Makes the fences of a work-group free. One thread runs a whole group, and a thread sees its own accesses in
 * order, so such a fence only has to restrain the compiler. The back end would make a barrier instruction
 * of it.
 *
 * Expects finished IR, in which every other fence has the system's scope.
 *
 *     fence syncscope("block") acq_rel    =>    fence syncscope("singlethread") acq_rel */
#include "compiler/ir/ir.h"
#include "compiler/pipeline/job.h"
#include "compiler/targets/aarch64/aarch64.h"

#include <string.h>

void aarch64_relax_fences(struct job *job)
{
    unsigned group = LLVMGetSyncScopeID(job->context, PORTABLE_SCOPE_GROUP, strlen(PORTABLE_SCOPE_GROUP));
    FOR_EACH_FUNCTION (function, job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (fence, block)
                if (LLVMIsAFenceInst(fence) && LLVMGetAtomicSyncScopeID(fence) == group)
                    LLVMSetAtomicSingleThread(fence, true);
}
