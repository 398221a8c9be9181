/* Builds the PTX entry, which works out global ids and runs the work-items of one thread
 * (compiler/targets/nvptx/launch.h).
 *
 * Where the kernel does not observe its groups, a thread with several work-items has two paths. Well inside
 * the range it runs them together, and LLVM knows enough of their ids to drop the kernel's own bounds checks
 * and merge their accesses:
 *
 *     if (first is far from every edge && coarsened(first))  return;
 *     for (id = first; id < first + 4; id++)  if (id < end)  item(id); */
#include "compiler/targets/nvptx/nvptx.h"

#include <string.h>

enum {
    STENCIL_MARGIN = 4,  /* how far from an edge a kernel's own checks are expected to look */
    MOST_PADDING = 1024, /* how far programs round a range up */
    BLOCK_ALIGNMENT = 16,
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

/* Calls gpu->item or gpu->coarsened. The ids do not include the global offset. */
static LLVMValueRef call_with_ids(const struct entry *entry, LLVMValueRef function, const LLVMValueRef ids[3])
{
    struct nvptx *gpu = entry->gpu;
    const struct specialization *variant = gpu->job->specialization;
    LLVMValueRef arguments[4] = {entry->block};
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef id = ids[d];
        if (d < entry->dimensions && !variant->zero_offset)
            id = LLVMBuildNUWAdd(gpu->builder, id, NVPTX_HEADER_ID(gpu, entry->block, global_offset, d), "");
        if (d < entry->dimensions && variant->small_ids && affords_assumptions(gpu)) {
            uint64_t reach =
                function == gpu->item ? 0 : (gpu->coarsening.count[d] - 1) * gpu->coarsening.stride[d];
            LLVMValueRef is_small =
                LLVMBuildICmp(gpu->builder, LLVMIntULT, id, id_constant(entry, INT32_MAX - reach), "");
            ir_call_intrinsic(gpu->builder, "llvm.assume", NULL, 0, &is_small, 1);
        }
        arguments[1 + d] = LLVMBuildZExt(gpu->builder, id, gpu->i64, "");
    }
    return LLVMBuildCall2(gpu->builder, LLVMGlobalGetValueType(function), function, arguments, 4, "");
}

/* Builds the body for a kernel that observes its groups: a block is one group. */
static void run_group_member(struct entry *entry)
{
    struct nvptx *gpu = entry->gpu;
    const uint32_t *local_size = gpu->job->specialization->local_size;
    for (unsigned d = 0; d < entry->dimensions; d++) {
        LLVMValueRef size = local_size[d] ? id_constant(entry, local_size[d])
                                          : NVPTX_HEADER_ID(gpu, entry->block, enqueued_local_size, d);
        entry->ids[d] = nvptx_multiply_add(gpu, nvptx_group_id(gpu, entry->block, d), size,
                                           nvptx_local_id(gpu, entry->block, d));
    }
    call_with_ids(entry, gpu->coarsened ? gpu->coarsened : gpu->item, entry->ids);
    LLVMBuildRetVoid(gpu->builder);
}

/* ---- Kernels that do not observe their groups ---- */

static LLVMValueRef is_in_range(const struct entry *entry, LLVMValueRef id, unsigned dimension)
{
    return LLVMBuildICmp(entry->gpu->builder, LLVMIntULT, id,
                         NVPTX_HEADER_ID(entry->gpu, entry->block, global_size, dimension), "");
}

/* Goes on in a new block if the condition holds, and otherwise at `other`. */
static void go_on_if(const struct entry *entry, LLVMValueRef condition, LLVMBasicBlockRef other)
{
    LLVMBasicBlockRef next = new_block(entry, "");
    LLVMBuildCondBr(entry->gpu->builder, condition, next, other);
    LLVMPositionBuilderAtEnd(entry->gpu->builder, next);
}

/* Runs those work-items of a thread that are in the range, one by one. They are a loop and not several calls,
 * because inlining would give each call alias scopes of its own. */
