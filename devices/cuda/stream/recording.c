/* Issues ops to a CUDA stream, which may be capturing them. A recording is the driver's executable graph. */
#include "devices/cuda/stream/recording.h"

#include "devices/cuda/launch.h"
#include "devices/cuda/memory/copy.h"
#include "devices/cuda/sharing/imports.h"

cu_result recording_issue_op(struct gpu *gpu, cu_stream stream, struct device_op *op,
                             const struct variant *variant)
{
    switch (op->kind) {
    case OP_NOTHING: return CU_SUCCESS;
    case OP_COPY:    return copy_issue(gpu, stream, &op->copy);
    case OP_FILL:    return fill_issue(gpu, stream, &op->fill);
    case OP_LAUNCH:  return launch_issue(gpu, stream, &op->launch, variant);
    case OP_REPLAY:  return cu.graph_launch((cu_executable_graph)op->recording, stream);
    case OP_MIGRATE: return migrate_issue(gpu, stream, &op->migrate);
    case OP_WAIT:    return semaphore_issue_wait(stream, op->semaphore);
    case OP_SIGNAL:  return semaphore_issue_signal(stream, op->semaphore);
    case OP_CALL:    break;
    }
    return CU_INVALID_VALUE;
}

static cu_result capture_ops(struct gpu *gpu, cu_stream stream, struct device_op *const *ops, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (copy_reaches_pageable(ops[i]))
            return CU_INVALID_VALUE;
        const struct variant *variant =
            ops[i]->kind == OP_LAUNCH ? variants_incumbent(&ops[i]->launch) : NULL;
        CU_TRY(recording_issue_op(gpu, stream, ops[i], variant));
    }
    return CU_SUCCESS;
}

static cu_result capture(struct gpu *gpu, cu_stream stream, struct device_op *const *ops, size_t count,
                         cu_executable_graph *executable)
{
    cu_graph graph = NULL;
    CU_TRY(cu.capture_begin(stream, CU_CAPTURE_RELAXED));
    cu_result result = capture_ops(gpu, stream, ops, count), ending = cu.capture_end(stream, &graph);
    if (!result)
        result = ending ? ending : cu.graph_instantiate(executable, graph, 0);
    if (graph)
        cu.graph_destroy(graph);
    return result;
}

enum device_status cuda_record(struct device *device, struct device_op *const *ops, size_t count,
                               struct device_recording **recording)
{
    struct gpu *gpu = gpu_of(device);
    cu_result result = gpu_enter(gpu);
    if (result)
        return gpu_status(result);
    cu_stream stream = NULL;
    cu_executable_graph executable = NULL;
    result = cu.stream_create(&stream, CU_STREAM_NON_BLOCKING, 0);
    if (!result) {
        result = capture(gpu, stream, ops, count, &executable);
        cu.stream_destroy(stream);
    }
    gpu_leave();
    *recording = (struct device_recording *)executable;
    return gpu_status(result);
}

void cuda_destroy_recording(struct device *device, struct device_recording *recording)
{
    if (gpu_enter(gpu_of(device)))
        return;
    cu.graph_release((cu_executable_graph)recording);
    gpu_leave();
}
