/* Copies and fills of ordinary host memory, which the GPU cannot reach. */
#pragma once

#include "devices/cuda/gpu.h"

bool staging_is_needed(const struct device_op *op);

/* Does the work after what the stream has been given, and returns when it is done. */
cu_result staging_run(struct gpu *gpu, cu_stream stream, const struct device_op *op);
