/* Copies host memory on several cores. One core is several times slower than a GPU's link. */
#pragma once

#include "devices/device.h"

void host_copy(const struct copy_op *copy, bool bypass_cache);
