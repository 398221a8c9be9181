/* The candidates that the tuner tries on an NVIDIA GPU. */
#pragma once

#include "devices/variants/variants.h"

/* Implements `propose` of struct variant_functions. */
size_t cuda_propose(struct device *device, const struct kernel_description *kernel,
                    const struct variant *base, const struct launch_header *header,
                    struct specialization candidates[MAX_CANDIDATES]);
