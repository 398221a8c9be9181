/* The passes from a prepared kernel to PTX, in the order in which generate.c runs them. */
#pragma once

#include "base/map.h"
#include "compiler/ir/ir.h"
#include "compiler/passes/coarsen.h"
#include "compiler/pipeline/job.h"
#include "compiler/targets/nvptx/launch.h"

struct nvptx {
    struct job *job;
    LLVMBuilderRef builder;
    LLVMTargetDataRef layout;
    LLVMTypeRef i8, i32, i64;
    LLVMValueRef item;  /* runs one work-item: void (ptr block, i64 global_id0, i64 id1, i64 id2) */
    LLVMValueRef block; /* its first parameter */
    /* Runs the work-items of one thread, as `coarsening` says, or is NULL. It has the parameters of `item`.
     */
    LLVMValueRef coarsened;
    struct coarsening coarsening;
    bool may_read_flags; /* set by nvptx_order_atomics */
    /* Whether a warp has several sub-groups that may wait for each other, so that no mask may span them. */
    bool has_independent_sub_groups;
    struct map active_masks; /* from the active lanes of a sub-group, once lowered, to the warp's mask */
};

static inline struct nvptx_facts *nvptx_job_facts(const struct job *job)
{
    return (struct nvptx_facts *)&job->code->facts.target;
}

/* Returns the compute capability that the PTX is for, such as 90. */
unsigned nvptx_capability(const struct compiler_target *target);

/* The target_class.generate of this target. */
bool nvptx_generate(struct job *job);

void nvptx_approximate(struct nvptx *gpu);
void nvptx_hide_approximated_operands(struct nvptx *gpu);
void nvptx_lower_opaque_values(struct nvptx *gpu);
void nvptx_lower_constant_space(struct nvptx *gpu);
void nvptx_place_local_memory(struct nvptx *gpu);
void nvptx_order_atomics(struct nvptx *gpu);
void nvptx_lower_matrices(struct nvptx *gpu);
void nvptx_lower_async_copies(struct nvptx *gpu);
void nvptx_coarsen(struct nvptx *gpu);
void nvptx_lower_primitives(struct nvptx *gpu);
void nvptx_lower_sub_groups(struct nvptx *gpu);
void nvptx_build_entry(struct nvptx *gpu);

/* The passes below run on optimised code, in which gpu->item and gpu->block no longer exist. */
void nvptx_distribute_products(struct nvptx *gpu);
void nvptx_widen_conversions(struct nvptx *gpu);
void nvptx_widen_products(struct nvptx *gpu);
void nvptx_make_locks_fair(struct nvptx *gpu);
void nvptx_form_reductions(struct nvptx *gpu);
void nvptx_expose_polling(struct nvptx *gpu);
bool nvptx_reconverge(struct nvptx *gpu);
void nvptx_keep_loops_apart(struct nvptx *gpu);
void nvptx_protect_parameters(struct nvptx *gpu);
void nvptx_hide_block_size(struct nvptx *gpu);

/* Whether a work-item may read global memory that another group of the launch writes to signal something. */
bool nvptx_may_read_flags(struct nvptx *gpu);

/* The first step of nvptx_reconverge. */
bool nvptx_release_before_waiting(struct nvptx *gpu, LLVMValueRef kernel);

/* These rewrite the text that the back end has emitted. */
void nvptx_patch_ptx(struct bytes *ptx);
void nvptx_keep_half_denormals(struct bytes *ptx);
void nvptx_add_prefetches(struct job *job, struct bytes *ptx);

/* Calls `visit` with the builder just before each instruction of the module. It may delete that instruction.
 */
void nvptx_visit(struct nvptx *gpu, void (*visit)(struct nvptx *, LLVMValueRef instruction));

/* Whether `value` is a load from a fixed place in the argument block, and from which. */
bool nvptx_block_offset(const struct nvptx *gpu, LLVMValueRef value, uint64_t *offset);

/* Returns the size of the private variables that are not in registers. */
uint64_t nvptx_private_size(const struct job *job);

/* Reads a special register of one dimension, such as "tid" or "ctaid". */
LLVMValueRef nvptx_special_register(struct nvptx *gpu, const char *name, unsigned dimension);

/* Builds the mask of the warp's lanes that belong to this thread's sub-group. */
LLVMValueRef nvptx_sub_group_lanes(struct nvptx *gpu);

/* Builds a ballot among `members`, which is a mask of the warp's lanes. */
LLVMValueRef nvptx_ballot(struct nvptx *gpu, LLVMValueRef members, LLVMValueRef predicate);

/* The type in which ids are worked out: i32 if the variant may assume that they fit. */
LLVMTypeRef nvptx_id_type(const struct nvptx *gpu);

/* Loads element `dimension` of an array in the launch header at `block`, as an id. */
LLVMValueRef nvptx_header_id(struct nvptx *gpu, LLVMValueRef block, size_t array, size_t element_size,
                             unsigned dimension);
#define NVPTX_HEADER_ID(gpu, block, field, dimension)                  \
    nvptx_header_id(gpu, block, offsetof(struct launch_header, field), \
                    sizeof(((struct launch_header *)NULL)->field[0]), dimension)

/* Builds a * b + c in the type of ids. The caller guarantees that it does not wrap. */
LLVMValueRef nvptx_multiply_add(struct nvptx *gpu, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c);

/* The local id of this thread's first work-item, as an i32. */
LLVMValueRef nvptx_local_id(struct nvptx *gpu, LLVMValueRef block, unsigned dimension);

/* The group id of this block, as an id. */
LLVMValueRef nvptx_group_id(struct nvptx *gpu, LLVMValueRef block, unsigned dimension);
