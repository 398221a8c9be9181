/* The variants that are timed against a kernel's first one, once it has run for a while. */
#pragma once

#include "devices/variants/variants.h"

/* Serves as `propose`. A candidate with another local size is only for a kernel that cannot observe its
 * groups.
 */
size_t cpu_propose_candidates(struct device *device, const struct kernel_description *kernel,
                              const struct variant *base, const struct launch_header *header,
                              struct specialization candidates[MAX_CANDIDATES]);

/* Whether even the first variant should store past the cache. */
bool cpu_outgrows_cache(const struct device *device, const struct launch_op *launch);
