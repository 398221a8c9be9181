/* Tells `perf` the names of kernels, if WEFT_PERF asks for it. */
#pragma once

#include "base/bytes.h"

/* Adds the code of `object`, which has been loaded with its entry at the address `entry`. */
void perf_map_add(const struct bytes *object, uint64_t entry, const char *name);