static void run_one_by_one(const struct entry *entry, LLVMBasicBlockRef done)
{
    struct nvptx *gpu = entry->gpu;
    LLVMBuilderRef builder = gpu->builder;
    LLVMBasicBlockRef loop = new_block(entry, "item"), next = new_block(entry, "next"),
                      from[2] = {LLVMGetInsertBlock(builder), next};
    LLVMBuildBr(builder, loop);
    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef step = LLVMBuildPhi(builder, nvptx_id_type(gpu), "step"), ids[3] = {[2] = entry->ids[2]};
    LLVMValueRef width = id_constant(entry, gpu->coarsening.count[0]);
    ids[0] = LLVMBuildNUWAdd(builder, entry->ids[0], LLVMBuildURem(builder, step, width, ""), "");
    ids[1] = LLVMBuildNUWAdd(builder, entry->ids[1], LLVMBuildUDiv(builder, step, width, ""), "");
    LLVMValueRef inside = is_in_range(entry, ids[0], 0);
    for (unsigned d = 1; d < entry->dimensions; d++)
        inside = LLVMBuildAnd(builder, inside, is_in_range(entry, ids[d], d), "");
    go_on_if(entry, inside, next);
    call_with_ids(entry, gpu->item, ids);
    LLVMBuildBr(builder, next);

    LLVMPositionBuilderAtEnd(builder, next);
    LLVMValueRef steps[] = {id_constant(entry, 0), LLVMBuildNUWAdd(builder, step, id_constant(entry, 1), "")};
    LLVMAddIncoming(step, steps, from, 2);
    LLVMValueRef count = id_constant(entry, coarsening_factor(&gpu->coarsening));
    LLVMValueRef latch =
        LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, steps[1], count, ""), loop, done);
    ir_hint_loop(latch, ir_hint(gpu->job->context, "llvm.loop.unroll.disable", NULL), NULL);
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

/* Builds the test that a thread's work-items are all in the range and, if they are several and its edge can
 * be guessed, at least STENCIL_MARGIN from both ends. Hot variants have no margin: they are for long kernels,
 * whose threads at the edges would end long after the others. */
static LLVMValueRef is_interior(const struct entry *entry, unsigned dimension)
{
    LLVMBuilderRef builder = entry->gpu->builder;
    LLVMValueRef id = entry->ids[dimension];
    uint32_t count = entry->gpu->coarsening.count[dimension];
    uint64_t edge = guess_edge(entry->gpu->job->specialization, dimension);
    if (!entry->gpu->coarsened || edge < (uint64_t)16 * STENCIL_MARGIN + count ||
        entry->gpu->job->specialization->hot)
        return is_in_range(entry, LLVMBuildNUWAdd(builder, id, id_constant(entry, count - 1), ""), dimension);
    return LLVMBuildICmp(builder, LLVMIntULE,
                         LLVMBuildSub(builder, id, id_constant(entry, STENCIL_MARGIN), ""),
                         id_constant(entry, edge - (uint64_t)2 * STENCIL_MARGIN - count), "");
}

/* Builds the body for a kernel that does not observe its groups: each thread runs a box of work-items,
 * wherever the block's shape puts it. */
