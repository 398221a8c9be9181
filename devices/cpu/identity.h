/* The name and the vendor of the host's processor. */
#pragma once

#include "devices/device.h"

/* Sets the name, the vendor, its id and the clock. Outside tests, the path is /proc/cpuinfo. Where that file
 * has no name, one is made of the name that the compiler's target has for the processor. */
void identity_read(const char *cpuinfo_path, struct device_capabilities *capabilities);
