/* Shields a driver's start and its compiler from the state of the application's thread. */
#pragma once

#include "devices/vulkan/loader.h"

/* Calls `run` with a large stack and the default floating-point environment, which the threads that the
 * driver starts inherit. Returns its result, or an error if there is no memory for the stack. */
VkResult driver_stack_call(VkResult (*run)(void *), void *argument);
