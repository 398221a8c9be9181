/* Builds and recognises reads of the argument block, which is the only parameter of the work-item
 * function. */
#include "compiler/passes/block.h"

#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_ext.h"
#include "compiler/passes/prepare.h"

static LLVMValueRef address_at(LLVMBuilderRef builder, LLVMValueRef offset)
{
    LLVMValueRef block = LLVMGetParam(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)), 0);
    return LLVMBuildInBoundsGEP2(builder, LLVMInt8TypeInContext(LLVMGetBuilderContext(builder)), block,
                                 &offset, 1, "");
}

static LLVMValueRef constant_offset(LLVMBuilderRef builder, uint32_t offset)
{
    return LLVMConstInt(LLVMInt64TypeInContext(LLVMGetBuilderContext(builder)), offset, false);
}

LLVMValueRef block_address(LLVMBuilderRef builder, uint32_t offset)
{
    return address_at(builder, constant_offset(builder, offset));
}

LLVMValueRef block_load_at(LLVMBuilderRef builder, LLVMTypeRef type, LLVMValueRef offset, unsigned alignment)
{
    LLVMContextRef context = LLVMGetBuilderContext(builder);
    LLVMValueRef empty = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0));
    LLVMValueRef load = LLVMBuildLoad2(builder, type, address_at(builder, offset), "");
    LLVMSetAlignment(load, alignment);
    LLVMSetMetadata(load, ir_metadata_kind(load, "invariant.load"), empty);
    LLVMSetMetadata(load, ir_metadata_kind(load, "noundef"), empty);
    return load;
}

LLVMValueRef block_load(LLVMBuilderRef builder, LLVMTypeRef type, uint32_t offset)
{
    unsigned alignment = 1U << __builtin_ctz(offset | COMPILER_BLOCK_ALIGNMENT);
    return block_load_at(builder, type, constant_offset(builder, offset), alignment);
}

bool block_is_load(LLVMValueRef value, uint32_t *offset)
{
    if (!LLVMIsALoadInst(value))
        return false;

    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(value));
    int64_t distance = 0;
    LLVMValueRef base =
        llvm_ext_strip_offsets(LLVMGetGlobalParent(function), LLVMGetOperand(value, 0), &distance);
    *offset = (uint32_t)distance;
    return base == LLVMGetParam(function, 0);
}

int block_pointer_argument(const struct job *job, LLVMValueRef object)
{
    uint32_t offset = 0;
    if (!object || !block_is_load(object, &offset))
        return -1;

    for (uint32_t index = 0; index < job->kernel->argument_count; index++) {
        const struct argument_description *argument = &job->kernel->arguments[index];
        if (argument->offset == offset &&
            (argument->kind == ARGUMENT_GLOBAL || argument->kind == ARGUMENT_CONSTANT ||
             argument->kind == ARGUMENT_LOCAL))
            return (int)index;
    }
    return -1;
}

LLVMValueRef block_dynamic_local_memory(struct job *job)
{
    LLVMValueRef memory = LLVMGetNamedGlobal(job->ir, DYNAMIC_LOCAL_NAME);
    if (!memory) {
        LLVMTypeRef type = LLVMArrayType2(LLVMInt8TypeInContext(job->context), 0);
        memory = LLVMAddGlobalInAddressSpace(job->ir, type, DYNAMIC_LOCAL_NAME, SPACE_LOCAL);
        LLVMSetAlignment(memory, COMPILER_BLOCK_ALIGNMENT);
    }
    return memory;
}

uint32_t block_local_size_bound(const struct job *job, unsigned dimension)
{
    const struct specialization *specialization = job->specialization;
    if (specialization->local_size[dimension])
        return specialization->local_size[dimension];
    if (job->kernel->required_local_size[dimension])
        return job->kernel->required_local_size[dimension];
    if (specialization->dimensions && dimension >= specialization->dimensions)
        return 1;
    return job->target->max_group_size;
}

uint32_t block_group_size_bound(const struct job *job)
{
    uint64_t size = 1;
    for (unsigned dimension = 0; dimension < 3; dimension++)
        size = MIN(size * block_local_size_bound(job, dimension), job->target->max_group_size);
    return (uint32_t)size;
}
