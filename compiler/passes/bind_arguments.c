/* Turns the kernel into the work-item function, which reads its arguments from the argument block.
 *
 * Expects no byval parameter. Afterwards the kernel's own function is gone. A local pointer is loaded as
 * if its slot held an address, so that it looks like the other pointers until pass_specialize. An image
 * becomes the offset of its descriptor in the block.
 *
 *     define void @k(i32 %n)   =>   define void @weft_work_item(ptr %block)
 *                                     %slot = getelementptr inbounds i8, ptr %block, i64 168
 *                                     %n = load i32, ptr %slot, !invariant.load !{} */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"
#include "compiler/passes/block.h"
#include "compiler/passes/prepare.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static LLVMValueRef declare_work_item(struct job *job, LLVMValueRef body)
{
    LLVMTypeRef pointer = LLVMPointerTypeInContext(job->context, SPACE_GENERIC);
    LLVMValueRef work_item =
        LLVMAddFunction(job->ir, PREPARED_KERNEL_NAME,
                        LLVMFunctionType(LLVMVoidTypeInContext(job->context), &pointer, 1, false));
    LLVMSetValueName2(LLVMGetParam(work_item, 0), "block", strlen("block"));
    ir_add_attribute(work_item, 1, "noalias", 0);
    ir_add_attribute(work_item, 1, "readonly", 0);
    ir_add_attribute(work_item, 1, "align", COMPILER_BLOCK_ALIGNMENT);
    ir_add_attribute(work_item, 1, "dereferenceable", job->kernel->block_size);
    ir_add_attribute(work_item, LLVMAttributeFunctionIndex, "convergent", 0);
    ir_add_attribute(work_item, LLVMAttributeFunctionIndex, "nounwind", 0);

    /* The kernel's string attributes are copied, because they hold its floating-point modes. */
    unsigned count = LLVMGetAttributeCountAtIndex(body, LLVMAttributeFunctionIndex);
    LLVMAttributeRef *attributes = ARENA_NEW(&job->arena, LLVMAttributeRef, count + 1);
    LLVMGetAttributesAtIndex(body, LLVMAttributeFunctionIndex, attributes);
    for (unsigned index = 0; index < count; index++)
        if (LLVMIsStringAttribute(attributes[index]))
            LLVMAddAttributeAtIndex(work_item, LLVMAttributeFunctionIndex, attributes[index]);
    LLVMSetSubprogram(work_item, LLVMGetSubprogram(body));
    return work_item;
}

static LLVMValueRef read_argument(LLVMBuilderRef builder, const struct argument_description *argument,
                                  LLVMTypeRef type)
{
    LLVMContextRef context = LLVMGetTypeContext(type);
    LLVMTypeRef address = LLVMInt64TypeInContext(context);
    if (argument->kind == ARGUMENT_IMAGE)
        return LLVMConstIntToPtr(LLVMConstInt(address, argument->offset, false), type);
    if (argument->kind == ARGUMENT_SAMPLER) {
        LLVMValueRef bits = block_load(builder, LLVMInt32TypeInContext(context), argument->offset);
        return LLVMBuildIntToPtr(builder, LLVMBuildZExt(builder, bits, address, ""), type, "");
    }
    if (argument->kind == ARGUMENT_VALUE && LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return block_address(builder, argument->offset);
    return block_load(builder, type, argument->offset);
}

LLVMValueRef pass_bind_arguments(struct job *job)
{
    LLVMValueRef body = LLVMGetNamedFunction(job->ir, job->kernel->symbol);
    if (!body || LLVMIsDeclaration(body) || LLVMCountParams(body) != job->kernel->argument_count) {
        bytes_print(job->log, "error: the program has no body that fits kernel '%s'\n", job->kernel->name);
        return NULL;
    }

    LLVMValueRef work_item = declare_work_item(job, body);
    FOR_EACH_BLOCK (block, body) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(work_item, block);
    }

    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    LLVMPositionBuilderBeforeInstrAndDbgRecords(builder, ir_body_start(work_item));
    LLVMSetCurrentDebugLocation2(builder, NULL);
    for (uint32_t index = 0; index < job->kernel->argument_count; index++) {
        LLVMValueRef parameter = LLVMGetParam(body, index);
        LLVMReplaceAllUsesWith(parameter,
                               read_argument(builder, &job->kernel->arguments[index], LLVMTypeOf(parameter)));
    }
    LLVMDisposeBuilder(builder);

    LLVMReplaceAllUsesWith(body, LLVMGetPoison(LLVMTypeOf(body)));
    LLVMDeleteFunction(body);
    return work_item;
}
