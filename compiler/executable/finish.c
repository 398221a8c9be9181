/* Turns a linked program into an executable, in the form that executable.h describes.
 *
 * Expects the output of a front end or of the linker. Finds the kernels, and gives every definition a prefix,
 * so that none collides with a built-in function or with the C library.
 *
 *     define <kernel> void @k() { call @__clang_ocl_kern_imp_k() }
 *     define void @__clang_ocl_kern_imp_k() { call @memcpy() }     =>   define void @__kernel_k() {
 *     define i32 @memcpy()                                                  call @__user_memcpy() } */
#include "compiler/executable/executable.h"

#include "compiler/ir/ir.h"

#include <string.h>

struct kernel {
    const char *name;
    LLVMValueRef body;
};

static void make_plain_function(LLVMValueRef function)
{
    LLVMSetFunctionCallConv(function, LLVMCCallConv);
    FOR_EACH_USE (use, function)
        if (ir_callee(LLVMGetUser(use)) == function)
            LLVMSetInstructionCallConv(LLVMGetUser(use), LLVMCCallConv);
}

/* Creates a function that calls the constructors of the program-scope objects of C++ for OpenCL. */
static LLVMValueRef create_initializer(LLVMModuleRef ir)
{
    LLVMContextRef context = LLVMGetModuleContext(ir);
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false);
    LLVMValueRef initializer = LLVMAddFunction(ir, "", type);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, initializer, ""));

    LLVMValueRef list = LLVMGetNamedGlobal(ir, "llvm.global_ctors");
    LLVMValueRef entries = list ? LLVMGetInitializer(list) : NULL;
    for (int i = 0; entries && i < LLVMGetNumOperands(entries); i++) {
        LLVMValueRef constructor = LLVMGetOperand(LLVMGetOperand(entries, i), 1);
        make_plain_function(constructor);
        LLVMBuildCall2(builder, type, constructor, NULL, 0, "");
    }
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
    return initializer;
}

static bool is_kernel(LLVMValueRef function)
{
    return LLVMGetFunctionCallConv(function) == PORTABLE_KERNEL_CONVENTION && !LLVMIsDeclaration(function) &&
           ir_function_metadata(function, "kernel_arg_addr_space");
}

/* Returns a kernel's name and body. Clang emits each kernel as a stub that calls the body. The body itself
 * becomes the kernel, because inlining it into the stub would copy structure arguments byte by byte. */
static struct kernel find_body(struct arena *arena, LLVMValueRef stub)
{
    static const char uniform[] = "uniform-work-group-size";
    const char *name = arena_print(arena, "%s", ir_name(stub));
    /* In C++ the body's name is mangled, so only a part of it is matched. A kernel from SPIR-V has no such
     * callee, and is its own body. */
    LLVMValueRef body = stub;
    FOR_EACH_INSTRUCTION (instruction, LLVMGetEntryBasicBlock(stub)) {
        LLVMValueRef callee = ir_callee(instruction);
        if (callee && !LLVMIsDeclaration(callee) && strstr(ir_name(callee), "__clang_ocl_kern_imp_"))
            body = callee;
    }

    LLVMAttributeRef attribute =
        LLVMGetStringAttributeAtIndex(stub, LLVMAttributeFunctionIndex, uniform, strlen(uniform));
    if (attribute)
        LLVMAddAttributeAtIndex(body, LLVMAttributeFunctionIndex, attribute);
    ir_remove_attribute(body, LLVMAttributeFunctionIndex, "optnone");
    ir_remove_attribute(body, LLVMAttributeFunctionIndex, "noinline");
    return (struct kernel){name, body};
}

static void set_name(struct arena *arena, LLVMValueRef value, const char *prefix, const char *name)
{
    const char *whole = arena_print(arena, "%s%s", prefix, name);
    LLVMSetValueName2(value, whole, strlen(whole));
}

static void internalize(struct arena *arena, LLVMValueRef value)
{
    if (LLVMIsDeclaration(value))
        return;
    LLVMSetVisibility(value, LLVMDefaultVisibility);
    LLVMSetLinkage(value, LLVMInternalLinkage);
    LLVMSetSection(value, "");
    set_name(arena, value, USER_PREFIX, ir_name(value));
}

static void internalize_all(struct arena *arena, LLVMModuleRef ir)
{
    IR_FOR_EACH(LLVMValueRef, alias, LLVMGetFirstGlobalAlias(ir), LLVMGetNextGlobalAlias)
    {
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
        LLVMSetLinkage(alias, LLVMInternalLinkage);
    }
    FOR_EACH_VARIABLE (variable, ir) {
        if (ir_name_starts(variable, "llvm.") && !LLVMGetFirstUse(variable))
            LLVMDeleteGlobal(variable);
        else
            internalize(arena, variable);
    }
    FOR_EACH_FUNCTION (function, ir) {
        if (LLVMGetFunctionCallConv(function) == PORTABLE_KERNEL_CONVENTION)
            make_plain_function(function);
        internalize(arena, function);
    }
}

bool executable_finish(struct compile_thread *thread, LLVMModuleRef ir)
{
    LLVMValueRef initializer = create_initializer(ir);
    ARRAY(struct kernel) kernels = {0};
    FOR_EACH_FUNCTION (function, ir)
        if (is_kernel(function))
            ARRAY_PUSH(&thread->arena, kernels, find_body(&thread->arena, function));

    internalize_all(&thread->arena, ir);
    for (size_t i = 0; i < kernels.count; i++) {
        set_name(&thread->arena, kernels.items[i].body, KERNEL_PREFIX, kernels.items[i].name);
        LLVMSetLinkage(kernels.items[i].body, LLVMExternalLinkage);
    }
    set_name(&thread->arena, initializer, "", INITIALIZER_NAME);
    LLVMSetLinkage(initializer, LLVMExternalLinkage);
    executable_lower_library_calls(thread, ir);
    if (!ir_run_passes(ir, NULL, "globaldce", thread->log))
        return false;

    executable_drop_dead_queries(ir);
    executable_lower_globals(thread, ir, initializer);
    if (LLVMIsAReturnInst(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(initializer))))
        LLVMDeleteFunction(initializer);
    return executable_lower_blocks(thread, ir) && ir_checkpoint(ir, "program", "executable", thread->log);
}
