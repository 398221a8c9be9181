/* Builds the shader's entry, which runs the work-items of one invocation as launch.h describes, and lowers
 * the primitives that give ids, test pointers and read the clock.
 *
 * Vulkan does not say how a workgroup with several dimensions is cut into sub-groups. A kernel that works
 * across lanes therefore gets workgroups of one dimension, and computes its local ids.
 *
 * An invocation with several work-items has two paths, so that LLVM can merge their accesses in the first:
 *
 *     if (first + 3 < end)  { item(first); item(first + 1); item(first + 2); item(first + 3); }
 *     else                  for (id = first; id < first + 4 && id < end; id++) item(id); */
#include "compiler/ir/llvm_ext.h"
#include "compiler/passes/block.h"
#include "compiler/targets/vulkan/vulkan.h"

enum { WIDE_INSTRUCTIONS = 4000 }; /* Longer kernels gain nothing from a width. */

/* The function that runs one work-item gets its three global ids before the block. */
enum { BLOCK_PARAMETER = 3 };

#define HEADER_FIELD(name, dimension) \
    (offsetof(struct launch_header, name) + (dimension) * sizeof(((struct launch_header *)NULL)->name[0]))

struct entry {
    struct vulkan *vulkan;
    const struct specialization *variant;
    LLVMBuilderRef builder;
    LLVMValueRef item;
    LLVMTypeRef id_type; /* i32 if the variant may assume that ids fit */
    unsigned dimensions;
    LLVMValueRef ids[3]; /* of the invocation's first work-item, without the global offset */
};

/* ---- Ids ---- */

/* Tells LLVM that the result of a call is below `end`. */
static LLVMValueRef below(LLVMValueRef call, uint64_t end)
{
    uint64_t start = 0;
    LLVMAddCallSiteAttribute(call, LLVMAttributeReturnIndex,
                             LLVMCreateConstantRangeAttribute(LLVMGetValueContext(call),
                                                              ir_attribute_kind("range"), 32, &start, &end));
    return call;
}

static LLVMValueRef as_id(const struct entry *entry, LLVMValueRef value)
{
    return LLVMBuildIntCast2(entry->builder, value, entry->id_type, false, "");
}

static LLVMValueRef header_id(const struct entry *entry, uint32_t offset, LLVMTypeRef type)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(entry->builder));
    LLVMValueRef field =
        vulkan_advance(entry->vulkan, LLVMGetLastParam(function), vulkan_u64(entry->vulkan, offset));
    return as_id(entry, LLVMBuildLoad2(entry->builder, type, field, ""));
}

static LLVMValueRef multiply_add(const struct entry *entry, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c)
{
    LLVMValueRef product = LLVMBuildNUWMul(entry->builder, as_id(entry, a), as_id(entry, b), "");
    return LLVMBuildNUWAdd(entry->builder, product, as_id(entry, c), "");
}

static LLVMValueRef workgroup_size(const struct entry *entry, unsigned dimension)
{
    struct vulkan *vulkan = entry->vulkan;
    if (vulkan->job->kernel->observes_groups && entry->variant->local_size[0])
        return vulkan_u32(vulkan, entry->variant->local_size[dimension]);
    return below(vulkan_input(vulkan, SpvBuiltInWorkgroupSize, dimension),
                 vulkan->job->target->max_group_size + 1);
}

static LLVMValueRef linear_local_id(const struct entry *entry)
{
    struct vulkan *vulkan = entry->vulkan;
    SpvBuiltIn source =
        vulkan->facts->needs_sub_group_size ? SpvBuiltInLocalInvocationId : SpvBuiltInLocalInvocationIndex;
    return below(vulkan_input(vulkan, source, 0), block_group_size_bound(vulkan->job));
}

