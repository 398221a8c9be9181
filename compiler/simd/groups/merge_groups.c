/* Lets one vector run several small work-groups that are neighbours along one dimension. The later stages see
 * them as a single merged group, whose size is simd->local_size, and which is never more than one vector:
 *
 * - Groups of one work-item are the columns of the vector.
 * - Larger groups are its rows. The columns are a group's work-items, in the order of their linear ids.
 *
 * The pass expects local memory to be placed. Afterwards each group has its own part of that memory, and the
 * ids refer to the merged group, whose group id is that of its first group.
 *
 *     group_id(0); local_base()    =>    group_id(0) + local_id(1); local_base() + local_id(1) * size
 *
 * The groups may reach different barriers, but a group's work-items are lanes of one vector and so need none.
 */
#include "compiler/simd/simd.h"

enum { MAX_LOCAL_BYTES = 256 << 10 };

/* The values from which ids are computed. They are built at the start of the kernel. */
struct merged_ids {
    LLVMValueRef group_id[3], local_id[3], global_id[3], local_base;
};

static LLVMValueRef add_exactly(struct simd *simd, LLVMValueRef a, LLVMValueRef b)
{
    LLVMValueRef sum = LLVMBuildNSWAdd(simd->builder, a, b, "");
    LLVMSetNUW(sum, true);
    return sum;
}

/* Where groups have one work-item, the global id already counts them. */
static void build_for_columns(struct simd *simd, struct merged_ids *ids)
{
    unsigned dimension = simd->merging.dimension;
    LLVMValueRef id = primitive_call(simd, PRIMITIVE_GLOBAL_ID, dimension);
    ids->group_id[dimension] =
        simd->job->specialization->zero_offset
            ? id
            : LLVMBuildSub(simd->builder, id, simd_first_global_id(simd, dimension, simd_i64(simd, 0)), "");
}

static void build_for_rows(struct simd *simd, struct merged_ids *ids, LLVMValueRef row)
{
    LLVMBuilderRef builder = simd->builder;
    LLVMValueRef column = primitive_call(simd, PRIMITIVE_LOCAL_ID, 0);
    uint32_t below = 1, items = simd_known_group_size(simd);
    for (unsigned d = 0; d < 3; d++) {
        uint32_t size = simd_known_local_size(simd, d);
        LLVMValueRef id = size == 1 ? simd_i64(simd, 0) : column;
        if (below > 1)
            id = LLVMBuildUDiv(builder, id, simd_i64(simd, below), "");
        below *= size;
        ids->local_id[d] = below < items ? LLVMBuildURem(builder, id, simd_i64(simd, size), "") : id;
        ids->group_id[d] = primitive_call(simd, PRIMITIVE_GROUP_ID, d);
        if (d == simd->merging.dimension)
            ids->group_id[d] = add_exactly(simd, ids->group_id[d], row);
        ids->global_id[d] =
            LLVMBuildAdd(builder, simd_first_global_id(simd, d, ids->group_id[d]), ids->local_id[d], "");
    }
}

static LLVMValueRef replacement(const struct merged_ids *ids, LLVMValueRef call)
{
    switch (primitive_of(call)) {
    case PRIMITIVE_GROUP_ID:   return ids->group_id[primitive_dimension(call)];
    case PRIMITIVE_LOCAL_ID:   return ids->local_id[primitive_dimension(call)];
    case PRIMITIVE_GLOBAL_ID:  return ids->global_id[primitive_dimension(call)];
    case PRIMITIVE_LOCAL_BASE: return ids->local_base;
    default:                   return NULL;
    }
}

void simd_merge_groups(struct simd *simd)
{
    const struct cpu_specialization *offer = cpu_specialization(simd->job->specialization);
    uint64_t local_bytes = simd->job->code->facts.static_local_size +
                           round_up(offer->dynamic_local_size, COMPILER_BLOCK_ALIGNMENT);
    uint32_t items = simd_known_group_size(simd);
    if (!offer->most_groups || !items || simd->uses_sub_groups || simd->spins || simd->waits_at_barriers ||
        local_bytes * offer->most_groups > MAX_LOCAL_BYTES)
        return;
    simd->merging = (struct simd_merging){.is_on = true,
                                          .as_rows = items > 1,
                                          .is_ragged = !offer->most_groups_divide,
                                          .dimension = offer->group_dimension};

    ARRAY(LLVMValueRef) calls = {0};
    FOR_EACH_BLOCK (block, simd->kernel)
        FOR_EACH_INSTRUCTION (call, block)
            if (primitive_of(call))
                ARRAY_PUSH(simd->arena, calls, call);

    LLVMPositionBuilderBefore(simd->builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(simd->kernel)));
    LLVMValueRef group = primitive_call(simd, PRIMITIVE_LOCAL_ID, simd_merged_dimension(simd));
    struct merged_ids ids = {.local_base =
                                 simd_offset_pointer(simd, primitive_call(simd, PRIMITIVE_LOCAL_BASE, 0),
                                                     LLVMBuildMul(simd->builder, group,
                                                                  simd_i64(simd, (int64_t)local_bytes), ""))};
    if (simd->merging.as_rows)
        build_for_rows(simd, &ids, group);
    else
        build_for_columns(simd, &ids);
    for (size_t i = 0; i < calls.count; i++)
        if (replacement(&ids, calls.items[i]))
            ir_replace(calls.items[i], replacement(&ids, calls.items[i]));

    simd->local_size[0] = items;
    simd->local_size[1] = simd->local_size[2] = 1;
    simd->local_size[simd_merged_dimension(simd)] = offer->most_groups;
}
