/* Gives all functions the same linkage and conventions, whichever front end or library they came from.
 *
 * Expects a linked module. Afterwards every definition is internal, no function names a processor or has
 * optnone, and no parameter is byval. No parameter is noalias either, because that would let LLVM move
 * accesses across the barriers in a function.
 *
 *     define void @f(ptr byval(%S) %s) optnone      define internal void @f(ptr %s)
 *                                              =>     %copy = alloca %S
 *                                                     call void @llvm.memcpy(ptr %copy, ptr %s, ...) */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"

#include <llvm-c/Comdat.h>
#include <string.h>

static void copy_parameter(struct arena *arena, LLVMBuilderRef builder, LLVMValueRef function, unsigned index,
                           LLVMTypeRef type)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
    LLVMValueRef parameter = LLVMGetParam(function, index);
    LLVMAttributeRef stated = LLVMGetEnumAttributeAtIndex(function, index + 1, ir_attribute_kind("align"));
    unsigned alignment =
        stated ? (unsigned)LLVMGetEnumAttributeValue(stated) : LLVMABIAlignmentOfType(layout, type);

    LLVMPositionBuilderBeforeInstrAndDbgRecords(builder,
                                                LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMValueRef copy = LLVMBuildAlloca(builder, type, arena_print(arena, "%s.copy", ir_name(parameter)));
    LLVMSetAlignment(copy, alignment);
    LLVMReplaceAllUsesWith(parameter, copy);

    /* The copy goes after all allocas, because the inliner treats only the leading ones as static. */
    LLVMPositionBuilderBefore(builder, ir_body_start(function));
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMValueRef size = LLVMConstInt(LLVMInt64TypeInContext(LLVMGetTypeContext(type)),
                                     LLVMABISizeOfType(layout, type), false);
    LLVMBuildMemCpy(builder, copy, alignment, parameter, alignment, size);
}

static void clean_parameters(struct arena *arena, LLVMBuilderRef builder, LLVMValueRef function)
{
    unsigned byval = ir_attribute_kind("byval"), noalias = ir_attribute_kind("noalias");
    for (unsigned index = 0; index < LLVMCountParams(function); index++) {
        LLVMRemoveEnumAttributeAtIndex(function, index + 1, noalias);
        LLVMAttributeRef by_value = LLVMGetEnumAttributeAtIndex(function, index + 1, byval);
        if (!by_value)
            continue;

        copy_parameter(arena, builder, function, index, LLVMGetTypeAttributeValue(by_value));
        LLVMRemoveEnumAttributeAtIndex(function, index + 1, byval);
        ir_remove_attribute(function, index + 1, "readnone");
        ir_remove_attribute(function, index + 1, "writeonly");
        ir_remove_attribute(function, LLVMAttributeFunctionIndex, "memory");
        FOR_EACH_USE (use, function) {
            LLVMValueRef call = LLVMGetUser(use);
            if (ir_callee(call) != function)
                continue;
            LLVMRemoveCallSiteEnumAttribute(call, index + 1, byval);
            LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, ir_attribute_kind("memory"));
            LLVMSetTailCall(call, false);
        }
    }
}

static void clean_attributes(LLVMValueRef function)
{
    static const char *const names[] = {"target-cpu", "target-features", "tune-cpu",
                                        "min-legal-vector-width"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, names[index],
                                         (unsigned)strlen(names[index]));
    ir_remove_attribute(function, LLVMAttributeFunctionIndex, "optnone");

    /* Clang marks every call as convergent. The callee's own attribute is more precise. */
    unsigned convergent = ir_attribute_kind("convergent");
    FOR_EACH_USE (use, function)
        if (ir_callee(LLVMGetUser(use)) == function)
            LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), LLVMAttributeFunctionIndex, convergent);
}

static void make_internal(LLVMValueRef global)
{
    if (LLVMIsDeclaration(global) || ir_name_starts(global, "llvm."))
        return;
    LLVMSetVisibility(global, LLVMDefaultVisibility);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetComdat(global, NULL);
}

void pass_clean_functions(struct job *job)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    FOR_EACH_FUNCTION (function, job->ir) {
        clean_attributes(function);
        make_internal(function);
        if (!LLVMIsDeclaration(function))
            clean_parameters(&job->arena, builder, function);
    }
    LLVMDisposeBuilder(builder);

    FOR_EACH_VARIABLE (global, job->ir)
        make_internal(global);
}
