/* Tells whether the machine may have a GPU for this back end, without loading any driver. */
#pragma once

#include "base/common.h"

/* True if the kernel drives a GPU that has no back end of its own, or if the user names Vulkan drivers. */
bool hardware_may_have_gpu(void);
