/* What Linux says of the processors and the memory that this process may use. */
#pragma once

#include "base/os.h"
#include "devices/device.h"

#include <sched.h>

/* Sets the name, the vendor, the clock, the caches, the memory size and the compute units. The
 * compiler's target must be filled in. */
void machine_describe(struct device_capabilities *capabilities, struct processor_set *processors);
