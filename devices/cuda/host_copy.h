/* Copies host memory on several cores. One core is several times slower than a GPU's link. */
#pragma once

#include "devices/device.h"

void host_copy(const struct work_copy *copy, bool bypass_cache);
