/* Takes a kernel from portable IR, through the vectoriser, to an object file for any CPU. */
#include "compiler/targets/cpu/generate.h"

#include "compiler/passes/opaque_values.h"
#include "compiler/passes/prepare.h"
#include "compiler/pipeline/explain.h"
#include "compiler/targets/cpu/budget.h"
#include "compiler/targets/cpu/cpu.h"
#include "compiler/targets/cpu/stack_size.h"
#include "compiler/targets/cpu/target_machine.h"

/* Gives the IR the CPU's triple and data layout. */
static void retarget(struct job *job, const struct cpu_isa *isa)
{
    LLVMSetTarget(job->ir, isa->triple);
    LLVMTargetDataRef data = LLVMCreateTargetDataLayout(job->machine);
    LLVMSetModuleDataLayout(job->ir, data);
    LLVMDisposeTargetData(data);
}

static bool generate_object(struct job *job, const struct cpu_isa *isa)
{
    retarget(job, isa);
    LLVMValueRef kernel = prepare_kernel(job);
    if (!kernel || !simd_compile(job, kernel, isa->describe_machine(job->target)))
        return false;
    opaque_values_lower_to_intrinsics(job);
    isa->lower(job);
    if (!job->module->options.debug) {
        target_machine_return(job);
        target_machine_take(job, isa, cpu_code_generator_level(job));
        cpu_split_long_blocks(job);
    }
    if (!ir_checkpoint(job->ir, job->kernel->name, "lowered", job->log))
        return false;
    explain_code(job);
    return cpu_emit_and_measure_stack(job);
}

bool cpu_generate(struct job *job, const struct cpu_isa *isa)
{
    target_machine_take(job, isa,
                        job->module->options.debug ? LLVMCodeGenLevelNone : LLVMCodeGenLevelDefault);
    bool is_done = generate_object(job, isa);
    target_machine_return(job);
    return is_done;
}

enum compiler_status cpu_check_code(const struct compiler_target *target, const struct kernel_code *code,
                                    const char *kernel_name, struct bytes *log)
{
    struct jit_code *loaded = NULL;
    enum compiler_status status = jit_load(target, code, kernel_name, &loaded, log);
    if (loaded)
        jit_unload(loaded);
    return status;
}
