/* The CPU back end. */
#pragma once

#include "devices/device.h"

/* The one device for all the processors that this process may use. */
struct device *cpu_discover(void);
