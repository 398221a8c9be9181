/* The call graph of an executable. It tells whether the target can run the program, and what the code that
 * each kernel reaches needs. */
#pragma once

#include "base/map.h"
#include "compiler/executable/written_pointers.h"
#include "compiler/pipeline/compile_thread.h"

struct call_graph {
    struct compile_thread *thread;
    const struct compiler_target *target;
    LLVMModuleRef ir;
    struct map nodes; /* Maps a function or a variable to its struct call_graph_node. */
    unsigned walk;    /* The number of the current traversal, from 1. */
    struct written_pointers written_pointers;
    bool failed;
};

/* Builds the graph. Returns false, with the reasons in the log, if the program has something that must not
 * reach code generation: an undefined name, recursion, a call through a pointer, or assembly, an intrinsic or
 * a type that the target lacks. */
bool call_graph_analyze(struct compile_thread *thread, const struct compiler_target *target, LLVMModuleRef ir,
                        struct call_graph *call_graph);

/* Fills in the members of `kernel` that depend on the code that `function` reaches. Returns false, with the
 * reason in the log, if its private variables exceed the limit. */
bool call_graph_describe(struct call_graph *call_graph, LLVMValueRef function,
                         struct kernel_description *kernel);
