/* Takes a kernel from portable IR to PTX text: the order of the passes of this target. */
#include "compiler/ir/llvm_ext.h"
#include "compiler/passes/reducible.h"
#include "compiler/pipeline/explain.h"
#include "compiler/targets/gpu/gpu.h"
#include "compiler/targets/nvptx/budget.h"
#include "compiler/targets/nvptx/nvptx.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <string.h>

enum { MOST_REASSOCIATED_INSTRUCTIONS = 750 };

static const char triple[] = "nvptx64-nvidia-cuda";

static void retarget(struct job *job)
{
    job->machine = LLVMCreateTargetMachine(LLVMGetTargetFromName("nvptx64"), triple, job->target->processor,
                                           job->target->processor_features, LLVMCodeGenLevelAggressive,
                                           LLVMRelocDefault, LLVMCodeModelDefault);
    LLVMSetTargetMachineAsmVerbosity(job->machine, false);
    LLVMSetTarget(job->ir, triple);
}

/* Moves the prepared body to gpu->item, a function that also receives the global ids. */
static void create_item_function(struct nvptx *gpu, LLVMValueRef prepared)
{
    struct job *job = gpu->job;
    LLVMTypeRef parameters[] = {LLVMTypeOf(LLVMGetParam(prepared, 0)), gpu->i64, gpu->i64, gpu->i64};
    gpu->item = LLVMAddFunction(job->ir, "weft_item",
                                LLVMFunctionType(LLVMVoidTypeInContext(job->context), parameters, 4, false));
    gpu->block = LLVMGetParam(gpu->item, 0);
    LLVMSetLinkage(gpu->item, LLVMInternalLinkage);
    ir_add_attribute(gpu->item, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    ir_add_attribute(gpu->item, LLVMAttributeFunctionIndex, "convergent", 0);
    FOR_EACH_BLOCK (block, prepared) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(gpu->item, block);
    }
    LLVMReplaceAllUsesWith(LLVMGetParam(prepared, 0), gpu->block);
    LLVMDeleteFunction(prepared);
}

/* Refuses the intrinsics that Clang's __builtin_sinf and its like become, on which the back end would fail
 * with no useful message. */
static bool check_intrinsics(const struct job *job)
{
    static const char *const missing[] = {
        "sin", "cos",  "tan",   "asin", "acos", "atan",  "atan2", "sinh", "cosh",  "tanh",  "sincos",
        "exp", "exp2", "exp10", "log",  "log2", "log10", "pow",   "powi", "ldexp", "frexp", "modf"};
    FOR_EACH_FUNCTION (function, job->ir) {
        if (!ir_name_starts(function, "llvm.") || !LLVMGetFirstUse(function))
            continue;
        const char *name = ir_name(function) + strlen("llvm.");
        for (size_t i = 0; i < COUNT_OF(missing); i++)
            if (!strncmp(name, missing[i], strlen(missing[i])) && name[strlen(missing[i])] == '.') {
                bytes_print(job->log, "error: __builtin_%s is not available on the GPU; call %s instead\n",
                            missing[i], missing[i]);
                return false;
            }
    }
    return true;
}

static void lower(struct nvptx *gpu, LLVMValueRef prepared)
{
    create_item_function(gpu, prepared);
    nvptx_approximate(gpu);
    nvptx_hide_approximated_operands(gpu);
    gpu_bind_constants(gpu->job, gpu->item);
    nvptx_lower_constant_space(gpu);
    gpu_describe_pointers(gpu->job, gpu->item);
    gpu_limit_alignments(gpu->job);
    nvptx_place_local_memory(gpu);
    nvptx_order_atomics(gpu);
    nvptx_lower_matrices(gpu);
    nvptx_lower_async_copies(gpu);
    nvptx_coarsen(gpu);
    nvptx_lower_primitives(gpu);
    nvptx_lower_sub_groups(gpu);
    nvptx_build_entry(gpu);
}

