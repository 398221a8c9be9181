/* Keeps the code from choosing between the addresses of a function's parameters. LLVM 22 turns a choice
 * between two parameters into a load from the chosen one's address, and then loads from the wrong state
 * space. ptxas 13.0 drops such a choice if the parameters are on the stack.
 *
 * Expects optimised code. Afterwards each value that a function other than the kernel receives has a second
 * use, which stops LLVM's transformation. A structure whose address the program itself chooses is copied.
 *
 *     select %c, %a, %b      =>      call @llvm.fake.use(%a);  call @llvm.fake.use(%b);  select %c, %a, %b */
#include "compiler/targets/nvptx/nvptx.h"

static void add_use(struct nvptx *gpu, LLVMValueRef value, LLVMValueRef before)
{
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    if (kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind) {
        LLVMPositionBuilderBefore(gpu->builder, before);
        ir_call_intrinsic(gpu->builder, "llvm.fake.use", NULL, 0, &value, 1);
        return;
    }
    FOR_EACH_USE (use, value)
        if (LLVMIsAExtractValueInst(LLVMGetUser(use)))
            add_use(gpu, LLVMGetUser(use), LLVMGetNextInstruction(LLVMGetUser(use)));
}

/* Adds a use to each load through `pointer`. Returns whether the pointer is one of a choice. */
static bool add_uses_to_loads(struct nvptx *gpu, LLVMValueRef pointer)
{
    bool is_chosen = false;
    FOR_EACH_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsALoadInst(user))
            add_use(gpu, user, LLVMGetNextInstruction(user));
        else if (LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user))
            is_chosen |= add_uses_to_loads(gpu, user);
        else
            is_chosen |= LLVMIsASelectInst(user) || LLVMIsAPHINode(user);
    }
    return is_chosen;
}

/* The copy is volatile, so that the back end's own passes do not undo it. */
static void copy_structure(struct nvptx *gpu, LLVMValueRef function, LLVMValueRef parameter, LLVMTypeRef type,
                           unsigned alignment)
{
    LLVMPositionBuilderBefore(gpu->builder, ir_body_start(function));
    LLVMValueRef copy = LLVMBuildAlloca(gpu->builder, type, "");
    LLVMSetAlignment(copy, alignment);
    LLVMReplaceAllUsesWith(parameter, copy);
    LLVMValueRef size = LLVMConstInt(gpu->i64, LLVMABISizeOfType(gpu->layout, type), false);
    LLVMValueRef call = LLVMBuildMemCpy(gpu->builder, copy, alignment, parameter, alignment, size);
    LLVMSetOperand(call, 3, LLVMConstAllOnes(LLVMInt1TypeInContext(gpu->job->context)));
}

static void protect_parameter(struct nvptx *gpu, LLVMValueRef function, unsigned index)
{
    LLVMValueRef parameter = LLVMGetParam(function, index);
    LLVMAttributeRef by_value = LLVMGetEnumAttributeAtIndex(function, index + 1, ir_attribute_kind("byval"));
    if (!by_value) {
        add_use(gpu, parameter, ir_body_start(function));
    } else if (add_uses_to_loads(gpu, parameter)) {
        LLVMTypeRef type = LLVMGetTypeAttributeValue(by_value);
        LLVMAttributeRef align = LLVMGetEnumAttributeAtIndex(function, index + 1, ir_attribute_kind("align"));
        copy_structure(gpu, function, parameter, type,
                       align ? LLVMGetEnumAttributeValue(align) : LLVMABIAlignmentOfType(gpu->layout, type));
    }
}

void nvptx_protect_parameters(struct nvptx *gpu)
{
    FOR_EACH_FUNCTION (function, gpu->job->ir)
        if (!LLVMIsDeclaration(function) && LLVMGetFunctionCallConv(function) != LLVMPTXKernelCallConv)
            for (unsigned i = 0; i < LLVMCountParams(function); i++)
                if (LLVMGetFirstUse(LLVMGetParam(function, i)))
                    protect_parameter(gpu, function, i);
}
