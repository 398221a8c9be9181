/* The CPU's candidates for autotuning: the variants that are timed against a kernel's base variant. */
#pragma once

#include "devices/variants/variants.h"

/* Implements `propose` of struct variant_functions. It proposes another local size only for a kernel that
 * cannot observe its groups. */
size_t cpu_propose_candidates(struct device *device, const struct kernel_description *kernel,
                              const struct variant *base, const struct launch_header *header,
                              struct specialization candidates[MAX_CANDIDATES]);

/* Whether a launch's data is so much larger than the cache that its first variant should bypass that.
 * `scatters_lines` is as in struct cpu_facts. */
bool cpu_should_bypass_cache(const struct device *device, const struct launch_op *launch,
                             bool scatters_lines);
