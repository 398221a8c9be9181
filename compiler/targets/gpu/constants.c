/* Replaces loads of the integers that a variant assumes by constants, except for integers that may become
 * floating-point numbers. Compilers fold a division or a square root exactly where the hardware
 * approximates it, so with those bound a variant would round differently from the others. They only get a
 * range, which proves that loop counters that stop at them cannot wrap.
 *
 *     %n = load i32, ptr %slot;  %last = sub i32 %n, 1
 * becomes
 *     %last = sub i32 4096, 1 */
#include "base/map.h"
#include "compiler/ir/ir.h"
#include "compiler/passes/block.h"
#include "compiler/passes/prepare.h"
#include "compiler/targets/gpu/gpu.h"

#include <string.h>

/* Whether the constant at `offset` of the argument block is a size or an integer argument, and not a
 * sampler or an image's format. */
static bool is_plain_number(const struct kernel_description *kernel, uint32_t offset)
{
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        const struct argument_description *argument = &kernel->arguments[i];
        if (argument->kind == ARGUMENT_IMAGE && offset - argument->offset < argument->size)
            return offset - argument->offset != offsetof(struct image_descriptor, format);
        if (argument->offset == offset)
            return argument->is_integer;
    }
    return true;
}

LLVMValueRef gpu_prepare_kernel(struct job *job)
{
    const struct specialization *whole = job->specialization;
    struct specialization partial = *whole;
    memset(partial.local_size, 0, sizeof partial.local_size);
    partial.constant_count = 0;
    for (uint32_t i = 0; i < whole->constant_count; i++)
        if (!is_plain_number(job->kernel, whole->constants[i].offset))
            partial.constants[partial.constant_count++] = whole->constants[i];

    job->specialization = &partial;
    LLVMValueRef prepared = prepare_kernel(job);
    job->specialization = whole;
    return prepared;
}

/* The backward slice of all conversions to floating point: the values from which some such number is made. */
struct slice {
    struct map members;
    ARRAY(LLVMValueRef) pending;
    bool *block_bytes; /* by offset, whether a slot of the argument block is in the slice */
};

static void add(struct slice *slice, LLVMValueRef value)
{
    if (!LLVMIsAInstruction(value) || map_get(&slice->members, value))
        return;
    map_put(&slice->members, value, value);
    ARRAY_PUSH(slice->members.arena, slice->pending, value);
}

static void add_operands(struct slice *slice, LLVMValueRef instruction)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        add(slice, LLVMGetOperand(instruction, i));
}

/* Adds the bounds that a counter is compared with. A loop with a known bound is unrolled, which would make
 * its counter a constant too. */
static void add_loop_bounds(struct slice *slice, LLVMValueRef counter)
{
    FOR_EACH_USE (use, counter) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAICmpInst(user))
            add_operands(slice, user);
        else if (LLVMIsACastInst(user) || LLVMGetInstructionOpcode(user) == LLVMAdd)
            FOR_EACH_USE (next, user)
                if (LLVMIsAICmpInst(LLVMGetUser(next)))
                    add_operands(slice, LLVMGetUser(next));
    }
}

static bool makes_floating_point(LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    return LLVMIsASIToFPInst(instruction) || LLVMIsAUIToFPInst(instruction) ||
           (callee && !LLVMIsDeclaration(callee));
}

static void find_slice(const struct job *job, LLVMValueRef item, struct slice *slice)
{
    FOR_EACH_BLOCK (block, item)
        FOR_EACH_INSTRUCTION (instruction, block)
            if (makes_floating_point(instruction))
                add_operands(slice, instruction);

    while (slice->pending.count) {
        LLVMValueRef value = slice->pending.items[--slice->pending.count];
        uint32_t offset = 0;
        if (block_is_load(value, &offset) && offset < job->kernel->block_size)
            slice->block_bytes[offset] = true;
        if (LLVMIsALoadInst(value))
            continue;
        add_operands(slice, value);
        if (LLVMIsAPHINode(value) && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind)
            add_loop_bounds(slice, value);
    }
}

static bool find_local_size(const struct specialization *variant, uint64_t offset, uint64_t *value)
{
    for (size_t d = 0; d < 3 && variant->local_size[0]; d++)
        if (offset == offsetof(struct launch_header, local_size) + d * sizeof(uint32_t) ||
            offset == offsetof(struct launch_header, enqueued_local_size) + d * sizeof(uint32_t)) {
            *value = variant->local_size[d];
            return true;
        }
    return false;
}

static bool find_constant(const struct specialization *variant, uint64_t offset, uint64_t size,
                          uint64_t *value)
{
    for (uint32_t i = 0; i < variant->constant_count; i++)
        if (variant->constants[i].offset == offset && variant->constants[i].size >= size) {
            *value = variant->constants[i].value & (UINT64_MAX >> (64 - 8 * size));
            return true;
        }
    return size == sizeof(uint32_t) && find_local_size(variant, offset, value);
}

/* Marks a load as non-negative and below a quarter of the range of its type, if its known value is. */
static void add_range(LLVMValueRef load, uint64_t value)
{
    LLVMTypeRef type = LLVMTypeOf(load);
    LLVMContextRef context = LLVMGetTypeContext(type);
    uint64_t limit = (uint64_t)1 << (LLVMGetIntTypeWidth(type) - 2);
    LLVMMetadataRef bounds[] = {LLVMValueAsMetadata(LLVMConstNull(type)),
                                LLVMValueAsMetadata(LLVMConstInt(type, limit, false))};
    if (value < limit)
        LLVMSetMetadata(load, ir_metadata_kind(load, "range"),
                        LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, bounds, 2)));
}

void gpu_bind_constants(struct job *job, LLVMValueRef item)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(job->ir);
    struct slice slice = {.members.arena = &job->arena,
                          .block_bytes = ARENA_NEW(&job->arena, bool, job->kernel->block_size)};
    find_slice(job, item, &slice);

    FOR_EACH_BLOCK (block, item)
        FOR_EACH_INSTRUCTION (load, block) {
            LLVMTypeRef type = LLVMTypeOf(load);
            uint32_t offset = 0;
            uint64_t value = 0;
            if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind || !block_is_load(load, &offset) ||
                !find_constant(job->specialization, offset, LLVMStoreSizeOfType(layout, type), &value))
                continue;
            if (slice.block_bytes[offset])
                add_range(load, value);
            else
                ir_replace(load, LLVMConstInt(type, value, false));
        }
}
