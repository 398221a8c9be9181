/* Ops that the GPU runs without a host thread. They are issued one by one, or recorded as a CUDA graph. */
#pragma once

#include "devices/cuda/gpu.h"
#include "devices/variants/variants.h"

/* Issues one op that needs no staging. `variant` is used only for a launch. */
cu_result recording_issue_op(struct gpu *gpu, cu_stream stream, struct device_op *op,
                             const struct variant *variant);

/* These implement `record` and `destroy_recording` of struct device_functions. */
enum device_status cuda_record(struct device *device, struct device_op *const *ops, size_t count,
                               struct device_recording **recording);
void cuda_destroy_recording(struct device *device, struct device_recording *recording);
