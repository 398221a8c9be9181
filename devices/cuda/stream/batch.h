/* Issues several launches at once. Rewriting a node of a CUDA graph costs a fifth of a launch. */
#pragma once

#include "devices/cuda/gpu.h"

enum { BATCH_SIZE = 32 };

/* A chain of kernel nodes. Starts zeroed, and is built on first use. */
struct batch {
    cu_graph graph;
    cu_executable_graph executable;
    cu_node nodes[BATCH_SIZE];
    uint64_t unloads; /* the GPU's count when it was built */
};

/* After a failure, none has been issued. */
cu_result batch_issue(struct gpu *gpu, cu_stream stream, struct batch *batch,
                      const struct cu_launch launches[BATCH_SIZE]);
