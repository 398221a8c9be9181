/* What each function of an executable reaches, and whether the target can run it. */
#pragma once

#include "base/map.h"
#include "compiler/task.h"

struct reach {
    struct task *task;
    const struct compiler_target *target;
    LLVMModuleRef ir;
    struct map nodes; /* function or variable to struct reach_node */
    unsigned walk;    /* counts the walks over the nodes */
    bool failed;
};

/* Returns false, with the reasons in the log, for what LLVM's back ends would not survive: undefined names,
 * recursion, calls through pointers, and assembly or intrinsics of another target. */
bool reach_analyze(struct task *task, const struct compiler_target *target, LLVMModuleRef ir,
                   struct reach *reach);

/* Fills in what a description says of the code that a kernel reaches. False if that is past a limit. */
bool reach_describe(struct reach *reach, LLVMValueRef function, struct kernel_description *kernel);
