/* Builds the PTX entry, which works out global ids and runs the work-items of one thread
 * (compiler/targets/nvptx/launch.h).
 *
 * A thread with several work-items has two paths. Well inside the range it runs them with no test in between,
 * and LLVM knows enough of their ids to drop the kernel's own bounds checks and merge their accesses:
 *
 *     if (first is far from every edge)  { item(first); item(first + 1); item(first + 2); item(first + 3); }
 *     else                               for (id = first; id < first + 4 && id < end; id++) item(id); */
#include "compiler/targets/nvptx/nvptx.h"

#include <string.h>

enum {
    STENCIL_MARGIN = 4,  /* how far from an edge a kernel's own checks are expected to look */
    MOST_PADDING = 1024, /* how far programs round a range up */
    BLOCK_ALIGNMENT = 16,
    WIDE_INSTRUCTIONS = 4000, /* longer kernels gain nothing from a width */
};

struct entry {
    struct nvptx *gpu;
    LLVMValueRef function, block;
    LLVMValueRef ids[3];
    unsigned dimensions;
};

static LLVMValueRef id_constant(const struct entry *entry, uint64_t value)
{
    return LLVMConstInt(nvptx_id_type(entry->gpu), value, false);
}

static LLVMBasicBlockRef new_block(const struct entry *entry, const char *name)
{
    return LLVMAppendBasicBlockInContext(entry->gpu->job->context, entry->function, name);
}

/* An assumption makes LLVM number the instructions of its block again after each change to that block. */
static bool affords_assumptions(const struct nvptx *gpu)
{
    enum { LONGEST_BLOCK = 2500 };
    size_t length = 0;
    FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(gpu->item))
        length++;
    return length <= job_budget(gpu->job, LONGEST_BLOCK);
}

static void call_item(const struct entry *entry, LLVMValueRef first_id)
{
    struct nvptx *gpu = entry->gpu;
    const struct specialization *variant = gpu->job->specialization;
    LLVMValueRef arguments[4] = {entry->block};
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef id = d ? entry->ids[d] : first_id;
        if (d < entry->dimensions && !variant->zero_offset)
            id = LLVMBuildNUWAdd(gpu->builder, id, NVPTX_HEADER_ID(gpu, entry->block, global_offset, d), "");
        if (d < entry->dimensions && variant->small_ids && affords_assumptions(gpu)) {
            LLVMValueRef is_small =
                LLVMBuildICmp(gpu->builder, LLVMIntULT, id, id_constant(entry, INT32_MAX), "");
            ir_call_intrinsic(gpu->builder, "llvm.assume", NULL, 0, &is_small, 1);
        }
        arguments[1 + d] = LLVMBuildZExt(gpu->builder, id, gpu->i64, "");
    }
    LLVMValueRef call =
        LLVMBuildCall2(gpu->builder, LLVMGlobalGetValueType(gpu->item), gpu->item, arguments, 4, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(gpu->item));
}

/* Builds the body for a kernel that observes its groups: each thread is one work-item of its block's
 * group. */
static void run_group_member(struct entry *entry)
{
    struct nvptx *gpu = entry->gpu;
    const uint32_t *local_size = gpu->job->specialization->local_size;
    for (unsigned d = 0; d < entry->dimensions; d++) {
        LLVMValueRef size = local_size[d] ? id_constant(entry, local_size[d])
                                          : NVPTX_HEADER_ID(gpu, entry->block, enqueued_local_size, d);
        entry->ids[d] = nvptx_multiply_add(gpu, nvptx_group_id(gpu, entry->block, d), size,
                                           nvptx_special_register(gpu, "tid", d));
    }
    call_item(entry, entry->ids[0]);
    LLVMBuildRetVoid(gpu->builder);
}

/* ---- Kernels that do not observe their groups ---- */

static LLVMValueRef is_in_range(const struct entry *entry, LLVMValueRef id, unsigned dimension)
{
    return LLVMBuildICmp(entry->gpu->builder, LLVMIntULT, id,
                         NVPTX_HEADER_ID(entry->gpu, entry->block, global_size, dimension), "");
}

static void return_unless(const struct entry *entry, LLVMValueRef condition)
{
    LLVMBuilderRef builder = entry->gpu->builder;
    LLVMBasicBlockRef go_on = new_block(entry, "inside"), leave = new_block(entry, "outside");
    LLVMBuildCondBr(builder, condition, go_on, leave);
    LLVMPositionBuilderAtEnd(builder, leave);
    LLVMBuildRetVoid(builder);
    LLVMPositionBuilderAtEnd(builder, go_on);
}

