/* Specialises the work-item function for its variant: values that the variant fixes become constants, and
 * the other sizes and ids get ranges.
 *
 * Expects the argument block to be read by plain loads. Afterwards local pointer arguments are offsets
 * from the dynamic local memory. Hidden parameters get the constants and ranges of their arguments.
 *
 *     %size = load i32, ptr %local_size            %size = 64
 *     %id = call i64 @__weft_local_id(i32 0)  =>   %id = call range(i64 0, 64) i64 @__weft_local_id(i32 0) */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"
#include "compiler/passes/block.h"

#include <string.h>

#define FIELD(name) ((uint32_t)offsetof(struct launch_header, name))

/* A range of values that includes both ends. */
struct range {
    uint64_t lowest, highest;
};

static const struct range ANY = {0, UINT64_MAX};

static struct range exactly(uint64_t value)
{
    return (struct range){value, value};
}

static bool is_unused(const struct job *job, unsigned dimension)
{
    return job->specialization->dimensions && dimension >= job->specialization->dimensions;
}

/* Whether `offset` lies in a header field that has an element of `size` bytes for each dimension, and in
 * which element. */
static bool is_in_field(uint32_t offset, uint32_t field, uint32_t size, unsigned *dimension)
{
    *dimension = (offset - field) / size;
    return offset >= field && *dimension < 3;
}

static struct range local_size_range(const struct job *job, unsigned dimension, bool enqueued)
{
    uint32_t bound = block_local_size_bound(job, dimension);
    bool is_required =
        job->kernel->required_local_size[dimension] && (enqueued || job->kernel->needs_uniform_groups);
    return job->specialization->local_size[dimension] || is_required ? exactly(bound)
                                                                     : (struct range){1, bound};
}

static struct range header_range(const struct job *job, uint32_t offset)
{
    const struct specialization *known = job->specialization;
    uint64_t largest = known->small_ids ? INT32_MAX : UINT64_MAX;
    unsigned dimension = 0;
    if (is_in_field(offset, FIELD(global_size), 8, &dimension) ||
        is_in_field(offset, FIELD(group_count), 8, &dimension))
        return (struct range){1, is_unused(job, dimension) ? 1 : largest};
    if (is_in_field(offset, FIELD(global_offset), 8, &dimension))
        return (struct range){0, known->zero_offset || is_unused(job, dimension) ? 0 : largest};
    if (is_in_field(offset, FIELD(local_size), 4, &dimension))
        return local_size_range(job, dimension, false);
    if (is_in_field(offset, FIELD(enqueued_local_size), 4, &dimension))
        return local_size_range(job, dimension, true);
    if (offset == FIELD(dimensions))
        return known->dimensions ? exactly(known->dimensions) : (struct range){1, 3};
    return ANY;
}

static struct range block_range(const struct job *job, uint32_t offset, uint32_t size)
{
    for (uint32_t index = 0; index < job->specialization->constant_count; index++) {
        const struct block_constant *constant = &job->specialization->constants[index];
        if (constant->offset == offset && constant->size == size)
            return exactly(constant->value);
    }
    return header_range(job, offset);
}

static void add_range_attribute(LLVMValueRef value, LLVMValueRef owner, LLVMAttributeIndex index,
                                struct range range)
{
    uint64_t end = range.highest + 1;
    LLVMAttributeRef attribute =
        LLVMCreateConstantRangeAttribute(LLVMGetValueContext(value), ir_attribute_kind("range"),
                                         LLVMGetIntTypeWidth(LLVMTypeOf(value)), &range.lowest, &end);
    (LLVMIsAFunction(owner) ? LLVMAddAttributeAtIndex : LLVMAddCallSiteAttribute)(owner, index, attribute);
}

/* Gives the range of a value to the hidden parameters that it is passed for, in callees at any depth. */
static void specialize_hidden_parameters(LLVMValueRef value, struct range range)
{
    FOR_EACH_USE (use, value) {
        LLVMValueRef call = LLVMGetUser(use), callee = ir_callee(call);
        for (unsigned index = 0;
             callee && LLVMGetStringAttributeAtIndex(callee, index + 1, HIDDEN_PARAMETER_ATTRIBUTE,
                                                     strlen(HIDDEN_PARAMETER_ATTRIBUTE));
             index++) {
            if (LLVMGetOperand(call, index) != value || ir_has_attribute(callee, index + 1, "range"))
                continue;
            LLVMValueRef parameter = LLVMGetParam(callee, index);
            add_range_attribute(parameter, callee, index + 1, range);
            specialize_hidden_parameters(parameter, range);
            if (range.lowest == range.highest)
                LLVMReplaceAllUsesWith(parameter, LLVMConstInt(LLVMTypeOf(parameter), range.lowest, false));
        }
    }
}

