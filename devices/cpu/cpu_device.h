/* The CPU back end. */
#pragma once

#include "devices/device.h"

/* Finds one device, which has all the processors that this process may use. */
extern const struct backend cpu_backend;
