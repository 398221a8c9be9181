/* Lowers the primitives by which the lanes of a sub-group exchange values. A sub-group is one of the
 * hardware's, or an aligned part of one. The primitives number the lanes within the sub-group, and the
 * instructions within the hardware's.
 *
 * The emitter's structured control flow makes the active lanes those that the program brings to a place, so
 * the primitives' `members` are not needed.
 *
 *     ballot(members, c)    =>    OpGroupNonUniformBallot(c) >> first & all_lanes */
#include "compiler/targets/vulkan/vulkan.h"

static bool is_whole(const struct vulkan *vulkan)
{
    return job_sub_group_size(vulkan->job) == vulkan->processor.sub_group_size;
}

/* Returns the hardware's lane at which this work-item's sub-group starts. */
static LLVMValueRef first_lane(struct vulkan *vulkan)
{
    if (is_whole(vulkan))
        return vulkan_u32(vulkan, 0);
    return LLVMBuildAnd(vulkan->builder, vulkan_input(vulkan, SpvBuiltInSubgroupLocalInvocationId, 0),
                        vulkan_u32(vulkan, -job_sub_group_size(vulkan->job)), "");
}

static LLVMValueRef ballot(struct vulkan *vulkan, LLVMValueRef predicate)
{
    LLVMBuilderRef builder = vulkan->builder;
    unsigned width = job_sub_group_size(vulkan->job), word_bits = MAX(width, 32);
    LLVMValueRef arguments[] = {vulkan_u32(vulkan, SpvScopeSubgroup), predicate};
    LLVMValueRef votes = vulkan_instruction(vulkan, VULKAN_INSTRUCTION, SpvOpGroupNonUniformBallot, false,
                                            LLVMVectorType(vulkan->i32, 4), arguments, 2);
    votes = LLVMBuildBitCast(builder, votes,
                             LLVMVectorType(vulkan_integer_type(vulkan, word_bits), 128 / word_bits), "");

    LLVMValueRef first = first_lane(vulkan), bits = vulkan_u32(vulkan, word_bits);
    LLVMValueRef index = vulkan->processor.sub_group_size > word_bits
                             ? LLVMBuildUDiv(builder, first, bits, "")
                             : vulkan_u32(vulkan, 0);
    LLVMValueRef word = LLVMBuildExtractElement(builder, votes, index, "");
    if (width < word_bits)
        word =
            LLVMBuildAnd(builder, LLVMBuildLShr(builder, word, LLVMBuildURem(builder, first, bits, ""), ""),
                         vulkan_u32(vulkan, (1U << width) - 1), "");
    return LLVMBuildZExt(builder, word, vulkan->i64, "");
}

static LLVMValueRef shuffle(struct vulkan *vulkan, LLVMValueRef value, LLVMValueRef lane)
{
    LLVMValueRef arguments[] = {vulkan_u32(vulkan, SpvScopeSubgroup), value,
                                LLVMBuildOr(vulkan->builder, lane, first_lane(vulkan), "")};
    return vulkan_instruction(vulkan, VULKAN_INSTRUCTION, SpvOpGroupNonUniformShuffle, false, vulkan->i32,
                              arguments, 3);
}

static void lower(struct vulkan *vulkan, LLVMValueRef call)
{
    if (ir_calls(call, "__weft_active_lanes"))
        ir_replace(call, ballot(vulkan, LLVMConstAllOnes(vulkan->i1)));
    else if (ir_calls(call, "__weft_ballot"))
        ir_replace(call, ballot(vulkan, LLVMGetOperand(call, 1)));
    else if (ir_calls(call, "__weft_shuffle"))
        ir_replace(call, shuffle(vulkan, LLVMGetOperand(call, 1), LLVMGetOperand(call, 2)));
}

void vulkan_lower_sub_groups(struct vulkan *vulkan)
{
    if (vulkan->facts->needs_sub_group_size)
        vulkan_visit(vulkan, lower);
}