static void run_any_items(struct entry *entry)
{
    struct nvptx *gpu = entry->gpu;
    for (unsigned d = 0; d < entry->dimensions; d++) {
        bool is_whole = d == 0 && gpu->job->specialization->small_ids;
        LLVMValueRef thread =
            nvptx_multiply_add(gpu, nvptx_special_register(gpu, "ctaid", d),
                               nvptx_special_register(gpu, "ntid", d), nvptx_special_register(gpu, "tid", d));
        entry->ids[d] = nvptx_multiply_add(
            gpu, thread, id_constant(entry, gpu->coarsening.count[d]),
            is_whole ? id_constant(entry, 0) : NVPTX_HEADER_ID(gpu, entry->block, sub_range_first_group, d));
    }
    LLVMBasicBlockRef done = new_block(entry, "done");
    LLVMValueRef interior = is_interior(entry, 0);
    for (unsigned d = 1; d < entry->dimensions; d++)
        interior = LLVMBuildAnd(gpu->builder, interior, is_interior(entry, d), "");
    if (gpu->coarsened) {
        LLVMBasicBlockRef edge = new_block(entry, "edge");
        go_on_if(entry, interior, edge);
        LLVMBuildCondBr(gpu->builder, call_with_ids(entry, gpu->coarsened, entry->ids), done, edge);
        LLVMPositionBuilderAtEnd(gpu->builder, edge);
        run_one_by_one(entry, done);
    } else {
        go_on_if(entry, interior, done);
        call_with_ids(entry, gpu->item, entry->ids);
        LLVMBuildBr(gpu->builder, done);
    }
    LLVMPositionBuilderAtEnd(gpu->builder, done);
    LLVMBuildRetVoid(gpu->builder);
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

    uint32_t size[3];
    for (unsigned d = 0; d < 3; d++)
        size[d] = job->specialization->local_size[d] / gpu->coarsening.count[d];
    gpu_fold_block(size);
    if (size[0] && job->kernel->observes_groups)
        add_text_attribute(function, LLVMAttributeFunctionIndex, "nvvm.reqntid",
                           arena_print(&job->arena, "%u,%u,%u", size[0], size[1], size[2]));
    if (job->specialization->tuning_flags & TUNING_MORE_REGISTERS) {
        /* The assembler spends few registers unless it is told how few threads will share them. */
        if (!job->kernel->observes_groups)
            add_text_attribute(function, LLVMAttributeFunctionIndex, "nvvm.maxntid", "256");
        add_text_attribute(function, LLVMAttributeFunctionIndex, "nvvm.minctasm", "1");
    }
    uint32_t max_registers = job->module->options.max_registers;
    if (job->specialization->tuning_flags & TUNING_FEWER_REGISTERS)
        max_registers = GPU_FEW_REGISTERS;
    if (max_registers)
        add_text_attribute(function, LLVMAttributeFunctionIndex, "nvvm.maxnreg",
                           arena_print(&job->arena, "%u", max_registers));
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

    if (job->kernel->observes_groups)
        run_group_member(&entry);
    else
        run_any_items(&entry);

    const char *denormals =
        job->module->options.flush_denormals ? "preserve-sign,preserve-sign" : "ieee,ieee";
    FOR_EACH_FUNCTION (function, job->ir)
        if (!LLVMIsDeclaration(function))
            add_text_attribute(function, LLVMAttributeFunctionIndex, "denormal-fp-math-f32", denormals);
}

/* When NVIDIA's assembler makes code to be linked, as it does for a kernel's first variant, it takes a stated
 * block as leave to use all the registers that one such block can have. That is often twice as many as it
 * uses otherwise. So only LLVM is told the size, unless the block is large enough for the registers to run
 * out. */
void nvptx_hide_block_size(struct nvptx *gpu)
{
    enum { THREADS_THAT_ALWAYS_FIT = 256, SHORT_KERNEL_INSTRUCTIONS = 400 };
    static const char attribute[] = "nvvm.reqntid";
    const struct job *job = gpu->job;
    const uint32_t *size = job->specialization->local_size;
    if (!job->specialization->hot && !(job->specialization->tuning_flags & TUNING_MORE_REGISTERS) &&
        (size[0] * size[1] * size[2] <= THREADS_THAT_ALWAYS_FIT ||
         job->kernel->instruction_count <= SHORT_KERNEL_INSTRUCTIONS))
        LLVMRemoveStringAttributeAtIndex(LLVMGetNamedFunction(job->ir, KERNEL_ENTRY_NAME),
                                         LLVMAttributeFunctionIndex, attribute, sizeof attribute - 1);
}
