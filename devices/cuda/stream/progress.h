/* Detects which ops have ended, and reports them to the runtime. */
#pragma once

#include "devices/cuda/gpu.h"

/* How often a GPU's completion thread polls. The order of the values matters.
 *
 *                      a submission                 a flush
 *     POLL_STOPPED  ---------------->  POLL_SLOW  ---------->  POLL_FAST
 *                   <----------------             <----------
 *                    idle for 200 ms          the pauses grow with the time since the flush */
enum poll_rate { POLL_STOPPED, POLL_SLOW, POLL_FAST };

/* Starts the GPU's completion thread unless it runs already. Returns false if the system refuses. */
bool completion_thread_start(struct gpu *gpu);

/* Makes the completion thread poll at this rate or faster. */
void completion_thread_wake(struct gpu *gpu, enum poll_rate poll_rate);

/* These implement `flush` and `wait_and_run` of struct device_functions. */
void cuda_flush(struct device *device, struct device_stream *stream);
void cuda_wait_and_run(struct device *device, struct device_stream *stream, bool (*is_done)(void *),
                       void *argument);