static void specialize_load(struct job *job, LLVMValueRef load, uint32_t offset)
{
    LLVMTypeRef type = LLVMTypeOf(load);
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
        return;

    unsigned bits = LLVMGetIntTypeWidth(type);
    struct range range = block_range(job, offset, bits / 8);
    if (bits <= 64 && range.highest < UINT64_MAX >> (64 - bits))
        specialize_hidden_parameters(load, range);
    if (range.lowest == range.highest) {
        ir_replace(load, LLVMConstInt(type, range.lowest & (UINT64_MAX >> (64 - bits)), false));
    } else if (range.highest != UINT64_MAX) {
        LLVMMetadataRef ends[] = {LLVMValueAsMetadata(LLVMConstInt(type, range.lowest, false)),
                                  LLVMValueAsMetadata(LLVMConstInt(type, range.highest + 1, false))};
        LLVMSetMetadata(load, ir_metadata_kind(load, "range"),
                        LLVMMetadataAsValue(job->context, LLVMMDNodeInContext2(job->context, ends, 2)));
    }
}

static void place_local_argument(struct job *job, LLVMValueRef load, uint32_t slot)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    LLVMPositionBuilderBefore(builder, load);
    LLVMValueRef offset = block_load(builder, LLVMInt64TypeInContext(job->context), slot);
    ir_replace(load, LLVMBuildGEP2(builder, LLVMInt8TypeInContext(job->context),
                                   block_dynamic_local_memory(job), &offset, 1, ""));
    LLVMDisposeBuilder(builder);
    specialize_load(job, offset, slot);
}

/* Returns the highest value of the id that `call` reads, or UINT64_MAX if it reads no id or no bound is
 * known. */
static uint64_t highest_id(const struct job *job, LLVMValueRef call)
{
    if (ir_calls(call, "__weft_lane"))
        return MIN(job_sub_group_size(job), block_group_size_bound(job)) - 1;
    if (ir_calls(call, "__weft_sub_group_id"))
        return (block_group_size_bound(job) - 1) / job_sub_group_size(job);

    bool is_local = ir_calls(call, "__weft_local_id"), is_group = ir_calls(call, "__weft_group_id");
    if (!is_local && !is_group && !ir_calls(call, "__weft_global_id"))
        return UINT64_MAX;
    uint32_t dimension = (uint32_t)LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0));
    if (is_local)
        return block_local_size_bound(job, dimension) - 1;
    if (is_unused(job, dimension))
        return 0;
    if (!job->specialization->small_ids)
        return UINT64_MAX;
    if (!is_group && job->specialization->zero_offset)
        return block_range(job, FIELD(global_size) + dimension * sizeof(uint64_t), sizeof(uint64_t)).highest -
               1;
    return (INT32_MAX - 1) / (is_group ? local_size_range(job, dimension, true).lowest : 1);
}

static void specialize_call(struct job *job, LLVMValueRef call)
{
    struct range range = {0, highest_id(job, call)};
    if (range.highest == UINT64_MAX)
        return;
    specialize_hidden_parameters(call, range);
    if (range.highest == 0)
        ir_replace(call, LLVMConstNull(LLVMTypeOf(call)));
    else
        add_range_attribute(call, call, LLVMAttributeReturnIndex, range);
}

void pass_specialize(struct job *job, LLVMValueRef work_item)
{
    FOR_EACH_BLOCK (block, work_item) {
        FOR_EACH_INSTRUCTION (instruction, block) {
            uint32_t offset = 0;
            int argument = block_pointer_argument(job, instruction);
            if (argument >= 0 && job->kernel->arguments[argument].kind == ARGUMENT_LOCAL)
                place_local_argument(job, instruction, job->kernel->arguments[argument].offset);
            else if (block_is_load(instruction, &offset))
                specialize_load(job, instruction, offset);
            else if (LLVMIsACallInst(instruction))
                specialize_call(job, instruction);
        }
    }
}
