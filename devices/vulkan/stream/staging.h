/* Copies and fills that the host has to take part in, because the device cannot reach their memory. */
#pragma once

#include "devices/vulkan/stream/stream.h"

bool vulkan_needs_staging(struct adapter *adapter, const struct device_op *op);

/* Runs such an op to its end, after all that the stream's timeline has. The caller holds no lock. */
VkResult vulkan_run_staged(struct device_stream *stream, struct device_op *op);
