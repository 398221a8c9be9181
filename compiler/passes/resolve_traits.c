/* Answers the built-ins' questions about the target, and tells LLVM what the other primitives can do.
 *
 * Runs before inlining, so that paths meant for other targets count for nothing. No answer depends on the
 * variant.
 *
 *     %gpu = call i1 @__weft_on_gpu()
 *     br i1 %gpu, label %a, label %b      =>      br i1 false, label %a, label %b */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"

/* Values of the `memory` attribute. */
enum { MEMORY_NONE = 0, MEMORY_INACCESSIBLE = 3 << 2 };

static void answer(struct job *job, const char *name, uint64_t value)
{
    LLVMValueRef trait = LLVMGetNamedFunction(job->ir, name);
    if (!trait)
        return;
    FOR_EACH_USE (use, trait)
        ir_replace(LLVMGetUser(use), LLVMConstInt(LLVMTypeOf(LLVMGetUser(use)), value, false));
    LLVMDeleteFunction(trait);
}

static void add(LLVMValueRef function, const char *attribute)
{
    ir_add_attribute(function, LLVMAttributeFunctionIndex, attribute, 0);
}

static void describe_pure_primitives(struct job *job)
{
    FOR_EACH_FUNCTION (function, job->ir) {
        LLVMAttributeRef memory =
            LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, ir_attribute_kind("memory"));
        if (!LLVMIsDeclaration(function) || !ir_name_starts(function, "__weft_") || !memory ||
            LLVMGetEnumAttributeValue(memory) != MEMORY_NONE)
            continue;
        ir_remove_attribute(function, LLVMAttributeFunctionIndex, "convergent");
        add(function, "speculatable");
        add(function, "nosync");
    }
}

/* These touch no memory, but two calls under different branches must never be taken for one. */
static void describe_exchanges(struct job *job)
{
    static const char *const names[] = {"__weft_active_lanes", "__weft_ballot", "__weft_shuffle"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        LLVMValueRef function = LLVMGetNamedFunction(job->ir, names[index]);
        if (!function)
            continue;
        ir_add_attribute(function, LLVMAttributeFunctionIndex, "memory", MEMORY_INACCESSIBLE);
        add(function, "willreturn");
    }
}

void pass_resolve_traits(struct job *job)
{
    answer(job, "__weft_on_gpu", !job->target->isa->runs_group_on_one_thread);
    answer(job, "__weft_has_fma", job->target->has_fma);
    answer(job, "__weft_has_each", target_traits(job->target).has_exponent_instructions);
    answer(job, "__weft_relaxed_math", job->module->options.relaxed_math);
    answer(job, "__weft_sub_group_width", job->target->sub_group_size);
    describe_pure_primitives(job);
    describe_exchanges(job);
}
