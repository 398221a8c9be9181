/* Copies and fills of pageable host memory, which the GPU cannot reach. */
#pragma once

#include "devices/cuda/gpu.h"

/* Whether the op needs a host thread for as long as it runs, and so must go to staging_run. */
bool staging_is_needed(const struct device_op *op);

/* Runs the op after all that has been issued to the stream, and returns when it is done. */
cu_result staging_run(struct gpu *gpu, cu_stream stream, const struct device_op *op);
