/* Thread coarsening for GPUs: one thread runs several work-items. */
#pragma once

#include "compiler/pipeline/job.h"

/* In dimension d, the work-items of a thread have the ids id + k * stride[d], for k below count[d]. Here `id`
 * is the local or global id that the target gives to the thread. */
struct coarsening {
    uint32_t count[3], stride[3];
    /* The function may return false, before it has had any effect, if its work-items would part ways. The
     * caller then runs them one by one. */
    bool may_give_up;
};

static inline uint32_t coarsening_factor(const struct coarsening *coarsening)
{
    return coarsening->count[0] * coarsening->count[1] * coarsening->count[2];
}

/* Returns a new function, with the parameters of the prepared function `work_item`, that runs the work-items
 * of one thread and returns true. Returns NULL if the kernel is not suited. */
LLVMValueRef coarsen(struct job *job, LLVMValueRef work_item, const struct coarsening *coarsening);
