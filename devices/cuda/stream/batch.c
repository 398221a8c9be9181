/* Builds a stream's graph of launches once, and rewrites its nodes for each later batch. */
#include "devices/cuda/stream/batch.h"

static void discard(struct batch *batch)
{
    if (batch->executable)
        cu.graph_release(batch->executable);
    if (batch->graph)
        cu.graph_destroy(batch->graph);
    *batch = (struct batch){0};
}

static cu_result build(struct batch *batch, const struct cu_launch launches[BATCH_SIZE])
{
    CU_TRY(cu.graph_create(&batch->graph, 0));
    for (size_t i = 0; i < BATCH_SIZE; i++)
        CU_TRY(cu.graph_add_launch(&batch->nodes[i], batch->graph, i ? &batch->nodes[i - 1] : NULL, i > 0,
                                   &launches[i]));
    return cu.graph_instantiate(&batch->executable, batch->graph, 0);
}

static cu_result rewrite(struct batch *batch, const struct cu_launch launches[BATCH_SIZE])
{
    for (size_t i = 0; i < BATCH_SIZE; i++)
        CU_TRY(cu.graph_change_launch(batch->executable, batch->nodes[i], &launches[i]));
    return CU_SUCCESS;
}

/* A graph that may refer to an unloaded function is rebuilt. unload_lock keeps modules from being unloaded
 * while the graph is rewritten. */
cu_result batch_issue(struct gpu *gpu, cu_stream stream, struct batch *batch,
                      const struct cu_launch launches[BATCH_SIZE])
{
    mutex_lock(&gpu->unload_lock);
    if (batch->unloads != gpu->unloads)
        discard(batch);
    batch->unloads = gpu->unloads;
    cu_result result = batch->executable ? rewrite(batch, launches) : build(batch, launches);
    mutex_unlock(&gpu->unload_lock);
    if (!result)
        result = cu.graph_launch(batch->executable, stream);
    if (result)
        discard(batch);
    return result;
}
