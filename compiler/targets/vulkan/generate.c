/* Takes a kernel from portable IR to SPIR-V: the order of the passes of this target. */
#include "compiler/passes/reducible.h"
#include "compiler/targets/gpu/gpu.h"
#include "compiler/targets/vulkan/processor.h"
#include "compiler/targets/vulkan/vulkan.h"

#include <llvm-c/DebugInfo.h>

static bool run(const struct vulkan *vulkan, const char *pipeline)
{
    const struct job *job = vulkan->job;
    return !vulkan->has_failed && ir_run_passes(job->ir, job->machine, pipeline, job->log);
}

static bool checkpoint(const struct vulkan *vulkan, const char *stage)
{
    const struct job *job = vulkan->job;
    return !vulkan->has_failed && ir_checkpoint(job->ir, job->kernel->name, stage, job->log);
}

static bool optimize(struct vulkan *vulkan, LLVMValueRef item)
{
    struct job *job = vulkan->job;
    if (!vulkan_define_arithmetic(vulkan, item))
        return false;
    gpu_bind_constants(job, item);
    gpu_describe_pointers(job, item);
    gpu_limit_alignments(job);
    vulkan_choose_inlined_calls(vulkan, item);
    vulkan_build_entry(vulkan, item);
    if (!run(vulkan, "always-inline,globaldce"))
        return false;
    vulkan_read_header(vulkan);
    return checkpoint(vulkan, "lowered") && gpu_optimize(job) && make_reducible(job) &&
           gpu_separate_nested_loops(job) && vulkan_schedule_spin_loops(vulkan) &&
           checkpoint(vulkan, "optimised");
}

static bool lower_memory(struct vulkan *vulkan)
{
    vulkan_lower_opaque_values(vulkan);
    vulkan_expand_copies(vulkan);
    vulkan_expand_reductions(vulkan);
    if (!vulkan_merge_accesses(vulkan) ||
        !run(vulkan, "function(lower-constant-intrinsics,scalarizer,unreachableblockelim,adce),globaldce"))
        return false;
    vulkan_place_constants(vulkan);
    vulkan_push_arguments(vulkan);
    vulkan_resolve_generic_pointers(vulkan);
    vulkan_lower_atomics(vulkan);
    vulkan_lower_barriers(vulkan);
    vulkan_keep_loops_apart(vulkan);
    vulkan_lower_sub_groups(vulkan);
    vulkan_place_variables(vulkan);
    if (vulkan->has_failed)
        return false;
    vulkan_split_accesses(vulkan);
    vulkan_store_to_chosen_elements(vulkan);
    return checkpoint(vulkan, "placed");
}

/* Rewrites an instruction, and then the instructions that replace it. */
static void legalize_instruction(struct vulkan *vulkan, LLVMValueRef instruction)
{
    LLVMValueRef previous = LLVMGetPreviousInstruction(instruction),
                 end = LLVMGetNextInstruction(instruction);
    LLVMValueRef replacement = vulkan_legalize_sign(vulkan, instruction);
    replacement = replacement ? replacement : vulkan_legalize_half(vulkan, instruction);
    replacement = replacement ? replacement : vulkan_expand_intrinsic(vulkan, instruction);
    replacement = replacement ? replacement : vulkan_legalize_integer(vulkan, instruction);
    if (!replacement)
        return;
    if (replacement != instruction)
        LLVMReplaceAllUsesWith(instruction, replacement);
    LLVMInstructionEraseFromParent(instruction);

    LLVMValueRef added =
        previous ? LLVMGetNextInstruction(previous) : LLVMGetFirstInstruction(LLVMGetInstructionParent(end));
    for (LLVMValueRef next; added != end; added = next) {
        next = LLVMGetNextInstruction(added);
        LLVMPositionBuilderBefore(vulkan->builder, added);
        legalize_instruction(vulkan, added);
    }
}

static bool legalize(struct vulkan *vulkan)
{
    if (!run(vulkan, "require<libcall-lowering-info>,function(scalarizer,expand-ir-insts,lower-switch,adce)"))
        return false;
    vulkan_visit(vulkan, legalize_instruction);
    return run(vulkan, "function(unreachableblockelim,early-cse,adce)") && make_reducible(vulkan->job) &&
           checkpoint(vulkan, "legal");
}

static void append_constants(const struct vulkan *vulkan)
{
    struct bytes *image = &vulkan->job->code->image;
    vulkan->facts->module_size = image->size;
    if (vulkan->facts->constants_size)
        bytes_append(image, vulkan->constants.data, vulkan->facts->constants_size);
    for (size_t i = 0; i < vulkan->constants.addresses.count; i++)
        bytes_append(image, &vulkan->constants.addresses.items[i], sizeof(uint32_t));
}

bool vulkan_generate(struct job *job)
{
    job->machine = gpu_create_cost_model();
    LLVMValueRef item = gpu_prepare_kernel(job);
    if (!item)
        return false;
    LLVMStripModuleDebugInfo(job->ir);

    struct vulkan vulkan = {
        .job = job,
        .arena = &job->arena,
        .processor = vulkan_processor_of(job->target),
        .facts = (struct vulkan_facts *)&job->code->facts.target,
        .builder = LLVMCreateBuilderInContext(job->context),
        .layout = LLVMGetModuleDataLayout(job->ir),
        .i1 = LLVMInt1TypeInContext(job->context),
        .i8 = LLVMInt8TypeInContext(job->context),
        .i16 = LLVMInt16TypeInContext(job->context),
        .i32 = LLVMInt32TypeInContext(job->context),
        .i64 = LLVMInt64TypeInContext(job->context),
        .f32 = LLVMFloatTypeInContext(job->context),
        .array_of_access.arena = &job->arena,
        .offsets.arena = &job->arena,
    };
    bool is_legal = optimize(&vulkan, item) && lower_memory(&vulkan) && legalize(&vulkan);
    if (is_legal) {
        vulkan_emit(&vulkan);
        append_constants(&vulkan);
    }
    LLVMDisposeBuilder(vulkan.builder);
    if (!is_legal || vulkan.has_failed || job->code->image.failed)
        return false;
    vulkan_show_code(&vulkan);
    return true;
}
