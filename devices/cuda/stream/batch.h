/* Issues several launches at once, as a CUDA graph. Rewriting a node of a graph costs a fifth of a launch. */
#pragma once

#include "devices/cuda/gpu.h"

enum { BATCH_SIZE = 32 };

/* A graph that is a chain of kernel nodes. It starts zeroed, and is built on first use. */
struct batch {
    cu_graph graph;
    cu_executable_graph executable;
    cu_node nodes[BATCH_SIZE];
    uint64_t unloads; /* The GPU's count of unloaded modules when the graph was built. */
};

/* Issues all the launches in order, or none of them if it fails. */
cu_result batch_issue(struct gpu *gpu, cu_stream stream, struct batch *batch,
                      const struct cu_launch launches[BATCH_SIZE]);