static LLVMValueRef local_id(const struct entry *entry, unsigned dimension)
{
    struct vulkan *vulkan = entry->vulkan;
    const struct job *job = vulkan->job;
    uint32_t bound =
        job->kernel->observes_groups ? block_local_size_bound(job, dimension) : job->target->max_group_size;
    if (dimension >= entry->dimensions || bound == 1)
        return vulkan_u32(vulkan, 0);
    if (!vulkan->facts->needs_sub_group_size)
        return below(vulkan_input(vulkan, SpvBuiltInLocalInvocationId, dimension), bound);

    LLVMValueRef id = linear_local_id(entry);
    for (unsigned d = 0; d < dimension; d++)
        id = LLVMBuildUDiv(entry->builder, id, workgroup_size(entry, d), "");
    return dimension + 1 == entry->dimensions
               ? id
               : LLVMBuildURem(entry->builder, id, workgroup_size(entry, dimension), "");
}

static LLVMValueRef first_group(const struct entry *entry, unsigned dimension)
{
    return entry->variant->one_sub_range
               ? LLVMConstNull(entry->id_type)
               : header_id(entry, HEADER_FIELD(sub_range_first_group, dimension), entry->id_type);
}

static LLVMValueRef workgroup_id(const struct entry *entry, unsigned dimension)
{
    LLVMValueRef id = vulkan_input(entry->vulkan, SpvBuiltInWorkgroupId, dimension);
    return as_id(entry, entry->variant->small_ids ? below(id, INT32_MAX) : id);
}

static LLVMValueRef group_id(const struct entry *entry, unsigned dimension)
{
    if (dimension >= entry->dimensions)
        return LLVMConstNull(entry->id_type);
    return LLVMBuildNUWAdd(entry->builder, workgroup_id(entry, dimension), first_group(entry, dimension), "");
}

/* ---- Primitives ---- */

static LLVMValueRef read_clock(struct vulkan *vulkan)
{
    LLVMValueRef scope = vulkan_u32(vulkan, SpvScopeDevice);
    if (!vulkan_has(vulkan, VULKAN_CLOCK))
        vulkan_refuse(vulkan, "reads a clock, which this device does not have");
    return vulkan_instruction(vulkan, VULKAN_INSTRUCTION, SpvOpReadClockKHR, false, vulkan->i64, &scope, 1);
}

/* Returns the value of a call, which may be too narrow, or NULL if it calls none of this pass's primitives.
 */
static LLVMValueRef lower_primitive(const struct entry *entry, LLVMValueRef call)
{
    struct vulkan *vulkan = entry->vulkan;
    LLVMValueRef operand = LLVMGetOperand(call, 0),
                 width = vulkan_u32(vulkan, job_sub_group_size(vulkan->job));
    if (ir_calls(call, "__weft_global_id"))
        return LLVMGetParam(entry->item, LLVMConstIntGetZExtValue(operand));
    if (ir_calls(call, "__weft_group_id"))
        return group_id(entry, LLVMConstIntGetZExtValue(operand));
    if (ir_calls(call, "__weft_local_id"))
        return local_id(entry, LLVMConstIntGetZExtValue(operand));
    if (ir_calls(call, "__weft_sub_group_id"))
        return LLVMBuildUDiv(entry->builder, linear_local_id(entry), width, "");
    if (ir_calls(call, "__weft_lane"))
        return LLVMBuildURem(entry->builder, linear_local_id(entry), width, "");
    if (ir_calls(call, "__weft_is_local"))
        return vulkan_has_tag(vulkan, operand, LOCAL_TAG);
    if (ir_calls(call, "__weft_is_private"))
        return vulkan_has_tag(vulkan, operand, PRIVATE_TAG);
    return ir_calls(call, "__weft_clock") ? read_clock(vulkan) : NULL;
}

static void lower_primitives(const struct entry *entry)
{
    FOR_EACH_BLOCK (block, entry->item)
        FOR_EACH_INSTRUCTION (call, block) {
            if (!ir_callee(call) || !ir_name_starts(ir_callee(call), "__weft_"))
                continue;
            LLVMPositionBuilderBefore(entry->builder, call);
            LLVMValueRef value = lower_primitive(entry, call);
            if (value)
                ir_replace(call, LLVMBuildZExt(entry->builder, value, LLVMTypeOf(call), ""));
        }
}

static bool works_across_lanes(const struct job *job)
{
    static const char *const names[] = {"__weft_active_lanes", "__weft_ballot", "__weft_shuffle",
                                        "__weft_sub_group_barrier"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        LLVMValueRef primitive = LLVMGetNamedFunction(job->ir, names[i]);
        if (primitive && LLVMGetFirstUse(primitive))
            return true;
    }
    return false;
}

