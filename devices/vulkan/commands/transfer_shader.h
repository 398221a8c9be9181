/* The shader for copies of many rows, and for fills that vkCmdFillBuffer cannot do. */
#pragma once

#include "devices/vulkan/commands/encoder.h"

enum { TRANSFER_PATTERN_SIZE = sizeof((struct fill_op *)0)->pattern };

/* Copies between two device addresses, with the size and the pitches of `copy`. With `is_fill`, the source is
 * instead TRANSFER_PATTERN_SIZE aligned bytes that repeat along every row. */
VkResult transfer_shader_encode(struct encoder *encoder, const struct copy_op *copy, uint64_t from,
                                uint64_t to, bool is_fill);
