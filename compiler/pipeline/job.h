/* One kernel variant on its way from portable IR to code: the state that the passes and the targets share. */
#pragma once

#include "base/arena.h"
#include "compiler/compiler.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

/* Everything here belongs to compiler_generate, which runs the job on a compiler thread and frees it. An
 * error that LLVM reports meanwhile, fatal or not, goes to the log and fails the job.
 *
 * In `ir` only kernel->symbol is external. The program's own functions and variables are named __user_*. */
struct job {
    const struct compiler_target *target;
    const struct module_description *module;
    const struct kernel_description *kernel;
    const struct specialization *specialization;
    LLVMContextRef context;
    LLVMModuleRef ir; /* the kernel and what it reaches, without built-ins; program-scope variables lowered */
    LLVMTargetMachineRef machine; /* made by the target */
    struct arena arena;           /* has on_failure */
    struct bytes *log;
    struct kernel_code *code;
    struct explanation *explanation; /* NULL, unless the job comes from compiler_explain */
};