/* Runs the `width` work-items of a thread. They are a loop and not several calls, because inlining would
 * give each call alias scopes of its own. */
static void run_items(const struct entry *entry, unsigned width, bool is_interior)
{
    struct nvptx *gpu = entry->gpu;
    LLVMBuilderRef builder = gpu->builder;
    LLVMBasicBlockRef from[2] = {LLVMGetInsertBlock(builder)}, loop = new_block(entry, "item"),
                      done = new_block(entry, "done");
    LLVMBuildBr(builder, loop);
    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef step = LLVMBuildPhi(builder, nvptx_id_type(gpu), "step");
    LLVMValueRef id = LLVMBuildNUWAdd(builder, entry->ids[0], step, "");
    if (!is_interior)
        return_unless(entry, is_in_range(entry, id, 0));
    call_item(entry, id);

    LLVMValueRef steps[] = {id_constant(entry, 0), LLVMBuildNUWAdd(builder, step, id_constant(entry, 1), "")};
    from[1] = LLVMGetInsertBlock(builder);
    LLVMAddIncoming(step, steps, from, 2);
    LLVMValueRef latch = LLVMBuildCondBr(
        builder, LLVMBuildICmp(builder, LLVMIntULT, steps[1], id_constant(entry, width), ""), loop, done);
    LLVMPositionBuilderAtEnd(builder, done);
    LLVMBuildRetVoid(builder);

    const char *hint = is_interior ? "llvm.loop.unroll.full" : "llvm.loop.unroll.disable";
    ir_hint_loop(latch, ir_hint(gpu->job->context, hint, NULL), NULL);
}

/* Where the kernel is likely to stop working in a dimension: at the end of the range, or at an integer
 * argument just below it. Returns 0 if the range is not known. A wrong guess only costs speed. */
static uint64_t guess_edge(const struct specialization *variant, unsigned dimension)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < variant->constant_count; i++)
        if (variant->constants[i].offset ==
            offsetof(struct launch_header, global_size) + dimension * sizeof(uint64_t))
            size = variant->constants[i].value;
    uint64_t edge = size;
    for (uint32_t i = 0; i < variant->constant_count; i++) {
        uint64_t value = variant->constants[i].value;
        if (variant->constants[i].offset >= sizeof(struct launch_header) && value < edge &&
            size - value < MIN(MOST_PADDING, size / 16))
            edge = value;
    }
    return edge;
}

/* Builds the test that a thread's work-items are all in the range and, if its edge can be guessed, at
 * least STENCIL_MARGIN from both ends. */
static LLVMValueRef is_interior(const struct entry *entry, unsigned dimension, unsigned width)
{
    LLVMBuilderRef builder = entry->gpu->builder;
    LLVMValueRef id = entry->ids[dimension];
    uint64_t edge = guess_edge(entry->gpu->job->specialization, dimension);
    if (edge < (uint64_t)16 * STENCIL_MARGIN + width)
        return is_in_range(entry, LLVMBuildNUWAdd(builder, id, id_constant(entry, width - 1), ""), dimension);
    return LLVMBuildICmp(builder, LLVMIntULE,
                         LLVMBuildSub(builder, id, id_constant(entry, STENCIL_MARGIN), ""),
                         id_constant(entry, edge - (uint64_t)2 * STENCIL_MARGIN - width), "");
}

/* Builds the body for a kernel that does not observe its groups: each thread runs `width` work-items,
 * wherever the block's shape puts it. */
