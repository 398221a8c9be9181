/* Marks for inlining the functions that take or return a generic pointer, if the kernel stays within a
 * budget. A private variable that such a function can reach has to be in memory, whereas after inlining it
 * can usually be in registers. Drivers inline all calls anyway, but too late to undo that. A kernel that
 * would grow too large by the driver's inlining is refused.
 *
 *     define void @f(ptr %p) noinline    =>    define void @f(ptr %p) alwaysinline */
#include "compiler/targets/vulkan/vulkan.h"

enum { LARGEST_INLINED_KERNEL = 60000 };

static bool is_generic_pointer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind && LLVMGetPointerAddressSpace(type) == SPACE_GENERIC;
}

static bool passes_generic_pointer(LLVMValueRef function)
{
    bool passes = is_generic_pointer(LLVMGetReturnType(LLVMGlobalGetValueType(function)));
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        passes |= is_generic_pointer(LLVMTypeOf(LLVMGetParam(function, i)));
    return passes && !LLVMIsDeclaration(function);
}

static bool is_defined(LLVMValueRef function)
{
    return !LLVMIsDeclaration(function);
}

/* Returns the number of instructions that a function would have after inlining the callees that pass a test,
 * up to COMPILER_MAX_INSTRUCTIONS. The front end's limit on nested calls bounds the recursion. */
static size_t inlined_size(struct map *sizes, LLVMValueRef function, bool (*is_inlined)(LLVMValueRef))
{
    size_t size = (uintptr_t)map_get(sizes, function);
    if (size)
        return size;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTRUCTION (instruction, block) {
            LLVMValueRef callee = ir_callee(instruction);
            size += callee && is_inlined(callee) ? inlined_size(sizes, callee, is_inlined) : 1;
        }
    size = MIN(size, COMPILER_MAX_INSTRUCTIONS);
    map_put(sizes, function, (void *)(uintptr_t)size);
    return size;
}

void vulkan_choose_inlined_calls(struct vulkan *vulkan, LLVMValueRef item)
{
    struct job *job = vulkan->job;
    struct map sizes = {.arena = vulkan->arena}, final_sizes = {.arena = vulkan->arena};
    if (inlined_size(&final_sizes, item, is_defined) == COMPILER_MAX_INSTRUCTIONS)
        vulkan_refuse(vulkan, "has more than %d instructions once it is inlined", COMPILER_MAX_INSTRUCTIONS);

    size_t limit = job_budget(job, LARGEST_INLINED_KERNEL), total = 0;
    FOR_EACH_FUNCTION (function, job->ir)
        if (function == item || !passes_generic_pointer(function))
            total += inlined_size(&sizes, function, passes_generic_pointer);
    if (total >= limit || job->module->options.disable_optimization)
        return;
    FOR_EACH_FUNCTION (function, job->ir)
        if (passes_generic_pointer(function)) {
            ir_remove_attribute(function, LLVMAttributeFunctionIndex, "noinline");
            ir_add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
        }
}
