/* Encodes ops of any kind, and records command buffers. */
#pragma once

#include "devices/variants/variants.h"
#include "devices/vulkan/commands/encoder.h"

/* `variant` is that of a launch. A failure leaves the encoder usable. */
VkResult recording_encode_op(struct encoder *encoder, struct device_op *op, const struct variant *variant);

/* These implement `record` and `destroy_recording` of struct device_functions. */
enum device_status vulkan_record(struct device *device, struct device_op *const *ops, size_t count,
                                 struct device_recording **recording);
void vulkan_destroy_recording(struct device *device, struct device_recording *recording);
