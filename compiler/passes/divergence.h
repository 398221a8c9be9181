/* The analysis behind thread coarsening: what differs between the work-items of one thread. */
#pragma once

#include "compiler/ir/cfg.h"
#include "compiler/passes/coarsen.h"

/* Blocks through which the work-items may take different paths. Control enters them only from the end of
 * `entry` and leaves them only to `exit`. Neither of the two belongs to the region. */
struct divergent_region {
    struct cfg_block *entry, *exit;
    cfg_blocks blocks;
};

struct divergence {
    struct cfg cfg;
    struct map varying; /* the instructions that each work-item needs a copy of */
    /* By the index of a block, the region that its terminator belongs to, or NULL. No two regions overlap. */
    struct divergent_region **regions;
};

/* Returns false if the work-items of one thread cannot be run in turns. Outside the regions, a branch is
 * varying only if `may_give_up` lets the function test whether all work-items agree on it. */
bool divergence_analyse(struct divergence *divergence, struct job *job, LLVMValueRef work_item,
                        const struct coarsening *coarsening);

/* Returns the dimension of the local or global id that an instruction asks for, or -1. */
int queried_dimension(LLVMValueRef instruction);

static inline bool divergence_is_varying(const struct divergence *divergence, LLVMValueRef instruction)
{
    return map_get(&divergence->varying, instruction);
}

/* Returns the region that a block lies in, or NULL. */
static inline struct divergent_region *divergence_region_of(const struct divergence *divergence,
                                                            const struct cfg_block *block)
{
    struct divergent_region *region = divergence->regions[block->index];
    return region && region->entry != block ? region : NULL;
}
