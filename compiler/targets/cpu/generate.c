/* The CPU target: takes a kernel from portable IR, through the vectoriser, to an x86-64 object file. */
#include "compiler/passes/opaque_values.h"
#include "compiler/passes/prepare.h"
#include "compiler/pipeline/explain.h"
#include "compiler/simd/simd.h"
#include "compiler/targets/x86/host.h"
#include "compiler/targets/x86/intrinsics.h"

#include <string.h>

static const char triple[] = "x86_64-unknown-linux-gnu";

static void retarget(struct job *job)
{
    host_register_target();
    LLVMCodeGenOptLevel level = job->module->options.debug ? LLVMCodeGenLevelNone : LLVMCodeGenLevelDefault;
    job->machine =
        LLVMCreateTargetMachine(LLVMGetTargetFromName("x86-64"), triple, job->target->processor,
                                job->target->processor_features, level, LLVMRelocPIC, LLVMCodeModelSmall);
    LLVMSetTargetMachineAsmVerbosity(job->machine, false);
    LLVMSetTarget(job->ir, triple);
    LLVMTargetDataRef data = LLVMCreateTargetDataLayout(job->machine);
    LLVMSetModuleDataLayout(job->ir, data);
    LLVMDisposeTargetData(data);
}

static struct simd_machine describe_machine(const struct compiler_target *target)
{
    unsigned vector_bits = target->vector_bits;
    return (struct simd_machine){.vector_bits = vector_bits,
                                 .registers = vector_bits == 512 ? 32 : 16,
                                 .has_mask_registers = vector_bits == 512,
                                 .has_masked_access = vector_bits >= 256,
                                 .has_gathers = vector_bits >= 256,
                                 .converts_longs = vector_bits == 512,
                                 .stream_fence = "llvm.x86.sse.sfence",
                                 .scatters_are_fast =
                                     strncmp(target->processor, "znver", strlen("znver")) != 0};
}

bool target_cpu_generate(struct job *job)
{
    retarget(job);
    LLVMValueRef kernel = prepare_kernel(job);
    if (!kernel || !simd_compile(job, kernel, describe_machine(job->target)))
        return false;
    opaque_values_lower_to_intrinsics(job);
    cpu_lower_each(job);
    explain_code(job);
    return ir_emit(job->ir, job->machine, LLVMObjectFile, &job->code->image, job->log);
}
