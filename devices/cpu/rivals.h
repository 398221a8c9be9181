/* The variants that are timed against a kernel's first one, once it has run for a while. */
#pragma once

#include "devices/variants.h"

/* Serves as `propose`. A rival with another local size is only for a kernel that cannot observe its groups.
 */
size_t cpu_propose_rivals(struct device *device, const struct kernel_description *kernel,
                          const struct variant *base, const struct launch_header *header,
                          struct specialization rivals[MAX_RIVALS]);

/* Whether even the first variant should store past the cache. */
bool cpu_outgrows_cache(const struct device *device, const struct work_launch *launch);