static void run_any_items(struct entry *entry, unsigned width)
{
    struct nvptx *gpu = entry->gpu;
    for (unsigned d = 0; d < entry->dimensions; d++) {
        bool is_whole = d == 0 && gpu->job->specialization->small_ids;
        LLVMValueRef thread =
            nvptx_multiply_add(gpu, nvptx_special_register(gpu, "ctaid", d),
                               nvptx_special_register(gpu, "ntid", d), nvptx_special_register(gpu, "tid", d));
        entry->ids[d] = nvptx_multiply_add(
            gpu, thread, id_constant(entry, d ? 1 : width),
            is_whole ? id_constant(entry, 0) : NVPTX_HEADER_ID(gpu, entry->block, sub_range_first_group, d));
    }
    LLVMValueRef inside = LLVMConstInt(LLVMInt1TypeInContext(gpu->job->context), 1, false), interior = inside;
    for (unsigned d = 0; d < entry->dimensions; d++) {
        inside = LLVMBuildAnd(gpu->builder, inside, is_in_range(entry, entry->ids[d], d), "");
        interior = LLVMBuildAnd(gpu->builder, interior, is_interior(entry, d, d ? 1 : width), "");
    }
    if (width > 1) {
        LLVMBasicBlockRef fast = new_block(entry, "interior"), careful = new_block(entry, "edge");
        LLVMBuildCondBr(gpu->builder, interior, fast, careful);
        LLVMPositionBuilderAtEnd(gpu->builder, fast);
        run_items(entry, width, true);
        LLVMPositionBuilderAtEnd(gpu->builder, careful);
    }
    return_unless(entry, inside);
    run_items(entry, width, false);
}

static size_t instruction_count(LLVMValueRef function)
{
    size_t count = 0;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block)
            count++;
    return count;
}

/* ---- The function ---- */

static void add_text_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name,
                               const char *value)
{
    LLVMAddAttributeAtIndex(
        function, index,
        LLVMCreateStringAttribute(LLVMGetValueContext(function), name, strlen(name), value, strlen(value)));
}

static LLVMValueRef declare_entry(struct nvptx *gpu)
{
    struct job *job = gpu->job;
    LLVMTypeRef pointer = LLVMPointerTypeInContext(job->context, SPACE_GENERIC);
    LLVMValueRef function =
        LLVMAddFunction(job->ir, KERNEL_ENTRY_NAME,
                        LLVMFunctionType(LLVMVoidTypeInContext(job->context), &pointer, 1, false));
    LLVMSetFunctionCallConv(function, LLVMPTXKernelCallConv);
    LLVMAddAttributeAtIndex(function, 1,
                            LLVMCreateTypeAttribute(job->context, ir_attribute_kind("byval"),
                                                    LLVMArrayType2(gpu->i8, job->kernel->block_size)));
    ir_add_attribute(function, 1, "align", BLOCK_ALIGNMENT);
    add_text_attribute(function, 1, "nvvm.grid_constant", "");
    ir_add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
    ir_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);

    const uint32_t *size = job->specialization->local_size;
    if (size[0] && job->kernel->observes_groups)
        add_text_attribute(function, LLVMAttributeFunctionIndex, "nvvm.reqntid",
                           arena_print(&job->arena, "%u,%u,%u", size[0], size[1], size[2]));
    if (job->specialization->tuning_flags & TUNING_MORE_REGISTERS) {
        /* The assembler spends few registers unless it is told how few threads will share them. */
        if (!job->kernel->observes_groups)
            add_text_attribute(function, LLVMAttributeFunctionIndex, "nvvm.maxntid", "256");
        add_text_attribute(function, LLVMAttributeFunctionIndex, "nvvm.minctasm", "1");
    }
    if (job->module->options.max_registers)
        add_text_attribute(function, LLVMAttributeFunctionIndex, "nvvm.maxnreg",
                           arena_print(&job->arena, "%u", job->module->options.max_registers));
    return function;
}

void nvptx_build_entry(struct nvptx *gpu)
{
    const struct job *job = gpu->job;
    const struct specialization *variant = job->specialization;
    struct entry entry = {gpu, declare_entry(gpu),
                          .dimensions = variant->dimensions ? variant->dimensions : 3};
    entry.block = LLVMGetParam(entry.function, 0);
    for (unsigned d = 0; d < 3; d++)
        entry.ids[d] = id_constant(&entry, 0);
    LLVMPositionBuilderAtEnd(gpu->builder, new_block(&entry, "entry"));

    bool is_wide = variant->width > 1 && !job->kernel->observes_groups &&
                   instruction_count(gpu->item) * variant->width < WIDE_INSTRUCTIONS;
    job->code->facts.width = is_wide ? variant->width : 1;
    if (job->kernel->observes_groups)
        run_group_member(&entry);
    else
        run_any_items(&entry, job->code->facts.width);

    const char *denormals =
        job->module->options.flush_denormals ? "preserve-sign,preserve-sign" : "ieee,ieee";
    FOR_EACH_FUNCTION (function, job->ir)
        if (!LLVMIsDeclaration(function))
            add_text_attribute(function, LLVMAttributeFunctionIndex, "denormal-fp-math-f32", denormals);
}
