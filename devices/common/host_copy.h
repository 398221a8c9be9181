/* Copies host memory on several cores, since one core is several times slower than a GPU's link. */
#pragma once

#include "devices/device.h"

/* Returns once the copy is done. The calling thread copies alone if the copy is small, or if the helper
 * threads are busy with another. */
void host_copy(const struct copy_op *copy, bool bypass_cache);
