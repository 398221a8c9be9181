/* Detects which ops have ended, and reports them to the runtime. */
#pragma once

#include "devices/vulkan/stream/stream.h"

/* Called once for each adapter, during discovery. */
void vulkan_progress_init(struct adapter *adapter);

/* Calls the op's `finish` with the result of its submission. The caller holds no lock. */
void vulkan_finish_op(struct device_op *op);

/* Blocks until the stream's timeline has reached a value that it has submitted. It finishes no op. */
VkResult vulkan_await(struct device_stream *stream, uint64_t value);

/* These implement `flush` and `wait_and_run` of struct device_functions. */
void vulkan_flush(struct device *device, struct device_stream *stream);
void vulkan_wait_and_run(struct device *device, struct device_stream *stream, bool (*is_done)(void *),
                         void *argument);
