/* What each function of an executable reaches, and whether the target can run it. */
#pragma once

#include "base/map.h"
#include "compiler/pipeline/compile_thread.h"

struct call_graph {
    struct compile_thread *thread;
    const struct compiler_target *target;
    LLVMModuleRef ir;
    struct map nodes; /* function or variable to struct call_graph_node */
    unsigned walk;    /* counts the walks over the nodes */
    bool failed;
};

/* Returns false, with the reasons in the log, for what LLVM's back ends would not survive: undefined names,
 * recursion, calls through pointers, and assembly or intrinsics of another target. */
bool call_graph_analyze(struct compile_thread *thread, const struct compiler_target *target, LLVMModuleRef ir,
                        struct call_graph *call_graph);

/* Fills in what a description says of the code that a kernel reaches. False if that is past a limit. */
bool call_graph_describe(struct call_graph *call_graph, LLVMValueRef function,
                         struct kernel_description *kernel);
