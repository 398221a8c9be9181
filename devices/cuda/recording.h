/* Work that the GPU does without the host's help: issued step by step, or recorded as a CUDA graph. */
#pragma once

#include "devices/cuda/gpu.h"
#include "devices/variants.h"

/* `variant` is for a launch. */
cu_result recording_issue_step(struct gpu *gpu, cu_stream stream, struct work *work,
                               const struct variant *variant);

enum device_status cuda_record(struct device *device, struct work *const *works, size_t count,
                               struct device_recording **recording);
void cuda_destroy_recording(struct device *device, struct device_recording *recording);
