/* Work that the GPU does without the host's help: issued step by step, or recorded as a CUDA graph. */
#pragma once

#include "devices/cuda/gpu.h"
#include "devices/variants/variants.h"

/* `variant` is for a launch. */
cu_result recording_issue_step(struct gpu *gpu, cu_stream stream, struct device_op *op,
                               const struct variant *variant);

enum device_status cuda_record(struct device *device, struct device_op *const *ops, size_t count,
                               struct device_recording **recording);
void cuda_destroy_recording(struct device *device, struct device_recording *recording);