/* ---- The entry's body ---- */

static LLVMBasicBlockRef new_block(const struct entry *entry, const char *name)
{
    return LLVMAppendBasicBlockInContext(entry->vulkan->job->context, entry->vulkan->entry, name);
}

static size_t block_length(LLVMBasicBlockRef block)
{
    size_t length = 0;
    FOR_EACH_INSTRUCTION (instruction, block)
        length++;
    return length;
}

static void call_item(const struct entry *entry, LLVMValueRef first_id)
{
    /* An assumption makes LLVM number the instructions of its block again after each change to that block. */
    enum { LONGEST_BLOCK = 2500 };
    struct vulkan *vulkan = entry->vulkan;
    bool affords_assumptions =
        block_length(LLVMGetEntryBasicBlock(entry->item)) <= job_budget(vulkan->job, LONGEST_BLOCK);
    LLVMValueRef arguments[] = {[BLOCK_PARAMETER] = LLVMGetParam(vulkan->entry, 0)};
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef id = d ? entry->ids[d] : first_id;
        if (d < entry->dimensions && !entry->variant->zero_offset)
            id = LLVMBuildNUWAdd(entry->builder, id,
                                 header_id(entry, HEADER_FIELD(global_offset, d), entry->id_type), "");
        if (d < entry->dimensions && entry->variant->small_ids && affords_assumptions) {
            LLVMValueRef is_small =
                LLVMBuildICmp(entry->builder, LLVMIntULT, id, constant_like(id, INT32_MAX), "");
            ir_call_intrinsic(entry->builder, "llvm.assume", NULL, 0, &is_small, 1);
        }
        arguments[d] = LLVMBuildZExt(entry->builder, id, vulkan->i64, "");
    }
    LLVMBuildCall2(entry->builder, LLVMGlobalGetValueType(entry->item), entry->item, arguments,
                   COUNT_OF(arguments), "");
}

static void run_group_member(struct entry *entry)
{
    for (unsigned d = 0; d < entry->dimensions; d++) {
        LLVMValueRef size = entry->variant->local_size[0]
                                ? workgroup_size(entry, d)
                                : header_id(entry, HEADER_FIELD(enqueued_local_size, d), entry->vulkan->i32);
        entry->ids[d] = multiply_add(entry, group_id(entry, d), size, local_id(entry, d));
    }
    call_item(entry, entry->ids[0]);
}

/* Goes on in a new block if an id is in the range, and otherwise at `outside`. */
static void require_in_range(const struct entry *entry, LLVMValueRef id, unsigned dimension,
                             LLVMBasicBlockRef outside)
{
    LLVMBasicBlockRef inside = new_block(entry, "inside");
    LLVMValueRef size = header_id(entry, HEADER_FIELD(global_size, dimension), entry->id_type);
    LLVMBuildCondBr(entry->builder, LLVMBuildICmp(entry->builder, LLVMIntULT, id, size, ""), inside, outside);
    LLVMPositionBuilderAtEnd(entry->builder, inside);
}

/* Runs `width` work-items. They are a loop and not several calls, because inlining would give each call alias
 * scopes of its own. */
static void run_items(const struct entry *entry, unsigned width, bool is_interior, LLVMBasicBlockRef done)
{
    LLVMBuilderRef builder = entry->builder;
    LLVMBasicBlockRef from[2] = {LLVMGetInsertBlock(builder)}, loop = new_block(entry, "item");
    LLVMBuildBr(builder, loop);
    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef step = LLVMBuildPhi(builder, entry->id_type, "step");
    LLVMValueRef id = LLVMBuildNUWAdd(builder, entry->ids[0], step, "");
    if (!is_interior)
        require_in_range(entry, id, 0, done);
    call_item(entry, id);

    LLVMValueRef steps[] = {constant_like(step, 0),
                            LLVMBuildNUWAdd(builder, step, constant_like(step, 1), "")};
    from[1] = LLVMGetInsertBlock(builder);
    LLVMAddIncoming(step, steps, from, 2);
    LLVMValueRef latch = LLVMBuildCondBr(
        builder, LLVMBuildICmp(builder, LLVMIntULT, steps[1], constant_like(step, width), ""), loop, done);
    const char *hint = is_interior ? "llvm.loop.unroll.full" : "llvm.loop.unroll.disable";
    ir_hint_loop(latch, ir_hint(entry->vulkan->job->context, hint, NULL), NULL);
}

