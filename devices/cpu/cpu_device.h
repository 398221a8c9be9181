/* The CPU back end. */
#pragma once

#include "devices/device.h"

/* Finds one device, which has all the processors that this process may use. */
extern const struct backend cpu_backend;

/* Whether the CPU device, or any of its sub-devices, is running an op at this moment. */
bool cpu_is_running_ops(void);
