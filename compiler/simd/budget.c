/* Measures the code against the budgets that keep compile time in proportion to its size. */
#include "compiler/simd/simd.h"

enum { MOST_BLOCKS_WITH_HOISTING = 1000 };

size_t simd_most_blocks(const struct job *job)
{
    size_t most = 0;
    FOR_EACH_FUNCTION (function, job->ir)
        most = MAX(most, LLVMCountBasicBlocks(function));
    return most;
}

bool simd_affords_hoisting(const struct job *job)
{
    return simd_most_blocks(job) <= job_budget(job, MOST_BLOCKS_WITH_HOISTING);
}
