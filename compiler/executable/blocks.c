/* Makes a kernel of each block that the program enqueues.
 *
 * Expects the program's functions to have USER_PREFIX. Afterwards, an enqueue call names its block by number:
 * N + 1 for __block_N. Every other use of a block's address becomes null, which is safe because OpenCL C only
 * ever calls a block directly.
 *
 *     store ptr @invoke, ptr %literal                 store ptr null, ptr %literal
 *     call @__enqueue_*(..., @invoke_kernel)    =>    call @__enqueue_*(..., ptr 1)
 *                                                     define void @__block_0(ptr addrspace(1)) */
#include "compiler/executable/executable.h"

#include "compiler/ir/ir.h"

#include <string.h>

/* Whether a function has the parameters of an enqueued block: a generic pointer to the block literal, and
 * then only pointers to local memory. */
static bool takes_literal_and_local_memory(LLVMValueRef function)
{
    LLVMContextRef context = LLVMGetValueContext(function);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (LLVMTypeOf(LLVMGetParam(function, i)) !=
            LLVMPointerTypeInContext(context, i ? SPACE_LOCAL : SPACE_GENERIC))
            return false;
    return LLVMCountParams(function) && !LLVMIsDeclaration(function);
}

static void create_kernel(struct arena *arena, LLVMValueRef block, uint32_t number)
{
    LLVMContextRef context = LLVMGetValueContext(block);
    unsigned count = LLVMCountParams(block);
    LLVMTypeRef *types = ARENA_NEW(arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMPointerTypeInContext(context, i ? SPACE_LOCAL : SPACE_GLOBAL);
    LLVMValueRef kernel =
        LLVMAddFunction(LLVMGetGlobalParent(block), arena_print(arena, BLOCK_PREFIX "%u", number),
                        LLVMFunctionType(LLVMVoidTypeInContext(context), types, count, false));
    ir_add_attribute(kernel, LLVMAttributeFunctionIndex, "convergent", 0);

    LLVMValueRef *arguments = ARENA_NEW(arena, LLVMValueRef, count);
    LLVMGetParams(kernel, arguments);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, kernel, ""));
    arguments[0] = LLVMBuildAddrSpaceCast(builder, arguments[0], LLVMTypeOf(LLVMGetParam(block, 0)), "");
    LLVMBuildCall2(builder, LLVMGlobalGetValueType(block), block, arguments, count, "");
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
}

static bool is_enqueue(LLVMValueRef user)
{
    LLVMValueRef callee = ir_callee(user);
    return callee && LLVMIsDeclaration(callee) && ir_name_starts(callee, "__enqueue_");
}

static bool is_enqueued(LLVMValueRef function)
{
    FOR_EACH_USE (use, function)
        if (is_enqueue(LLVMGetUser(use)) && ir_callee(LLVMGetUser(use)) != function)
            return true;
    return false;
}

/* Replaces every use of a function other than a direct call. */
static void replace_address(LLVMValueRef function, LLVMValueRef replacement, struct arena *arena)
{
    ARRAY(LLVMValueRef) calls = {0};
    FOR_EACH_USE (use, function)
        if (ir_callee(LLVMGetUser(use)) == function)
            ARRAY_PUSH(arena, calls, LLVMGetUser(use));
    LLVMReplaceAllUsesWith(function, replacement);
    for (size_t i = 0; i < calls.count; i++)
        LLVMSetOperand(calls.items[i], LLVMGetNumOperands(calls.items[i]) - 1, function);
}

bool executable_lower_blocks(struct compile_thread *thread, LLVMModuleRef ir)
{
    uint32_t count = 0;
    bool has_changed = false;
    FOR_EACH_FUNCTION (function, ir) {
        bool is_kernel = is_enqueued(function) && takes_literal_and_local_memory(function);
        if (!is_kernel &&
            !(ir_name_starts(function, USER_PREFIX) && strstr(ir_name(function), "_block_invoke")))
            continue;
        if (is_kernel)
            create_kernel(&thread->arena, function, count++);
        LLVMValueRef number =
            LLVMConstInt(LLVMInt64TypeInContext(thread->context), is_kernel ? count : 0, false);
        replace_address(function, LLVMConstIntToPtr(number, LLVMTypeOf(function)), &thread->arena);
        has_changed = true;
    }
    return !has_changed || ir_run_passes(ir, NULL, "globaldce", thread->log);
}
