/* One kernel variant on its way from portable IR to code: the state that the passes and the targets share. */
#pragma once

#include "base/arena.h"
#include "compiler/compiler.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

/* compiler_generate owns all of a job: it runs the job on a compile thread and frees it. Any error that
 * LLVM reports meanwhile, fatal or not, goes to the log and fails the job.
 *
 * The target sets `machine` if it has an LLVM back end, retargets `ir`, calls prepare_kernel and fills
 * `code`. In `ir` only kernel->symbol is external, and the program's own functions and variables are named
 * __user_*. */
struct job {
    const struct compiler_target *target;
    const struct module_description *module;
    const struct kernel_description *kernel;
    const struct specialization *specialization;
    LLVMContextRef context;
    LLVMModuleRef ir; /* the kernel and what it reaches, without built-ins; program-scope variables lowered */
    LLVMTargetMachineRef machine; /* made by the target */
    struct arena arena;           /* abandons the job if memory runs out */
    struct bytes *log;
    struct kernel_code *code;
    struct explanation *explanation; /* NULL, unless the job comes from compiler_explain */
};

static inline uint32_t job_sub_group_size(const struct job *job)
{
    return kernel_sub_group_size(job->kernel, job->target);
}

/* Scales a budget that keeps compile time in proportion to the code's size. A hot variant is compiled in the
 * background, and may spend more. */
static inline size_t job_budget(const struct job *job, size_t usual)
{
    return job->specialization->hot ? 4 * usual : usual;
}