static void run_any_items(struct entry *entry, unsigned width)
{
    LLVMBasicBlockRef done = new_block(entry, "done");
    for (unsigned d = entry->dimensions; d-- > 0;) {
        LLVMValueRef invocation =
            multiply_add(entry, workgroup_id(entry, d), workgroup_size(entry, d), local_id(entry, d));
        entry->ids[d] =
            multiply_add(entry, invocation, constant_like(invocation, d ? 1 : width), first_group(entry, d));
        if (d || width == 1)
            require_in_range(entry, entry->ids[d], d, done);
    }
    if (width == 1) {
        call_item(entry, entry->ids[0]);
        LLVMBuildBr(entry->builder, done);
    } else {
        LLVMBasicBlockRef edge = new_block(entry, "edge");
        LLVMValueRef first = entry->ids[0];
        require_in_range(entry, LLVMBuildNUWAdd(entry->builder, first, constant_like(first, width - 1), ""),
                         0, edge);
        run_items(entry, width, true, done);
        LLVMPositionBuilderAtEnd(entry->builder, edge);
        run_items(entry, width, false, done);
    }
    LLVMPositionBuilderAtEnd(entry->builder, done);
}

static unsigned choose_width(const struct entry *entry)
{
    size_t size = 0;
    FOR_EACH_BLOCK (block, entry->item)
        size += block_length(block);
    uint32_t width = entry->variant->width;
    return width > 1 && !entry->vulkan->job->kernel->observes_groups && size * width < WIDE_INSTRUCTIONS
               ? width
               : 1;
}

static void declare_entry(struct vulkan *vulkan, LLVMValueRef item)
{
    vulkan->entry = LLVMAddFunction(vulkan->job->ir, KERNEL_ENTRY_NAME, LLVMGlobalGetValueType(item));
    ir_add_attribute(vulkan->entry, 1, "noalias", 0);
    ir_add_attribute(vulkan->entry, 1, "readonly", 0);
    ir_add_attribute(vulkan->entry, 1, "align", COMPILER_BLOCK_ALIGNMENT);
    ir_add_attribute(vulkan->entry, 1, "dereferenceable", vulkan->job->kernel->block_size);
    ir_add_attribute(vulkan->entry, LLVMAttributeFunctionIndex, "convergent", 0);
    ir_add_attribute(vulkan->entry, LLVMAttributeFunctionIndex, "nounwind", 0);
    ir_remove_attribute(item, 1, "noalias");
    ir_add_attribute(item, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    LLVMSetLinkage(item, LLVMInternalLinkage);
}

void vulkan_build_entry(struct vulkan *vulkan, LLVMValueRef item)
{
    struct job *job = vulkan->job;
    const struct specialization *variant = job->specialization;
    vulkan->facts->needs_sub_group_size = works_across_lanes(job);
    declare_entry(vulkan, item);
    LLVMTypeRef ids[] = {vulkan->i64, vulkan->i64, vulkan->i64};
    struct entry entry = {vulkan,
                          variant,
                          vulkan->builder,
                          llvm_ext_prepend_parameters(item, ids, COUNT_OF(ids)),
                          variant->small_ids ? vulkan->i32 : vulkan->i64,
                          .dimensions = variant->dimensions ? variant->dimensions : 3};
    lower_primitives(&entry);

    for (unsigned d = 0; d < 3; d++)
        entry.ids[d] = LLVMConstNull(entry.id_type);
    job->code->facts.width = choose_width(&entry);
    LLVMPositionBuilderAtEnd(vulkan->builder, new_block(&entry, "entry"));
    if (job->kernel->observes_groups)
        run_group_member(&entry);
    else
        run_any_items(&entry, job->code->facts.width);
    LLVMBuildRetVoid(vulkan->builder);
}
