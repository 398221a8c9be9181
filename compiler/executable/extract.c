/* Extracts one kernel from an executable. LLVM's linker does the work: it loads from a lazy module only the
 * bodies that are needed, so the cost does not grow with the rest of the program. */
#include "compiler/executable/executable.h"

#include "compiler/ir/ir.h"

#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>

/* Replaces each call of __program_globals() by a read of the launch header. Executables keep the call so that
 * program binaries do not depend on the header's layout. */
static void read_globals_from_header(LLVMModuleRef ir)
{
    static const char name[] = "__weft_header_u64";
    LLVMValueRef placeholder = LLVMGetNamedFunction(ir, GLOBALS_FUNCTION_NAME);
    if (!placeholder)
        return;
    LLVMContextRef context = LLVMGetModuleContext(ir);
    LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
    LLVMTypeRef type = LLVMFunctionType(LLVMInt64TypeInContext(context), &i32, 1, false);
    LLVMValueRef field = LLVMGetNamedFunction(ir, name);
    if (!field) {
        field = LLVMAddFunction(ir, name, type);
        ir_add_attribute(field, LLVMAttributeFunctionIndex, "memory", 0);
        ir_add_attribute(field, LLVMAttributeFunctionIndex, "nounwind", 0);
        ir_add_attribute(field, LLVMAttributeFunctionIndex, "willreturn", 0);
    }

    LLVMValueRef offset = LLVMConstInt(i32, offsetof(struct launch_header, globals), false);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    FOR_EACH_USE (use, placeholder) {
        LLVMValueRef call = LLVMGetUser(use);
        LLVMPositionBuilderBefore(builder, call);
        ir_replace(call, LLVMBuildCall2(builder, type, field, &offset, 1, ""));
    }
    LLVMDisposeBuilder(builder);
    LLVMDeleteFunction(placeholder);
}

LLVMModuleRef executable_extract(LLVMModuleRef whole, const char *symbol)
{
    LLVMValueRef kernel = LLVMGetNamedFunction(whole, symbol);
    FOR_EACH_FUNCTION (function, whole)
        if (function != kernel && !LLVMIsDeclaration(function))
            LLVMSetLinkage(function, LLVMInternalLinkage);

    LLVMModuleRef ir = LLVMModuleCreateWithNameInContext("kernel", LLVMGetModuleContext(whole));
    LLVMSetTarget(ir, LLVMGetTarget(whole));
    LLVMSetDataLayout(ir, LLVMGetDataLayoutStr(whole));
    if (!kernel || LLVMLinkModules2(ir, whole))
        return NULL;
    read_globals_from_header(ir);
    return ir;
}
