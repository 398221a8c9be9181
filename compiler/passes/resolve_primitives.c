/* Lowers the primitives that read the argument block, and allocates the scratch memory of the work-group
 * functions.
 *
 * Expects SSA form, and the block to be the first parameter of each function that reads it. Afterwards no
 * such call is left.
 *
 *     %size = call i32 @__weft_header_u32(i32 120)   =>   %field = getelementptr i8, ptr %block, i64 120
 *                                                         %size = load i32, ptr %field, !invariant.load !{}
 */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"
#include "compiler/passes/block.h"

/* Builds the load for a call whose last argument is the field's offset. An image primitive has the image
 * before that, whose value is the offset of its descriptor. */
static LLVMValueRef read_field(LLVMBuilderRef builder, LLVMValueRef call)
{
    LLVMTypeRef type = LLVMTypeOf(call), wide = LLVMInt64TypeInContext(LLVMGetTypeContext(type));
    unsigned last = LLVMGetNumArgOperands(call) - 1;
    LLVMValueRef offset = LLVMBuildZExt(builder, LLVMGetOperand(call, last), wide, "");
    if (last) {
        LLVMValueRef image = LLVMGetOperand(call, 0);
        bool is_known = LLVMIsAConstantExpr(image) && LLVMGetConstOpcode(image) == LLVMIntToPtr;
        LLVMValueRef descriptor =
            is_known ? LLVMGetOperand(image, 0) : LLVMBuildPtrToInt(builder, image, wide, "");
        offset = LLVMBuildAdd(builder, descriptor, offset, "");
    }
    return block_load_at(builder, type, offset, LLVMGetIntTypeWidth(type) / 8);
}

static void resolve_fields(struct job *job)
{
    static const char *const names[] = {"__weft_header_u32", "__weft_header_u64", "__weft_image_u32",
                                        "__weft_image_u64"};
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        LLVMValueRef primitive = LLVMGetNamedFunction(job->ir, names[index]);
        if (!primitive)
            continue;
        FOR_EACH_USE (use, primitive) {
            LLVMValueRef call = LLVMGetUser(use);
            LLVMPositionBuilderBefore(builder, call);
            ir_replace(call, read_field(builder, call));
        }
        LLVMDeleteFunction(primitive);
    }
    LLVMDisposeBuilder(builder);
}

static void resolve_scratch(struct job *job)
{
    LLVMValueRef primitive = LLVMGetNamedFunction(job->ir, "__weft_group_scratch");
    if (!primitive)
        return;

    uint64_t slots = divide_up(block_group_size_bound(job), job_sub_group_size(job)) + 1;
    LLVMTypeRef type = LLVMArrayType2(LLVMInt64TypeInContext(job->context), slots);
    LLVMValueRef scratch = LLVMAddGlobalInAddressSpace(job->ir, type, "weft_group_scratch", SPACE_LOCAL);
    LLVMSetInitializer(scratch, LLVMGetUndef(type));
    LLVMSetLinkage(scratch, LLVMInternalLinkage);
    LLVMSetAlignment(scratch, sizeof(uint64_t));
    FOR_EACH_USE (use, primitive)
        ir_replace(LLVMGetUser(use), scratch);
    LLVMDeleteFunction(primitive);
}

void pass_resolve_primitives(struct job *job)
{
    resolve_fields(job);
    resolve_scratch(job);
}
