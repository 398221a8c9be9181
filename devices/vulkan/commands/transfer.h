/* Encodes copies and fills. */
#pragma once

#include "devices/vulkan/commands/encoder.h"

/* Whether the op is a copy or a fill that touches host memory which the device cannot reach. */
bool transfer_reaches_pageable(struct adapter *adapter, const struct device_op *op);

/* The target is memory that the device can reach. If the source is not, its bytes are taken now. */
VkResult transfer_encode_copy(struct encoder *encoder, const struct copy_op *copy);
VkResult transfer_encode_fill(struct encoder *encoder, const struct fill_op *fill);