/* Tells whether an instruction may wait for other work-items, or depend on which of them run with it. */
static bool involves_other_work_items(LLVMValueRef instruction)
{
    if (ir_accessed_pointer(instruction))
        return LLVMIsAtomic(instruction) || LLVMGetVolatile(instruction);
    if (!LLVMIsACallInst(instruction))
        return LLVMIsAFenceInst(instruction);
    LLVMValueRef callee = ir_callee(instruction);
    return !callee || (LLVMIsDeclaration(callee) && !LLVMIsAMemIntrinsic(instruction) &&
                       !ir_name_starts(callee, "llvm.lifetime.") && !ir_name_starts(callee, "llvm.assume") &&
                       !ir_has_attribute(callee, LLVMAttributeFunctionIndex, "speculatable"));
}

/* Giving loops one entry makes the code grow with the square of their entries. Where those are many, it is
 * therefore done only for work-items that interact, which might otherwise hang. */
static bool needs_reducible_loops(struct job *job)
{
    if (making_reducible_is_affordable(job))
        return true;
    FOR_EACH_FUNCTION (function, job->ir)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTRUCTION (instruction, block)
                if (involves_other_work_items(instruction))
                    return true;
    return false;
}

static void note_loop(const struct llvm_ext_loop *loop, void *facts)
{
    (void)loop;
    ((struct nvptx_facts *)facts)->has_loop = true;
}

static bool transform(struct nvptx *gpu, LLVMValueRef prepared)
{
    struct job *job = gpu->job;
    lower(gpu, prepared);
    if (!ir_checkpoint(job->ir, job->kernel->name, "lowered", job->log) || !gpu_optimize(job) ||
        (needs_reducible_loops(job) && !make_reducible(job)))
        return false;
    nvptx_lower_opaque_values(gpu);
    nvptx_distribute_products(gpu);
    nvptx_widen_conversions(gpu);
    nvptx_widen_products(gpu);
    nvptx_make_locks_fair(gpu);
    nvptx_form_reductions(gpu);
    nvptx_expose_polling(gpu);
    if (!nvptx_reconverge(gpu) || !gpu_separate_nested_loops(job))
        return false;
    nvptx_keep_loops_apart(gpu);
    nvptx_protect_parameters(gpu);
    nvptx_hide_block_size(gpu);
    return ir_checkpoint(job->ir, job->kernel->name, "optimised", job->log) && check_intrinsics(job);
}

static void finish_text(struct job *job, struct bytes *ptx)
{
    nvptx_patch_ptx(ptx);
    if (job->module->options.flush_denormals)
        nvptx_keep_half_denormals(ptx);
    nvptx_add_prefetches(job, ptx);
}

bool nvptx_generate(struct job *job)
{
    retarget(job);
    LLVMValueRef prepared = gpu_prepare_kernel(job);
    if (!prepared)
        return false;
    LLVMStripModuleDebugInfo(job->ir);

    struct nvptx gpu = {
        .job = job,
        .builder = LLVMCreateBuilderInContext(job->context),
        .layout = LLVMGetModuleDataLayout(job->ir),
        .i8 = LLVMInt8TypeInContext(job->context),
        .i32 = LLVMInt32TypeInContext(job->context),
        .i64 = LLVMInt64TypeInContext(job->context),
    };
    bool is_transformed = transform(&gpu, prepared);
    LLVMDisposeBuilder(gpu.builder);
    if (!is_transformed)
        return false;
    job->code->facts.private_size = nvptx_private_size(job);
    FOR_EACH_FUNCTION (function, job->ir)
        if (!LLVMIsDeclaration(function))
            llvm_ext_visit_loops(function, note_loop, &job->code->facts.target);
    nvptx_skip_costly_passes(job->ir, job_budget(job, MOST_REASSOCIATED_INSTRUCTIONS));
    explain_code(job);
    if (job->explanation)
        finish_text(job, &job->explanation->assembly);
    if (!ir_emit(job->ir, job->machine, LLVMAssemblyFile, &job->code->image, job->log))
        return false;
    finish_text(job, &job->code->image);
    return !job->code->image.failed;
}
