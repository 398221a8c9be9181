/* A workaround for a fault of one release of the ocl-icd loader. */
#pragma once

#include <stdbool.h>

/* Whether the loader that holds the code at `address` is ocl-icd 2.3.3, which Debian 13 has. That release
 * keeps a platform's dispatch data in an array that it later reallocates and sorts, so beside any other
 * driver its next call through the data crashes. */
bool loader_moves_dispatch_data(const void *address);
