/* Replaces the built-ins' queries of the target's traits by constants, and gives the other primitives the
 * attributes that describe their effects.
 *
 * Expects the built-ins to be linked. It runs before inlining, so that the paths for other targets do not
 * count towards the size of a function. No constant depends on the variant.
 *
 *     %native = call i1 @__weft_has_native_half()
 *     br i1 %native, label %a, label %b      =>      br i1 false, label %a, label %b */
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

/* The sub-group primitives access no memory, but are declared to access inaccessible memory, so that LLVM
 * never merges two calls that are under different branches. */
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

static void answer_traits(struct job *job)
{
    struct target_traits traits = target_traits(job->target);
#define ANSWER(trait) answer(job, "__weft_" #trait, traits.trait)
    ANSWER(has_hardware_transcendentals);
    ANSWER(has_dot4x8);
    ANSWER(has_exponent_instructions);
    ANSWER(rsqrt_estimate_bits);
    ANSWER(has_native_half);
    ANSWER(has_cheap_fmin);
    ANSWER(has_cheap_acq_rel);
    ANSWER(has_32_bit_registers);
    ANSWER(has_matrix_products);
    ANSWER(has_bfloat16_matrix_products);
    ANSWER(has_textures);
    ANSWER(vectorizes_work_items);
#undef ANSWER
    answer(job, "__weft_has_native_approximations",
           traits.has_native_approximations || traits.has_hardware_transcendentals);
    bool is_unchecked = compiler_check_level() == CHECK_NOTHING;
    answer(job, "__weft_has_tile_loads", traits.has_matrix_products && is_unchecked);
    answer(job, "__weft_has_async_copies", traits.has_async_copies && is_unchecked);
    answer(job, "__weft_atomic_add_may_flush", !traits.has_exact_atomic_float_add);
}

void pass_resolve_traits(struct job *job)
{
    answer_traits(job);
    answer(job, "__weft_has_fma", job->target->has_fma);
    answer(job, "__weft_relaxed_math", job->module->options.relaxed_math);
    answer(job, "__weft_sub_group_width", job_sub_group_size(job));
    describe_pure_primitives(job);
    describe_exchanges(job);
}
