/* Reads the description of a device back from a compiler_target. */
#pragma once

#include "compiler/targets/vulkan/launch.h"

struct vulkan_processor vulkan_processor_of(const struct compiler_target *target);

/* The target_class.describe_processor of this target. It knows "vulkan", which has all features, and
 * "vulkan:LIST", which has those of a list such as "+all,-float64,push=128,lanes=8". */
bool vulkan_describe_named_processor(struct compiler_target *target);
