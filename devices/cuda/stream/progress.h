/* Detects which ops have ended, and reports them to the runtime. */
#pragma once

#include "devices/cuda/gpu.h"

/* Initialises the GPU's completion thread, without starting it. */
void cuda_progress_init(struct gpu *gpu);

/* These implement `flush` and `wait_and_run` of struct device_functions. */
void cuda_flush(struct device *device, struct device_stream *stream);
void cuda_wait_and_run(struct device *device, struct device_stream *stream, bool (*is_done)(void *),
                       void *argument);
